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
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from memorybank.markdown.lines import with_line_end

BEGINNING = "*** Begin Patch"
_WORD = re.compile(r"[^\W\u0e00-\U0010ffff]+|\w")
"""In a script that has no spaces, each character is one."""
_ALIKE = 0.5
"""The share of its words that a text has in common with its nearest match, at least."""
_LONG = 2000
"""In words. In a longer text the commonest are passed over, or matching would take seconds."""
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


def nearest_match(text: str, old: str) -> slice | None:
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
    match = nearest_match(text, "\n".join(wanted))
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
        replaced = _lines_like(lines, old, start) if old else slice(len(lines), None)
        if replaced is None:
            return None
        lines[replaced] = new
        start = replaced.start + len(new) if old else start
    return "".join(f"{line}\n" for line in lines)
