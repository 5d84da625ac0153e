"""The paths, globs and symbols that a text mentions, and the suffix that ties a note to files.

    - 2025/03/17 - Gotcha: Amounts are in cents (files: `src/billing/**`, `*.sql`)

The suffix is part of the note's words, so it reads true without mb, and changes no rule for ids.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.notes import split_suffixes

_SUFFIX = re.compile(r" ?\(files: ((?:`[^`]+`|[^`()])+)\)")
_CODE = re.compile(r"`([^`]{1,300})`")
_ADDRESS = re.compile(r"\b[a-z]{2,10}://\S+")
_WORD = re.compile(r"[\w./\\@*-]{2,300}(?:\(\))?", re.ASCII)
_TO_THE_ROOT = re.compile(r"^(?:\.\.?/)+")
"""The `../` of a link from the bank."""
_PLACE_IN_FILE = re.compile(r"::|:(?=\w)|#")
"""What divides `auth.py:42`, `auth.py#L42` and `auth.py::login`."""
_COMPOUND = re.compile(r"[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z0-9]_[A-Za-z0-9]")
"""`refreshToken`, `JWTSigner` or `refresh_token`."""
_PATH = re.compile(r"[\w*]/|/\w|[\w*]\.[A-Za-z]|^\.\w")


def is_compound(name: str) -> bool:
    """Whether it is made of several words, as no word of prose is."""
    return bool(_COMPOUND.search(name))


def may_be_path(name: str) -> bool:
    return bool(_PATH.search(name)) and not name.endswith(")")


def _tidy(name: str) -> str:
    """With forward slashes, and without a formatter's escapes, emphasis or a sentence's full stop."""
    name = name.replace("\\_", "_").replace("\\", "/").rstrip(".")
    if len(name) > 2 and name[0] == name[-1] == "*" and name[1].isalnum():
        name = name.strip("*")
    return _TO_THE_ROOT.sub("", name)


def names_in(text: str) -> list[str]:
    """What is written as code, or looks like a path or an identifier."""
    text = _ADDRESS.sub(" ", text)
    names: list[str] = []
    for code in _CODE.findall(text):
        names += map(_tidy, _PLACE_IN_FILE.split(code.strip()))
        if " " not in code and "(" not in code:
            text = text.replace(f"`{code}`", " ")
    for word in map(_tidy, _WORD.findall(text)):
        if may_be_path(word) or is_compound(word) or word.endswith("()"):
            names.append(word)
    return [name for name in dict.fromkeys(names) if any(map(str.isalnum, name))]


def split_files(title: str) -> tuple[str, list[str]]:
    """The title without its `(files: …)`, and the globs in that."""
    suffix = _SUFFIX.search(title)
    if not suffix:
        return title, []
    globs = _CODE.findall(suffix[1]) or suffix[1].split(",")
    return title.replace(suffix[0], "", 1), [_tidy(glob.strip()) for glob in globs if glob.strip()]


def with_files(title: str, globs: Sequence[str]) -> str:
    """The title with a `(files: …)`, before any other suffix that was typed into it."""
    words, _ = split_suffixes(title)
    listed = ", ".join(f"`{glob}`" for glob in dict.fromkeys(globs))
    return f"{words} (files: {listed}){title.removeprefix(words)}"


def from_root(workspace: Workspace, typed: str) -> str:
    """A path or glob from the root. It is read from the working directory if it leads somewhere there."""
    typed = typed.strip().replace("\\", "/")
    if not typed or "`" in typed or not typed.isprintable():
        raise MbError("--files takes a path or a glob, with no backtick or line break.", "Try: 'src/**'")
    is_from_here = os.path.lexists(workspace.cwd / typed.partition("/")[0])
    start = workspace.cwd if is_from_here and workspace.cwd.is_relative_to(workspace.root) else workspace.root
    path = Path(os.path.abspath(start / typed))
    if not path.is_relative_to(workspace.root):
        path = Path(os.path.realpath(path))  # the root is known by its real name
    if not path.is_relative_to(workspace.root):
        raise MbError(f"{typed} is outside the project.", f"Give --files a path in {workspace.root}.")
    if path == workspace.root:
        return "**"
    is_folder = typed.endswith("/") or os.path.isdir(path)
    return path.relative_to(workspace.root).as_posix() + ("/" if is_folder else "")
