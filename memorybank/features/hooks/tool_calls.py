"""What a host's tool reads, or is about to write. The hosts' tools differ in little but their names."""

import functools
import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.lines import with_line_end

_READS = ("Read", "read_file", "read_files", "view")
_WRITES = (
    *("Write", "write_file", "write_to_file", "create", "create_file", "apply_patch", "editor"),
    *("Edit", "MultiEdit", "edit", "replace", "replace_in_file"),
    *("replace_string_in_file", "multi_replace_string_in_file"),
)
_SHELL_READERS = ("cat", "sed", "head", "tail", "nl", "bat", "Get-Content")

_PATH = ("file_path", "filePath", "path", "absolute_path", "target_file")
_CONTENT = ("content", "contents", "file_text")
_OLD = ("old_string", "oldString", "old_str", "old_text")
_NEW = ("new_string", "newString", "new_str", "new_text")
_PATCH = ("command", "input", "patch")

Rewrite = Callable[[str], str | None]
"""From a file's text to what the tool would leave, both with LF line ends. None if that cannot be told."""


class FileUse(NamedTuple):
    path: str
    """As the tool was given it."""
    rewrite: Rewrite | None = None
    """None for a read."""
    moved_to: str = ""


def _text_at(arguments: dict[str, Any], keys: Sequence[str]) -> str | None:
    return next((arguments[key] for key in keys if isinstance(arguments.get(key), str)), None)


def _decoded(value: object) -> object:
    """Copilot may send the arguments as a string of JSON, and Cline any that is not a string."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        try:
            return json.loads(value)
        except (RecursionError, ValueError):
            return value
    return value


def _paths_in(value: object) -> Iterator[str]:
    """From a path, a list of them, or objects that hold either."""
    value = _decoded(value)
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _paths_in(item)
    elif isinstance(value, dict):
        for key in (*_PATH, "files", "paths", "file_paths"):
            yield from _paths_in(value.get(key))


def _paths_read_by(command: str) -> Iterator[str]:
    """The words after a program that prints files, as in `sed -n 1,80p src/app.py`. Not all are paths."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    program = None
    try:
        for word in lexer:
            if word in ("&&", "||", "|", ";"):
                program = None
            elif program is None:
                program = word
            elif program in _SHELL_READERS and not word.startswith("-"):
                yield word
    except ValueError:  # a quote was left open
        return


def _replaced(old: str, new: str, everywhere: bool, text: str) -> str | None:
    old, new = with_line_end(old), with_line_end(new)
    if not old:
        return None if text else new
    if old in text:
        return text.replace(old, new, -1 if everywhere else 1)
    from memorybank.features.hooks.patches import nearest_match

    match = nearest_match(text, old)
    return match and text[: match.start] + new + text[match.stop :]


def _rewrite_of(arguments: dict[str, Any]) -> Rewrite:
    content, old, new = (_text_at(arguments, keys) for keys in (_CONTENT, _OLD, _NEW))
    if content is not None:
        return lambda _text: with_line_end(content)
    if old is None or new is None:
        return lambda _text: None
    everywhere = bool(arguments.get("replace_all") or arguments.get("allow_multiple"))
    return functools.partial(_replaced, old, new, everywhere)


def _patched(patch: str) -> Iterator[FileUse]:
    from memorybank.features.hooks.patches import read_patch

    return (FileUse(file.path, file.applied_to, file.moved_to) for file in read_patch(patch))


def _written(tool: str, arguments: dict[str, Any]) -> Iterator[FileUse]:
    if patch := _text_at(arguments, _PATCH):
        yield from _patched(patch)
        return
    several = arguments.get("edits") or arguments.get("replacements")
    for edit in several if isinstance(several, list) else [arguments]:
        path = _text_at(arguments | edit, _PATH) if isinstance(edit, dict) else None
        if not path:
            raise MbError(f"The hook's input names no file for {tool}, so the call was not checked.")
        yield FileUse(path, _rewrite_of(edit))


def file_uses(tool: str, given: object) -> list[FileUse]:
    """What a call of this tool does to files, in order. Nothing, for a tool that is not about files."""
    given = _decoded(given)
    if tool in _READS:
        return [FileUse(path) for path in _paths_in(given)]
    if tool == "Delete":
        return [FileUse(path, lambda _text: "") for path in _paths_in(given)]
    arguments = given if isinstance(given, dict) else {"input": given}
    if tool == "Bash":
        return [FileUse(path) for path in _paths_read_by(_text_at(arguments, ["command"]) or "")]
    return list(_written(tool, arguments)) if tool in _WRITES else []
