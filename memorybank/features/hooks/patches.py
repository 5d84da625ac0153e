"""The patches of the `apply_patch` tool that Codex, Cline and Copilot give to OpenAI's models.

*** Begin Patch
*** Update File: memory-bank/progress.md
@@ ## Known Issues
 - A line that stays
-- A line that goes
+- A line that comes
*** End Patch
"""

import re
from dataclasses import dataclass, field

from memorybank.markdown.lines import with_line_end

BEGINNING = "*** Begin Patch"
_HEADER = re.compile(r"\s?\*\*\* (Add File|Delete File|Update File|Move to): (.+)")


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
        return with_hunks(text if self.action == "Update File" else "", self.hunks)


def read_patch(text: str) -> list[FilePatch]:
    """What the patch does to each file."""
    patches: list[FilePatch] = []
    for line in with_line_end(text).partition(BEGINNING)[2].partition("\n*** End Patch")[0].split("\n"):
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


def _find(lines: list[str], wanted: list[str], start: int) -> int | None:
    """Where these lines are. The tools overlook space at the ends of a line, so this does too."""
    bare, bare_wanted = [line.strip() for line in lines], [line.strip() for line in wanted]
    for at in range(start, len(lines) - len(wanted) + 1):
        if bare[at] == bare_wanted[0] and bare[at : at + len(wanted)] == bare_wanted:
            return at
    return None


def with_hunks(text: str, hunks: list[PatchHunk]) -> str | None:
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
        at = _find(lines, old, start) if old else len(lines)
        if at is None:
            return None
        lines[at : at + len(old)] = new
        start = at + len(new) if old else start
    return "".join(f"{line}\n" for line in lines)
