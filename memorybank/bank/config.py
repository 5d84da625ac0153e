"""`.mb/config.toml`: optional, and untrusted, so it names no command and no endpoint."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from memorybank.bank.files import confine, read_text
from memorybank.bank.roles import ROLES, role_named
from memorybank.errors import IGNORABLE, Finding, MbError, newer_format
from memorybank.markdown.lines import with_line_end
from memorybank.markdown.outline import USUAL, Conventions

# The language that a bank is meant to be written in, as the rule for agents names it.

ENGLISH_NAME = "English"
HOW_TO_NAME = "the name of a language, such as Japanese"

_BY_CODE = {
    "de": "German",
    "en": ENGLISH_NAME,
    "es": "Spanish",
    "fr": "French",
    "ja": "Japanese",
    "ko": "Korean",
    "pt": "Portuguese",
    "ru": "Russian",
    "vi": "Vietnamese",
    "zh": "Chinese",
}
_LONGEST = 40
_CODE = r"([a-z]{2})(?:[-_]([a-z0-9]{2,4}))?"  # ja, pt-BR, zh_Hant


def language_name(typed: str) -> str | None:
    """`Japanese` for `japanese` or `ja`, and `Portuguese (pt-BR)` for `pt-BR`.

    None for what cannot follow "Write in": a code that is not known, or more than a name.
    """
    name = " ".join(typed.split())
    if code := re.fullmatch(_CODE, name, re.IGNORECASE):
        known = _BY_CODE.get(code[1].lower())
        return f"{known} ({name})" if known and code[2] else known
    has_other_signs = any(sign.isascii() and not sign.isalnum() and sign not in " -_()" for sign in name)
    if not name[:1].isalpha() or not name.isprintable() or has_other_signs or len(name) > _LONGEST:
        return None
    return name[0].upper() + name[1:]


def _is_english(name: str) -> bool:
    """True of `British English` and `English (en-GB)` too."""
    return ENGLISH_NAME.lower() in name.lower()


# `.mb/config.toml`: optional, and untrusted, so it names no command and no endpoint.

_VERSION = 1
PATH = ".mb/config.toml"
FITTED_SHARE = 0.9
"""A fit cuts to this share of a configured budget, so that the next update does not cross it."""

_SEPARATORS = {form: s for s in "/-." for form in (f"YYYY{s}MM{s}DD", f"%Y{s}%m{s}%d")}


class Reader(NamedTuple):
    """Which files and categories `mb context --reader` gives. An empty list means all."""

    files: tuple[str, ...] = ()
    categories: tuple[str, ...] = ()


class Config(NamedTuple):
    bank: str = ""
    file_budget: int = 4000
    bank_budget: int = 16000
    context_budget: int = 5000
    file_budgets: Mapping[str, int] = {}
    roles: Mapping[str, str] = {}
    readers: Mapping[str, Reader] = {}
    conventions: Conventions = USUAL
    on_demand: tuple[str, ...] = ()
    """Patterns of paths in the bank."""
    ignore: tuple[str, ...] = ()
    language: str = ENGLISH_NAME

    def heeded(self, warnings: Iterable[Finding]) -> list[Finding]:
        """Those that the team has not silenced. `mb check` does not ask, so no setting makes it pass."""
        ignored = self.ignore if _is_english(self.language) else (*self.ignore, "non-english")
        return [warning for warning in warnings if warning.code not in ignored]


def _broken(problem: str) -> MbError:
    return MbError(f"{PATH}: {problem}.", "Mend the file, or delete it to use the defaults.")


def _table(value: object, name: str, keys: Collection[str] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _broken(f"'{name}' must be a table")
    for key in value:
        if keys and key not in keys:
            raise _broken(f"unknown key '{key}'; {name} may have {', '.join(keys)}")
    return value


def _text(value: object, name: str, choices: Collection[str] = ()) -> str:
    if (
        not isinstance(value, str)
        or not value.strip()
        or not value.isprintable()
        or (choices and value not in choices)
    ):
        raise _broken(f"'{name}' must be {' or '.join(map(repr, choices)) or 'one line of text'}")
    return value


def _texts(value: object, name: str) -> tuple[str, ...]:
    if not isinstance(value, list):
        raise _broken(f"'{name}' must be a list")
    return tuple(_text(item, name) for item in value)


def _budget(value: object, name: str) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or value < 1:
        raise _broken(f"'budgets.{name}' must be a whole number above 0")
    return value


def _inner_path(value: object, name: str) -> str:
    path = PureWindowsPath(_text(value, name))  # which reads both kinds of slash, and drive letters
    if path.anchor or not path.parts or ".." in path.parts:
        raise _broken(f"'{name}' must be a relative path that does not lead outside")
    return path.as_posix()


def _roles(table: dict[str, Any]) -> dict[str, str]:
    roles = {}
    for name, value in table.items():
        if not (role := role_named(name)):
            raise _broken(f"unknown role '{name}'; the roles are {', '.join(ROLES)}")
        roles[role] = _inner_path(value, f"roles.{name}").removesuffix(".md") + ".md"
    return roles


def _conventions(data: dict[str, Any]) -> Conventions:
    from memorybank.markdown.outline import TITLES, section_kind

    titles = []
    for name, title in _table(data.get("sections", {}), "sections").items():
        if not (kind := name if name in TITLES else section_kind(name)):
            raise _broken(f"unknown section '{name}'; the sections are {', '.join(TITLES.values())}")
        titles.append((kind, _text(title, f"sections.{name}")))
    order, form = data.get("date_order"), data.get("date_format")
    return Conventions(
        "" if order is None else _text(order, "date_order", ("day-first", "month-first")),
        "" if form is None else _SEPARATORS[_text(form, "date_format", _SEPARATORS)],
        tuple(titles),
    )


def _reader(value: object, name: str) -> Reader:
    table = _table(value, name, Reader._fields)
    return Reader(*(_texts(table.get(key, []), f"{name}.{key}") for key in Reader._fields))


def _ignored(value: object) -> tuple[str, ...]:
    codes = _texts(value, "ignore")
    for code in codes:
        if code not in IGNORABLE:
            raise MbError(
                f"{PATH}: '{code}' in 'ignore' is not the code of a warning that can be silenced.",
                f"Use any of: {', '.join(IGNORABLE)}. Damage and loss are always reported.",
            )
    return codes


def _language(value: object) -> str:
    if not (name := language_name(_text(value, "language"))):
        raise _broken(f"'language' must be {HOW_TO_NAME}")
    return name


def with_setting(text: str, key: str, value: str) -> str:
    """The config's text with one top-level key set, and its comments and order as they were."""
    import tomlkit

    document = tomlkit.parse(_as_toml(text))
    line_end = "\r\n" if "\r\n" in text else "\n"
    if key not in document:
        return tomlkit.dumps({key: value}).replace("\n", line_end) + text
    if document[key] == value:
        return text
    document[key] = value
    return tomlkit.dumps(document).replace("\n", line_end)


def _as_toml(text: str) -> str:
    """Text that is copied from a web page has no-break spaces."""
    return with_line_end(text).replace("\u00a0", " ")


def parse_config(text: str) -> Config:
    import tomllib

    if text.lstrip().startswith("```"):
        raise _broken("it begins with a Markdown fence (```), which is not TOML")
    try:
        data = tomllib.loads(_as_toml(text))
    except (ValueError, RecursionError) as error:
        raise _broken(f"not valid TOML: {error}") from None
    if not isinstance(version := data.get("version", _VERSION), int):
        raise _broken("'version' must be a whole number")
    if version > _VERSION:
        raise newer_format(PATH, version)
    _table(
        data,
        "the file",
        (
            "version",
            "bank",
            "date_format",
            "date_order",
            "budgets",
            "roles",
            "sections",
            "readers",
            "on_demand",
            "ignore",
            "language",
        ),
    )
    budgets = _table(data.get("budgets", {}), "budgets", ("file", "bank", "context", "files"))
    files, usual = _table(budgets.get("files", {}), "budgets.files"), Config()
    return Config(
        bank=_inner_path(data["bank"], "bank") if "bank" in data else "",
        file_budget=_budget(budgets.get("file", usual.file_budget), "file"),
        bank_budget=_budget(budgets.get("bank", usual.bank_budget), "bank"),
        context_budget=_budget(budgets.get("context", usual.context_budget), "context"),
        file_budgets={role_named(n) or n: _budget(value, f"files.{n}") for n, value in files.items()},
        roles=_roles(_table(data.get("roles", {}), "roles")),
        readers={
            n: _reader(value, f"readers.{n}")
            for n, value in _table(data.get("readers", {}), "readers").items()
        },
        conventions=_conventions(data),
        on_demand=tuple(_inner_path(p, "on_demand") for p in _texts(data.get("on_demand", []), "on_demand")),
        ignore=_ignored(data.get("ignore", [])),
        language=_language(data.get("language", usual.language)),
    )


def load_config(root: Path) -> Config:
    file = read_text(confine(root / PATH, root), PATH)
    return parse_config(file.text) if file.exists else Config()
