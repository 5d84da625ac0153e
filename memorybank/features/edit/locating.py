"""Find the section or the piece of text that was named. Where that is in doubt, list the candidates."""

import bisect
import itertools
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.bank import BankFile
from memorybank.errors import Finding, MbError
from memorybank.features.edit.revision import Revision
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import split_lines, with_line_end
from memorybank.markdown.outline import LIVE_STATE, Conventions, section_kind
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree
from memorybank.memory.lookup import Unfolded, end_of
from memorybank.memory.memory import Memory
from memorybank.memory.related import past_lines
from memorybank.words.display import shorten
from memorybank.words.languages import SPACELESS, phrases
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact
from memorybank.words.terms import heading_words, normal_words, terms, words_of

# Find a piece of text among lines, and word the `mb edit` command that replaces it in just one place.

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


def _innermost_block(tree: Tree, line: int) -> Block | None:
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
        inner = _innermost_block(tree, at.start)
        for block in (inner, *inner.ancestors()) if inner else ():
            within = range(block.start, end_of(block, tree))
            if at.end <= within.stop:
                wider = self._widened(tree.lines, within, at)
                return wider._command(tree.ids[block]) if wider else None
        return None


# Find the section or the piece of text that was named. Where that is in doubt, list the candidates.

_MOST_LISTED = 8
_NUMBER = regex(r"^\W*\d+(?:\.\d+)*[.)]? ")


def _is_like(title: str, name: str, conventions: Conventions) -> bool:
    """As `Known Issues` is like `Risks`, and `Queue (newest first)` like `Queue`."""
    words, wanted = f" {heading_words(title)} ", f" {heading_words(name)} "
    kind = conventions.kind_of(name)
    overlaps = bool(words.strip() and wanted.strip()) and (words in wanted or wanted in words)
    return overlaps or (bool(kind) and conventions.kind_of(title) == kind)


def _has_title(title: str, name: str) -> bool:
    """But for case, emoji and the number in `2. Next Steps`."""
    words, wanted = (
        re.findall(r"[^\W_]+[+#]*", normal_words(text)) for text in (_NUMBER.sub("", title), name)
    )
    return bool(wanted) and words == wanted


def _is_dated_state(block: Block, name: str) -> bool:
    """As `## Current Status (2025-03-17)` is, for `Current Status`."""
    return bool(block.entry and _has_title(block.entry.title, name) and section_kind(name) in LIVE_STATE)


def section_named(unfolded: Unfolded, name: str, revision: Revision, *, may_add: bool) -> Block | None:
    """The one section with this title. None if there is none, nor unless `may_add` any that is like it."""
    tree, conventions = unfolded.tree, revision.memory.bank.workspace.config.conventions
    titles = {block: own_words(tree, block) for block in tree.blocks if block.kind is Kind.SECTION}
    names = [name, dict(conventions.section_titles).get(section_kind(name), name)]
    found = [block for block, title in titles.items() if normal_words(title) == normal_words(name)]
    found = found or [block for block, title in titles.items() if any(_has_title(title, n) for n in names)]
    found = found or [block for block in titles if _is_dated_state(block, name)]
    found = [block for block in found if block.level > 1] or found
    if len(found) > 1:
        raise MbError(
            f"{len(found)} sections are called '{name}': {_listed(unfolded, [b.start for b in found])}.",
            "Pass the id of the one that you mean.",
        )
    if found or may_add:
        return next(iter(found), None)
    headings = (block for block in titles if block.level > 1 and not (block.entry and block.entry.own))
    if alike := [block for block in headings if _is_like(titles[block], name, conventions)][:_MOST_LISTED]:
        named = ", ".join(f"'{shorten(titles[block], 60)}' ({tree.ids[block]})" for block in alike)
        raise MbError(
            f"{unfolded.file.path} has no section '{name}', but it has {named}. Nothing was written.",
            f"Name the one that you mean. To add a new one, begin the text with '## {name}'.",
        )
    return None


def _listed(unfolded: Unfolded, lines: list[int]) -> str:
    """`techContext.md:7 (ab12cd34)`, for each of the first few lines."""
    places = []
    for line in lines[:_MOST_LISTED]:
        block = _innermost_block(unfolded.tree, line)
        about = [unfolded.tree.ids[block]] if block else []
        about += ["archived"] if line in unfolded.archived else []
        places.append(f"{unfolded.file.path}:{unfolded.shown_line(line)} ({', '.join(about)})")
    return ", ".join(places) + (", …" if len(lines) > _MOST_LISTED else "")


def _command(unfolded: Unfolded, exchange: Exchange, at: Occurrence) -> str:
    """For a place in the file that was named."""
    path = unfolded.file.path
    command = exchange.by_id(unfolded.tree, at) or exchange.by_file(path, unfolded.lines, at)
    return command or f"mb edit {shlex.quote(path)} --old TEXT --new TEXT"


def _in_other_files(files: list[BankFile], exchange: Exchange, revision: Revision) -> str:
    first, lines = files[0], split_lines(files[0].text)
    at = next(occurrences(lines, exchange.old))
    command = exchange.for_live_text(revision.lookup.unfolded(first.path), at)
    hint = f"It is in {', '.join(file.path for file in files[:_MOST_LISTED])}."
    return f"{hint} To change {first.path}:{at.start + 1}, run: {command}" if command else hint


def _nowhere(unfolded: Unfolded, exchange: Exchange, revision: Revision) -> MbError:
    old, path = exchange.old, unfolded.file.path
    message, read_again = f"'{shorten(old, 60)}' is not there.", f"mb show {shlex.quote(path)}"
    if elsewhere := list(occurrences(unfolded.lines, old)):
        places = _listed(unfolded, [each.start for each in elsewhere])
        which, command = "the first" if elsewhere[1:] else "it", _command(unfolded, exchange, elsewhere[0])
        return MbError(message, f"It is at {places}. To change {which}, run: {command}")
    opening = normal_words(old.strip().partition("\n")[0])
    if alike := [at for at, line in enumerate(unfolded.lines) if opening and opening in normal_words(line)]:
        hint = f"--old must match whole words, exactly. Something like it is at {_listed(unfolded, alike)}."
        return MbError(message, f"{hint} Read it again: {read_again}")
    others = [file for file in revision.memory.bank.files.values() if file.path != path]
    if holding := [file for file in others if any(occurrences(split_lines(file.text), old))]:
        return MbError(message, _in_other_files(holding, exchange, revision))
    return MbError(message, f"Read it again: {read_again}")


def only_occurrence(
    unfolded: Unfolded, within: range, exchange: Exchange, revision: Revision
) -> Occurrence | None:
    """Live or archived. None if it is part of the new text, as when the same edit is made again."""
    old = exchange.old
    found = list(itertools.islice(occurrences(unfolded.lines, old, within), 1000))
    if not found:
        raise _nowhere(unfolded, exchange, revision)
    times_in_new = len(list(occurrences(split_lines(exchange.new), old)))
    if len(found) == times_in_new and any(occurrences(unfolded.lines, exchange.new, within)):
        return None
    if len(found) > 1:
        times = "twice" if len(found) == 2 else "several times"
        raise MbError(
            f"'{shorten(old, 60)}' is there {times}: {_listed(unfolded, [each.start for each in found])}.",
            "Give more of the text around it, or its block's id in place of the file. "
            f"To change the first, run: {_command(unfolded, exchange, found[0])}",
        )
    return found[0]


# Warn of the other places that still say what an edit has just corrected.

_MOST_NAMED = 3
_SHORTEST = 4
_TERMS_OF_A_PHRASE = 3
_MOST_PLACES_OF_A_WORD = 10
"""One word in more places than this is the project's vocabulary, and not one fact."""

_STATUS_TOPICS = ("cue.done", "cue.pending", "status.past", "work.finished", "work.open", "work.ongoing")
_DATE_OR_SMALL_NUMBER = regex(r"\W*(?:(?:19|20)\d\d(?:[-/.]\d\d?){0,2}|\d{1,3})\W*")
_SIGN_OF_A_NAME = regex(r"\d|[^\Wa-z]|\w[./]\w")  # 4.1.0, Redis, max_age, 認証, src/app


class _Mention(NamedTuple):
    file: BankFile
    at: Occurrence


def _can_name_a_fact(old: str) -> bool:
    """`4.1.0`, `Redis` and `retries twice a day` can. `18`, `2025-03-17`, `queue` and `Done` cannot."""
    if len(old) < _SHORTEST or _DATE_OR_SMALL_NUMBER.fullmatch(old):
        return False
    if any(" ".join(words_of(old)) in phrases(topic) for topic in _STATUS_TOPICS):
        return False
    count = len(terms(old))
    return count >= _TERMS_OF_A_PHRASE or bool(count and _SIGN_OF_A_NAME.search(old))


def _places(memory: Memory, edited: BankFile, old: str) -> Iterator[_Mention]:
    """The first occurrence on each line that speaks of the present."""
    for file in (memory.bank.files | {edited.path: edited}).values():
        if not file.live or old not in with_line_end(file.text):
            continue
        passed = set(past_lines(memory, file))
        for at in occurrences(split_lines(file.text), old):
            if at.start not in passed:
                passed.add(at.start)
                yield _Mention(file, at)


def _finding(memory: Memory, place: _Mention, exchange: Exchange) -> Finding:
    file, at = place
    lines = split_lines(file.text)
    fix = exchange.for_live_text(Unfolded(memory, file), at)
    message = (
        f"This still says '{shorten(redact(exchange.old), 40)}': {shorten(redact(lines[at.start]), 100)}"
    )
    return Finding("old-words", file.path, at.start + 1, message, fix or f"mb show {shlex.quote(file.path)}")


def old_words(memory: Memory, edited: BankFile, exchange: Exchange) -> list[Finding]:
    """`memory` is as it was before the edit, and `edited` is the file as it is after."""
    old, new = (with_line_end(text).strip() for text in exchange)
    if not _can_name_a_fact(old) or any(occurrences(split_lines(new), old)):
        return []  # an edit that only adds to the old words leaves them true
    places = list(_places(memory, edited, old))
    if old.isalpha() and len(places) > _MOST_PLACES_OF_A_WORD:
        return []
    findings = [_finding(memory, place, Exchange(old, new)) for place in places[:_MOST_NAMED]]
    if more := len(places[_MOST_NAMED:]):
        message = "So does 1 more place." if more == 1 else f"So do {more:,} more places."
        findings.append(Finding("old-words", None, None, message, "each of those edits names the next"))
    return memory.bank.workspace.config.heeded(findings)
