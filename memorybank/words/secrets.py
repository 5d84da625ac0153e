"""Recognise credentials, so that they are refused in typed text and masked in what is served or captured.

Some are known by their shape, such as `ghp_…`. Any other is known by its label and a value that is no word.
"""

import dataclasses
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple, TypeVar, cast

from memorybank.errors import MbError
from memorybank.words.patterns import regex

# Tell a secret from the other things that follow a label such as `Password:` or `API_KEY=`.
#
# The patterns are compiled when first used, since most texts have no such label.

_PLACEHOLDER = r"""(?ix)
    ^[$<{*%\[(] | ^\\[$<\[*]                              # $TOKEN, <password>, {{ key }}, [REDACTED]
    | ^(?:pass(?:word|wd)?|pwd|secret|change[_-]?me)$
    | ^your | [_-]here$ | example | placeholder | xxxx | \*\*\* | \.\.\. | …
"""
_REFERENCE = r"""(?x)
    ^(?:~|\.\.?)?/[\w.-]+/ | ^[A-Za-z]:\\ | ://           # a path or an address
    | ^[\w./-]+\.(?:json|ya?ml|toml|env|txt|pem|key|md|py|[jt]s)\b
    | ^[\w.]+[(\[]                                        # getToken(), os.environ[…]
    | ^(?:process|import|os|env|self|this|config|settings|secrets)\.
    | ^[A-Z][A-Z0-9]{0,14} (?:_[A-Z0-9]{1,14})+ $         # the name of a variable
"""
_TERM = r"""(?ix)
    (?: argon2 | pbkdf2 | [bs]crypt | sha | md | aes | rsa | ecdsa | hmac | chacha | poly | blake | ed | secp
      | [hrep]s | base | utf | oauth | uuidv? | u?int | x | v | cl | o | p | gpt | auth | fido
    ) \d{0,5} [a-z]{0,3} \d?                              # argon2id, sha256, base64url, o200k
    | \d{1,4} [a-z]{0,10}                                 # 24h, 32bytes, 1Password
"""
_CAMEL_CASE = r"[a-z]{3,}\d?(?:[A-Z][a-z]{3,}\d?)+"  # oauth2AccessToken
_SYMBOLS = "!@#$%^&*?+="


def _is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def _runs(part: str) -> int:
    """How many stretches of letters and of digits it has: 2 in `primary500`, 5 in `k3Jd92hf`."""
    return len(list(itertools.groupby(part, str.isdigit)))


def _is_random(part: str) -> bool:
    """Whether it changes between letters and digits, or between cases, more often than a name does."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", part)
    has_short_words = len(part) >= 16 and len(part) < 3 * len(words)
    return has_short_words or (len(part) >= 6 and _runs(part) >= 3)


def _is_secret_value(value: str, *, is_password: bool) -> bool:
    """People make passwords of words, so less is asked of one than of a key or a token."""
    if not value.isascii() or _is_placeholder(value) or re.search(_REFERENCE, value):
        return False
    if not is_password and re.fullmatch(_CAMEL_CASE, value):
        return False
    parts = re.findall("[A-Za-z0-9]+", value)
    unknown = [part for part in parts if not re.fullmatch(_TERM, part)]
    if any(map(_is_random, unknown)):
        return True
    has_word_and_number = any(len(part) >= 6 and _runs(part) >= 2 for part in unknown)  # admin123
    if is_password:
        has_symbol = any(symbol in value for symbol in _SYMBOLS) and any(map(str.isdigit, value))
        return has_word_and_number or (has_symbol and bool(unknown))
    return has_word_and_number and len(value) >= 8 and (len(parts) == 1 or max(map(len, unknown)) >= 12)


# Recognise credentials, so that they are refused in typed text and masked in what is served or captured.

REDACTED = "[REDACTED]"
Report = TypeVar("Report")

_UNMISTAKABLE = 8
_PART_OF_A_LINE = regex(r"[^\r\n]+")
_SECRET_NAME = regex(
    r"""
    (?i: pass(?:word|wd|phrase|code) | secret | token | credentials? | api_?key | access_?key
       | (?<![a-z]) (?: pass | pwd? | keys? | pat | auth | cookie | dsn )
    )
    (?i: s? [_-]? (?: base | prod | production | staging | dev | test | live | value | b64 | \d+ ) )* $
    """,
    re.VERBOSE,
)


class FoundSecret(NamedTuple):
    start: int
    end: int
    kind: str
    """As a message names it: `a GitHub token`."""


def _is_filled_in(match: re.Match[str]) -> bool:
    return "xxxxxxxx" not in match["secret"].lower()


def _is_real_password(match: re.Match[str]) -> bool:
    """`postgres://postgres:postgres@localhost` gives nothing away."""
    return match["secret"] != match["user"] and not _is_placeholder(match["secret"])


def _is_labelled_secret(match: re.Match[str]) -> bool:
    words_before = match.string[max(0, match.start() - 12) : match.start()].lower()
    if words_before.rstrip(" _-").endswith(_OTHER_SENSES):
        return False
    is_password = not re.search("key|token|auth", match["label"], re.IGNORECASE)
    return _is_secret_value(match["secret"], is_password=is_password)


class _SecretForm(NamedTuple):
    kind: str
    hints: str
    """Lower-case pieces, divided by `|`. Only lines that have one are searched, so most text costs little."""
    pattern: str
    """Verbose. Its group `secret` is what gets masked."""
    confirms: Callable[[re.Match[str]], bool] = _is_filled_in


_OTHER_SENSES = (
    *("design", "color", "colour", "css", "theme", "spacing", "lexer", "page", "next"),  # … token
    *("public", "publishable", "primary", "foreign", "sort", "partition", "cache", "storage"),  # … KEY
)
_LABELLED = r"""
    (?P<label>
        (?i: pass(?:word|wd|phrase|code) | pwd | secret | token | credentials?
           | (?:api|access|account|private|secret|signing|encryption|master|license|admin|app|auth)[_ -]?key
           | (?<=[_-])(?:pass|pw|auth) | passwort | contraseña | senha | mot[ ]de[ ]passe
           | пароль | 密码 | 密钥 | パスワード | 비밀번호 )
        | (?<=_)(?:KEY|PAT) | \bPASS(?==)
    )
    (?: _(?:BASE|PROD|PRODUCTION|STAGING|DEV|TEST|LIVE|\d) | [ ]\([^()]{1,30}\) | [ ]for[ ][\w-]{1,20} )?
    [*_`"'\\]{0,4}                                    # the end of **bold**, `code` or "quotes"
    (?: [ \t]{0,20} (?: => | := | [:=：|] )           # Password: …   PASSWORD=…   | Password | …
      | [ ]is(?=[ ]) :?                               # the password is …
      | (?<=password|-{2}secret) > | (?<=--password)[ ] | (?<=--token)[ ] | (?<=--api-key)[ ]
    )
    (?: \*\* | __ )? [ \t]{0,20} (?:\*\*)? [`"']?
    (?P<secret> [^\s"'`,;|<>。，]{5,500} [^\s"'`,;|<>。，.*)] )
"""
_FORMS = (
    _SecretForm("an AWS access key", "akia|asia", r"\b(?P<secret> (?:AKIA|ASIA) [A-Z0-9]{16} )\b"),
    _SecretForm(
        "a GitHub token",
        "ghp_|gho_|ghu_|ghs_|ghr_|github_pat_",
        r"\b(?P<secret> gh[pousr]_[A-Za-z0-9]{30,} | github_pat_\w{30,} )",
    ),
    _SecretForm("a GitLab token", "glpat-", r"\b(?P<secret> glpat-[\w-]{20,} )"),
    _SecretForm("an API key", "sk-", r"\b(?P<secret> sk- (?=[\w-]{0,200}[A-Za-z0-9]{16}) [\w-]{20,} )"),
    _SecretForm(
        "an API key",
        "gsk_|xai-|dop_v1_|shpat_|sbp_|sg.",
        r"\b(?P<secret> (?:gsk_|xai-|dop_v1_|shpat_|sbp_)[A-Za-z0-9]{30,} | SG\.[\w-]{20,}\.[\w-]{30,} )",
    ),
    _SecretForm(
        "a Stripe key",
        "k_live_|k_test_|whsec_",
        r"\b(?P<secret> (?: [sr]k_(?:live|test) | whsec ) _[A-Za-z0-9]{16,} )",
    ),
    _SecretForm(
        "a Slack token",
        "xox|hooks.slack",
        r"\b(?P<secret> xox[abeprs]-[A-Za-z0-9-]{10,} | hooks\.slack\.com/services/\S{20,} )",
    ),
    _SecretForm(
        "a Discord webhook",
        "/api/webhooks/",
        r"discord(?:app)?\.com/api/webhooks/ (?P<secret> \d+/[\w-]{30,} )",
    ),
    _SecretForm("a Telegram bot token", ":aa", r"(?<!\d)(?P<secret> \d{8,10}:AA[\w-]{30,} )"),
    _SecretForm("a Google API key", "aiza|gocspx-", r"\b(?P<secret> AIza[\w-]{35} | GOCSPX-[\w-]{24,} )"),
    _SecretForm(
        "a registry token",
        "npm_|hf_|pypi-",
        r"\b(?P<secret> (?:npm|hf)_[A-Za-z0-9]{30,} | pypi-AgE[\w-]{30,} )",
    ),
    _SecretForm(
        "a JSON web token", "eyj", r"(?<![\w-])(?P<secret> eyJ[\w-]{8,} \. eyJ[\w-]{8,} \. [\w-]{8,} )"
    ),
    _SecretForm(
        "a password in a URL",
        "@",
        r":// (?P<user>[^\s/:@]{0,100}) : (?P<secret>[^\s/@]{3,200}) @",
        _is_real_password,
    ),
    _SecretForm(
        "a password in a command",
        "curl ",
        r"[ ](?:-u|--user)[ ] ['\"]? (?P<user>[^\s:]{1,100}) : (?P<secret>[^\s'\"`]{6,200})",
        _is_real_password,
    ),
    _SecretForm(
        "an authorization header",
        "bearer|authorization",
        r"""(?i: \bbearer | authorization\W{1,4}(?:basic|token) ) [ ]+
        (?=[\w.~+/-]*[\d=]) (?P<secret>[\w.~+/=-]{16,})""",
    ),
    _SecretForm("a cookie", "cookie:", r"\b(?i:cookie): [ ]* (?P<secret> [\w.-]+=[^\s;]{12,} [^\r\n]* )"),
    _SecretForm(
        "a credential",
        "pass|pw|secret|token|key|credential|_pat|_auth|-auth|contraseña|senha|пароль|密|パスワード|비밀번호",
        _LABELLED,
        _is_labelled_secret,
    ),
)
_PRIVATE_KEY = regex(
    r"""
    -----BEGIN[ ][A-Z ]{0,20}PRIVATE[ ]KEY[A-Z ]{0,10}-----
    (?: (?> (?: [\w\s+/=:,>|\\]++ | -(?!----) )+ ) -----END[ ][A-Z ]{1,40}-----  # to its end,
      | (?: (?:[\s|]|\\n)+ [A-Za-z0-9+/=]{16,} )+                                 # or as far as it was pasted
    )
    # Or its end alone: after a blank line the rest is a block of its own, which can be archived apart.
    | ^ (?: [ \t>|]* [A-Za-z0-9+/=]{1,100} \r?\n ){1,120}
      [ \t>|]* -----END[ ][A-Z ]{0,20}PRIVATE[ ]KEY[A-Z ]{0,10}-----
    """,
    re.VERBOSE | re.MULTILINE,
)


def _lines_with(hints: str, lowered: str) -> list[tuple[int, int]]:
    """The start and end of each line that has one of the hints."""
    lines = set()
    for hint in hints.split("|"):
        at = lowered.find(hint)
        while at >= 0:
            end = lowered.find("\n", at)
            end = len(lowered) if end < 0 else end
            lines.add((lowered.rfind("\n", 0, at) + 1, end))
            at = lowered.find(hint, end)
    return sorted(lines)


def _of_form(form: _SecretForm, text: str, lowered: str) -> Iterator[FoundSecret]:
    for start, end in _lines_with(form.hints, lowered):
        for match in re.compile(form.pattern, re.VERBOSE).finditer(text, start, end):
            if form.confirms(match):
                yield FoundSecret(*match.span("secret"), form.kind)


_HINTS = tuple(hint for form in _FORMS for hint in form.hints.split("|"))
"""Every line of output is searched, and most have none of these."""


def find_secrets(text: str) -> list[FoundSecret]:
    """Every credential in the text, from left to right. Two may overlap."""
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    if not any(hint in lowered for hint in _HINTS):
        return []
    found = []
    if "private key" in lowered:
        found += [FoundSecret(*key.span(), "a private key") for key in _PRIVATE_KEY.finditer(text)]
    for form in _FORMS:
        found += _of_form(form, text, lowered)
    return sorted(found, key=lambda secret: secret.start)


def refuse_secrets(*texts: str | None) -> None:
    """Raise if any of the texts holds a credential, without repeating it."""
    for text in filter(None, texts):
        if found := find_secrets(text):
            raise MbError(
                f"The text holds what looks like {found[0].kind}, so nothing was written.",
                "Say where the secret is kept instead. If it is no secret, pass --allow-secret.",
            )


def secret_values(text: str) -> list[str]:
    return [text[secret.start : secret.end] for secret in find_secrets(text)]


def is_secret_name(name: str) -> bool:
    """Whether a variable or a flag of this name holds a credential: `DB_PASS`, `apiKey2`, `--token`."""
    return name not in ("PWD", "OLDPWD") and bool(_SECRET_NAME.search(name))


def _with_masks(text: str, secrets: Iterable[FoundSecret], *, by_line: bool) -> str:
    parts, done = [], 0
    for secret in secrets:
        if secret.start >= done:
            value = text[secret.start : secret.end]
            parts += [
                text[done : secret.start],
                _PART_OF_A_LINE.sub(REDACTED, value) if by_line else REDACTED,
            ]
        done = max(done, secret.end)
    return "".join(parts) + text[done:]


def redact(text: str, *, by_line: bool = False) -> str:
    """The text with each credential masked. `by_line` keeps every line's number, even in a private key."""
    return _with_masks(text, find_secrets(text), by_line=by_line)


def redact_values(text: str, values: Collection[str]) -> str:
    """With just these credentials masked, line by line. Without its label one may be a plain word."""
    wanted = [value.split() for value in values]
    found = (secret for secret in find_secrets(text) if text[secret.start : secret.end].split() in wanted)
    text = _with_masks(text, found, by_line=True)
    for value in values:
        if len(value) >= _UNMISTAKABLE and value.isprintable() and not value.isalpha():
            text = text.replace(value, REDACTED)
    return text


def masked(report: Report) -> Report:
    """A report of any shape, with the credentials masked in each of its texts."""
    result: object = report
    if type(report) is str:
        result = redact(str(report))
    elif isinstance(report, dict):
        result = {key: masked(value) for key, value in report.items()}
    elif isinstance(report, list):
        result = list(map(masked, report))
    elif isinstance(report, tuple):
        result = getattr(report, "_make", tuple)(map(masked, report))
    elif dataclasses.is_dataclass(report) and not isinstance(report, type):
        result = dataclasses.replace(report, **masked(vars(report)))
    return cast(Report, result)
