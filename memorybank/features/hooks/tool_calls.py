"""What a host's tool reads, or is about to write. The hosts' tools differ in little but their names."""

import functools
import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.lines import with_line_end
from memorybank.words.patterns import regex

# The patches of the `apply_patch` tool that Codex, Cline and Copilot give to OpenAI's models.
#
# *** Begin Patch
# *** Update File: memory-bank/progress.md
# @@ ## Known Issues
#  - A line that stays
# -- A line that goes
# +- A line that comes
# *** End Patch

_BEGINNING = "*** Begin Patch"
_WORD = regex(r"[^\W\u0e00-\U0010ffff]+|\w")
"""In a script that has no spaces, each character is one."""
_ALIKE = 0.5
"""The share of its words that a text has in common with its nearest match, at least."""
_LONG = 2000
"""In words. In a longer text the commonest are passed over, or matching would take seconds."""
_HEADER = regex(r"\s?\*\*\* (Add File|Delete File|Update File|Move to): (.+)")


@dataclass
class PatchHunk:
    below: str = ""
    """A line that comes somewhere before it."""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)


@dataclass
class FilePatch:
    action: str
    """Add File, Delete File or Update File."""
    path: str
    moved_to: str = ""
    hunks: list[PatchHunk] = field(default_factory=lambda: [PatchHunk()])

    def applied_to(self, text: str) -> str | None:
        """A file that is added or deleted starts from nothing."""
        return _with_hunks(text if self.action == "Update File" else "", self.hunks)


def _read_patch(text: str) -> list[FilePatch]:
    """What the patch does to each file."""
    patches: list[FilePatch] = []
    for line in with_line_end(text).partition(_BEGINNING)[2].partition("\n*** End Patch")[0].split("\n"):
        header = _HEADER.match(line)
        if header and header[1] != "Move to":
            patches.append(FilePatch(header[1], header[2].strip()))
        elif not patches:
            continue
        elif header:
            patches[-1].moved_to = header[2].strip()
        elif line.startswith("@@"):
            patches[-1].hunks.append(PatchHunk(below=line.removeprefix("@@").strip()))
        else:
            mark, hunk = line[:1], patches[-1].hunks[-1]
            if mark in ("", " ", "-"):
                hunk.old.append(line[1:])
            if mark in ("", " ", "+"):
                hunk.new.append(line[1:])
    return patches


def _best_window(words: Sequence[str], wanted: Sequence[str]) -> int:
    """Where the run of as many words begins that has most of the wanted ones."""
    lacking, size = Counter(wanted), len(wanted)
    shared = most = best = 0
    for at, word in enumerate(words):
        shared += lacking[word] > 0
        lacking[word] -= 1
        if at >= size:
            lacking[words[at - size]] += 1
            shared -= lacking[words[at - size]] > 0
        if shared > most:
            most, best = shared, max(0, at - size + 1)
    return best


def _nearest_match(text: str, old: str) -> slice | None:
    """The part of the text that is most like `old`, if any is much like it.

    Hosts overlook quotes, dashes, spacing or a few wrong words, each by a rule of its own. To judge the
    nearest match covers them all, and where the host finds none it writes nothing anyway.
    """
    import difflib

    found = list(_WORD.finditer(text))
    words, wanted = [word[0] for word in found], _WORD.findall(old)
    slack = len(wanted) // 4 + 1
    start = max(0, _best_window(words, wanted) - slack)
    near = words[start : start + len(wanted) + 2 * slack]
    *runs, _ = difflib.SequenceMatcher(a=wanted, b=near, autojunk=len(wanted) > _LONG).get_matching_blocks()
    if not runs or sum(run.size for run in runs) < _ALIKE * len(wanted):
        return None
    # Words that differ at either end count too, and so does the punctuation around them.
    first = max(0, start + runs[0].b - runs[0].a)
    last = min(len(found), start + runs[-1].b + len(wanted) - runs[-1].a) - 1
    begin, end = found[first].start(), found[last].end()
    before, *_, after = _WORD.split(old)
    begin -= min(len(before), len(_WORD.split(text[max(0, begin - len(before)) : begin])[-1]))
    end += min(len(after), len(_WORD.split(text[end : end + len(after)])[0]))
    return slice(begin, end)


def _lines_like(lines: list[str], wanted: list[str], start: int) -> slice | None:
    """The lines that a hunk replaces, at `start` or below it."""
    if (at := _find(lines, wanted, start)) is not None:
        return slice(at, at + len(wanted))
    text = "\n".join(lines[start:])
    match = _nearest_match(text, "\n".join(wanted))
    return match and slice(
        start + text.count("\n", 0, match.start), start + text.count("\n", 0, match.stop) + 1
    )


def _find(lines: list[str], wanted: list[str], start: int) -> int | None:
    """Where these lines are. The tools overlook space at the ends of a line, so this does too."""
    bare, bare_wanted = [line.strip() for line in lines], [line.strip() for line in wanted]
    for at in range(start, len(lines) - len(wanted) + 1):
        if bare[at] == bare_wanted[0] and bare[at : at + len(wanted)] == bare_wanted:
            return at
    return None


def _with_hunks(text: str, hunks: list[PatchHunk]) -> str | None:
    """The text after the hunks, or None if one does not fit, so that the tool will fail by itself."""
    lines = text.removesuffix("\n").split("\n") if text else []
    start = 0
    for hunk in hunks:
        old, new = hunk.old, hunk.new
        while old[-1:] == new[-1:] == [""]:  # blank lines between hunks
            old, new = old[:-1], new[:-1]
        if hunk.below:
            start = _find(lines, [hunk.below], start) or start
        if not (old or new):
            continue
        replaced = _lines_like(lines, old, start) if old else slice(len(lines), None)
        if replaced is None:
            return None
        lines[replaced] = new
        start = replaced.start + len(new) if old else start
    return "".join(f"{line}\n" for line in lines)


# What a host's tool reads, or is about to write. The hosts' tools differ in little but their names.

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

    match = _nearest_match(text, old)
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

    return (FileUse(file.path, file.applied_to, file.moved_to) for file in _read_patch(patch))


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
