"""`.mb/config.toml`: optional, and untrusted, so it names no command and no endpoint."""

from collections.abc import Collection, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from memorybank.bank.files import confine, read_text
from memorybank.bank.roles import ROLES, role_named
from memorybank.errors import MbError, newer_format
from memorybank.markdown.conventions import USUAL, Conventions
from memorybank.markdown.lines import with_line_end

VERSION = 1
PATH = ".mb/config.toml"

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
    from memorybank.markdown.sections import TITLES, section_kind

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


def parse_config(text: str) -> Config:
    import tomllib

    if text.lstrip().startswith("```"):
        raise _broken("it begins with a Markdown fence (```), which is not TOML")
    try:
        # Text that is copied from a web page has no-break spaces.
        data = tomllib.loads(with_line_end(text).replace("\u00a0", " "))
    except (ValueError, RecursionError) as error:
        raise _broken(f"not valid TOML: {error}") from None
    if not isinstance(version := data.get("version", VERSION), int):
        raise _broken("'version' must be a whole number")
    if version > VERSION:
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
    )


def load_config(root: Path) -> Config:
    file = read_text(confine(root / PATH, root), PATH)
    return parse_config(file.text) if file.exists else Config()
