"""Tell a secret from the other things that follow a label such as `Password:` or `API_KEY=`.

The patterns are compiled when first used, since most texts have no such label.
"""

import itertools
import re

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


def is_placeholder(value: str) -> bool:
    return bool(re.search(_PLACEHOLDER, value))


def _runs(part: str) -> int:
    """How many stretches of letters and of digits it has: 2 in `primary500`, 5 in `k3Jd92hf`."""
    return len(list(itertools.groupby(part, str.isdigit)))


def _is_random(part: str) -> bool:
    """Whether it changes between letters and digits, or between cases, more often than a name does."""
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", part)
    has_short_words = len(part) >= 16 and len(part) < 3 * len(words)
    return has_short_words or (len(part) >= 6 and _runs(part) >= 3)


def is_secret_value(value: str, *, is_password: bool) -> bool:
    """People make passwords of words, so less is asked of one than of a key or a token."""
    if not value.isascii() or is_placeholder(value) or re.search(_REFERENCE, value):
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
