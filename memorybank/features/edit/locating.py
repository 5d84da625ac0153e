"""Find the section or the piece of text that was named. Where that is in doubt, list the candidates."""

import itertools
import re
import shlex

from memorybank.bank.bank import BankFile
from memorybank.errors import MbError
from memorybank.features.edit.occurrences import Exchange, Occurrence, innermost_block, occurrences
from memorybank.features.edit.revision import Revision
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Conventions, section_kind
from memorybank.markdown.passages import own_words
from memorybank.memory.lookup import Unfolded
from memorybank.words.display import shorten
from memorybank.words.terms import heading_words, normal_words

_MOST_LISTED = 8
_NUMBER = re.compile(r"^\W*\d+(?:\.\d+)*[.)]? ")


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


def section_named(unfolded: Unfolded, name: str, revision: Revision, *, may_add: bool) -> Block | None:
    """The one section with this title. None if there is none, nor unless `may_add` any that is like it."""
    tree, conventions = unfolded.tree, revision.memory.bank.workspace.config.conventions
    titles = {block: own_words(tree, block) for block in tree.blocks if block.kind is Kind.SECTION}
    names = [name, dict(conventions.section_titles).get(section_kind(name), name)]
    found = [block for block, title in titles.items() if normal_words(title) == normal_words(name)]
    found = found or [block for block, title in titles.items() if any(_has_title(title, n) for n in names)]
    found = [block for block in found if block.level > 1] or found
    if len(found) > 1:
        raise MbError(
            f"{len(found)} sections are called '{name}': {listed(unfolded, [b.start for b in found])}.",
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


def listed(unfolded: Unfolded, lines: list[int]) -> str:
    """`techContext.md:7 (ab12cd34)`, for each of the first few lines."""
    places = []
    for line in lines[:_MOST_LISTED]:
        block = innermost_block(unfolded.tree, line)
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
        places = listed(unfolded, [each.start for each in elsewhere])
        which, command = "the first" if elsewhere[1:] else "it", _command(unfolded, exchange, elsewhere[0])
        return MbError(message, f"It is at {places}. To change {which}, run: {command}")
    opening = normal_words(old.strip().partition("\n")[0])
    if alike := [at for at, line in enumerate(unfolded.lines) if opening and opening in normal_words(line)]:
        hint = f"--old must match whole words, exactly. Something like it is at {listed(unfolded, alike)}."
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
            f"'{shorten(old, 60)}' is there {times}: {listed(unfolded, [each.start for each in found])}.",
            "Give more of the text around it, or its block's id in place of the file. "
            f"To change the first, run: {_command(unfolded, exchange, found[0])}",
        )
    return found[0]
