"""Find a piece of text among lines, and word the `mb edit` command that replaces it in just one place."""

import bisect
import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.markdown.blocks import Block
from memorybank.markdown.lines import with_line_end
from memorybank.markdown.tree import Tree
from memorybank.memory.lookup import Unfolded, end_of
from memorybank.words.languages import SPACELESS
from memorybank.words.patterns import regex

_LONGEST_COMMAND = 500
_MOST_WORDS_AROUND = 12
_LETTER = rf"[^\W{SPACELESS}-\U0010ffff]"
_WITHIN_A_WORD = regex(rf"{_LETTER}\0{_LETTER}|\d[.,]\0\d|\d\0[.,]\d")


class Occurrence(NamedTuple):
    """Whole lines, and what they have before and after the text that was looked for."""

    start: int
    end: int
    before: str
    after: str


def _is_within_a_word(before: str, after: str) -> bool:
    """Whether to cut between the two would split `Java|Script`, `1.2|2` or `1.2|.3`."""
    return bool(_WITHIN_A_WORD.search(f"{before[-2:]}\0{after[:2]}"))


def occurrences(all_lines: Sequence[str], old: str, within: range | None = None) -> Iterator[Occurrence]:
    """Those that begin and end with a word, in a script that has spaces."""
    within = range(len(all_lines)) if within is None else within
    lines = all_lines[within.start : within.stop]
    text, starts = "".join(lines), [0, *itertools.accumulate(map(len, lines))]
    any_line_end = r"(?:\r\n|\r(?!\n)|(?<!\r)\n)"
    pattern = any_line_end.join(map(re.escape, with_line_end(old).split("\n")))
    for match in re.finditer(f"(?=({pattern}))", text):  # a lookahead finds those that overlap, too
        first, last = bisect.bisect(starts, match.start(1)) - 1, bisect.bisect_left(starts, match.end(1))
        before, after = text[starts[first] : match.start(1)], text[match.end(1) : starts[last]]
        if not _is_within_a_word(before, old) and not _is_within_a_word(old, after):
            yield Occurrence(within.start + first, within.start + last, before, after)


def innermost_block(tree: Tree, line: int) -> Block | None:
    return next(iter(tree.blocks_in(0, line + 1)[-1:]), None)


class Exchange(NamedTuple):
    """`--old` and `--new`."""

    old: str
    new: str

    def _command(self, target: str) -> str:
        command = shlex.join(["mb", "edit", target, "--old", self.old, "--new", self.new])
        if len(command) > _LONGEST_COMMAND:
            return f"mb edit {shlex.quote(target)} --old TEXT --new TEXT"
        return command

    def _widened(self, lines: Sequence[str], within: range, at: Occurrence) -> "Exchange | None":
        """The same, with as many of the words around it as make it the only one in the range."""
        words_before = re.findall(r"\S+\s*", at.before[-_LONGEST_COMMAND:])
        words_after = re.findall(r"\s*\S+", at.after[:_LONGEST_COMMAND].rstrip())
        for count in range(_MOST_WORDS_AROUND):
            before = "".join(words_before[-count:]) if count else ""
            after = "".join(words_after[:count])
            wider = Exchange(before + self.old + after, before + self.new + after)
            if len(list(itertools.islice(occurrences(lines, wider.old, within), 2))) == 1:
                return wider
        return None

    def by_file(self, path: str, lines: Sequence[str], at: Occurrence) -> str | None:
        """The command that names the file, if the words on the line tell this place from the others."""
        wider = self._widened(lines, range(len(lines)), at)
        return wider._command(path) if wider else None

    def for_live_text(self, unfolded: Unfolded, at: Occurrence) -> str | None:
        """The command for a place in the live file. Its archive may have the same words."""
        line = unfolded.line_of_live.get(at.start)
        if line is None:
            return None
        at = at._replace(start=line, end=line + at.end - at.start)
        return self.by_file(unfolded.file.path, unfolded.lines, at) or self.by_id(unfolded.tree, at)

    def by_id(self, tree: Tree, at: Occurrence) -> str | None:
        """The command that names the block, if one holds all of the text."""
        inner = innermost_block(tree, at.start)
        for block in (inner, *inner.ancestors()) if inner else ():
            within = range(block.start, end_of(block, tree))
            if at.end <= within.stop:
                wider = self._widened(tree.lines, within, at)
                return wider._command(tree.ids[block]) if wider else None
        return None
