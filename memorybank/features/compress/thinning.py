"""Make a file's text of the units that `--fit` keeps, and list the side files that go whole."""

import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from memorybank.archive.contents import StandsFor
from memorybank.archive.folding import DigestLine, Fold, stretches_of
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.checkout import ignored_among
from memorybank.bank.roles import decision_log
from memorybank.features.compress.history import History, Source, outermost
from memorybank.features.compress.layout import Count, DigestPlace, FileLayout, place_digests
from memorybank.features.compress.summariser import brief
from memorybank.features.compress.units import ClassifiedFile, Unit, staying_entries, with_needs
from memorybank.features.connect.connections import project_rules
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import files_lead
from memorybank.markdown.lines import heading_level, is_filler, is_rule, plain
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree
from memorybank.words.display import shorten
from memorybank.words.patterns import regex

# What the one marker of a thinned file says.

_SECTIONS_NAMED, _NAME_WIDTH = 4, 32


def thinned_lead(tree: Tree, thinned: Collection[int], *, with_names: bool) -> str:
    """`Shortened: 41 passages are archived, including Deployment and Testing`."""
    blocks = [block for block in tree.blocks if block.start in thinned]
    passages = sum(block.kind is not Kind.SECTION for block in blocks) or len(blocks)
    lead = f"Shortened: {passages} {'passage is' if passages == 1 else 'passages are'} archived"
    whole = [b for b in blocks if b.kind is Kind.SECTION and not (b.parent and b.parent.start in thinned)]
    largest = sorted(whole, key=lambda block: (block.level, block.start - block.end))[:_SECTIONS_NAMED]
    titles = (brief(plain(own_words(tree, block))).replace("`", "") for block in whole if block in largest)
    names = dict.fromkeys(f'"{shorten(title, _NAME_WIDTH)}"' for title in titles if title)
    return f"{lead}, including {', '.join(names)}" if names and with_names else lead


# Lay a file out with just the blocks that it keeps, in their words, their order and under their headings.

_ROOM_FOR_DIGESTS = 1500
"""A file with fewer tokens than this has one digest at most."""
_ROOM_FOR_NAMES = 500
"""And one with fewer than this does not name the sections that went."""


def _without_empty_headings(
    blocks: set[Block], hosts: Collection[Block], title: Collection[Block]
) -> set[Block]:
    """`hosts` are the blocks in whose place a digest stands."""
    filled = {outer for host in hosts for outer in host.ancestors()}
    kept = set()
    for block in sorted(blocks, key=lambda block: -block.start):
        if block.kind is not Kind.SECTION or not block.children or block in filled or block in title:
            kept.add(block)
            filled.update(block.ancestors())
    return kept


def _up_to_a_rule(lines: Sequence[str], gap: Sequence[int]) -> list[int]:
    return list(itertools.takewhile(lambda at: not is_rule(lines[at]), gap))


def _gap_to_keep(lines: Sequence[str], above: int, below: int, gone: Collection[int]) -> Sequence[int]:
    """Of the blank lines and rules between two lines that stay, those that still set them apart.

    Where blocks go in between, that is the gap above the lower line, or failing that the gap below the upper.
    So of `A`, a gap, `B`, a gap and `C`, where `B` goes, the second gap stays.
    """

    def is_gap(at: int) -> bool:
        return at not in gone and is_filler(lines[at].lstrip("> "))

    first_gap = list(itertools.takewhile(is_gap, range(above + 1, below)))
    if len(first_gap) == below - above - 1:
        return first_gap
    last_gap = list(itertools.takewhile(is_gap, range(below - 1, above, -1)))[::-1]
    if above < 0 or below == len(lines):
        return []
    if heading_level(lines[above]):  # a rule right under it would make the section look empty
        first_gap, last_gap = _up_to_a_rule(lines, first_gap), _up_to_a_rule(lines, last_gap)
    # A rule right under text would underline it, and an LF would fuse with a lone CR above it.
    while last_gap and (
        is_rule(lines[last_gap[0]]) or (lines[above].endswith("\r") and lines[last_gap[0]] == "\n")
    ):
        del last_gap[0]
    return last_gap or first_gap


def _with_gaps(history: History, content: Iterable[int]) -> set[int]:
    lines, kept = history.tree.lines, set(content)
    for above, below in itertools.pairwise([-1, *sorted(kept), len(lines)]):
        if below > above + 1:
            kept.update(_gap_to_keep(lines, above, below, history.gone))
    return kept


class Thinner:
    """Makes the layouts of one file for one choice of units."""

    def __init__(
        self, file: ClassifiedFile, taken: Collection[Unit], target: int, file_list: Fold | None, count: Count
    ) -> None:
        self._file, self._history, self._tree = file, file.history, file.history.tree
        self._taken, self._target, self._file_list, self._count = taken, target, file_list, count
        self._has_digest = file.digest in taken
        self.movable = file.movable(staying_entries(taken)) if self._has_digest else []
        """With no room for a digest, history goes with the thinned text."""

    def _kept_blocks(self, whole: Sequence[Source], digests: Sequence[DigestPlace]) -> set[Block]:
        tree, units = self._tree, self._file.units
        hosts = [block for digest in digests for block in tree.blocks_from(digest.line, digest.line + 1)]
        inside = [tree.blocks_in(source.entry.start, source.entry.end) for source in whole]
        needy = [*hosts, *(blocks[0] for blocks in inside if blocks)]
        needy += [block for blocks in inside for block in blocks if block in self._history.definitions]
        above = [unit for block in needy for unit in units.needs_of(block)]
        blocks = {block for unit in with_needs([*self._taken, *above]) for block in unit.blocks}
        # The entries that are nested in one that stays for its own sake stay with it.
        sections = {section.start for section in tree.outline.sections}
        for start in staying_entries(self._taken) - sections:
            blocks.update(tree.blocks_in(start, start + 1)[0].descendants())
        blocks = {block for block in blocks.union(*inside) if block.start not in self._history.gone}
        return _without_empty_headings(blocks, hosts, units.title_blocks)

    def _outside_any_block(self) -> Iterable[int]:
        """The fence around a wrapped file."""
        if not self._file.is_wrapped:
            return ()
        owned = {at for block in self._tree.blocks for at in range(block.start, block.own_end)}
        return (at for at, line in enumerate(self._tree.lines) if at not in owned and not is_filler(line))

    def lay_out(self, chosen: Sequence[Source]) -> FileLayout:
        """`chosen` are the first of `movable`, which go to digests. The others stay whole."""
        history, lines = self._history, self._tree.lines
        sources = outermost([*history.archived, *chosen])
        one = self._target < _ROOM_FOR_DIGESTS
        digests = place_digests(history, sources, self._count, one=one) if self._has_digest else []
        blocks = self._kept_blocks(self.movable[len(chosen) :], digests)

        digested = {at for source in sources for at in range(source.entry.start, source.entry.end)}
        own_lines = {at for block in blocks for at in range(block.start, block.own_end)} - history.gone
        own_lines = (own_lines - digested if digests else own_lines).union(self._outside_any_block())
        # A digest keeps the gaps around the stretch in whose place it stands.
        hosts = {at for d in digests for stretch in d.stretches if stretch.start == d.line for at in stretch}
        kept = _with_gaps(history, own_lines | hosts) - hosts
        digests = [d._replace(stretches=stretches_of(set().union(*d.stretches) - kept)) for d in digests]

        thinned = set(range(len(lines))).difference(kept, *(s for d in digests for s in d.stretches))
        # No marker is needed for blank lines, or for the headings that the digests have emptied.
        headings = {section.start for section in history.outline.sections}
        if digests and all(at in headings or is_filler(lines[at]) for at in thinned):
            digests[0] = digests[0]._replace(stretches=stretches_of(thinned.union(*digests[0].stretches)))
            thinned = set()
        folds = list(self._cuts_in_procedures(thinned))
        thinned.difference_update(*(stretch for fold in folds for stretch in fold.stretches))
        folds += [self._marker(thinned)] if thinned else []
        folds += [self._file_list] if self._file_list else []
        carried = {line for unit, line in self._file.carried_tasks.items() if unit in self._taken}
        return FileLayout(history, digests, folds, carried, self._file.duplicates)

    def _cuts_in_procedures(self, thinned: set[int]) -> Iterator[Fold]:
        """A procedure can lose only its last steps. A marker of their own stands where they were."""
        for steps in self._file.procedures:
            going = list(itertools.takewhile(lambda step: step[0].start in thinned, reversed(steps)))
            lines = range(going[-1][0].start, going[0][-1].end) if going else range(0)
            if 0 < len(going) < len(steps) and thinned.issuperset(lines):
                lead = f"{len(going)} more {'step is' if len(going) == 1 else 'steps are'} archived"
                yield Fold(StandsFor.THINNED, lines.start, [lines], lead)

    def _marker(self, thinned: set[int]) -> Fold:
        """It stands right under the title, where a reader learns at once that there is more."""
        line = (
            0 if self._file.is_wrapped else max((b.own_end for b in self._file.units.title_blocks), default=0)
        )
        lead = thinned_lead(self._tree, thinned, with_names=self._target >= _ROOM_FOR_NAMES)
        return Fold(StandsFor.THINNED, line, stretches_of(thinned), lead)


# The side files that go whole, and the live digest that lists them.

_TITLE_WIDTH = 48
_IMPORT = regex(r"(?<!\S)@(\S+)")


def _is_named(file: BankFile, text: str) -> bool:
    return bool(re.search(rf"(?<![\w.-]){re.escape(PurePosixPath(file.path).name)}", text, re.IGNORECASE))


def named_by_rules(bank: Bank, files: Sequence[BankFile]) -> Iterator[str]:
    """The files that an agent is told to read, and those that they bring in with `@style.md`.

    Some hosts load the bank itself, but it is no rule.
    """
    rules = project_rules(bank.workspace)
    names = "\n".join(text for path, text in rules.items() if not path.is_relative_to(bank.workspace.bank))
    waiting = list(files)
    while named := [file for file in waiting if _is_named(file, names)]:
        yield from (file.path for file in named)
        waiting = [file for file in waiting if file not in named]
        names = "\n".join(name for file in named for name in _IMPORT.findall(file.text))


def _existing_list(history: History) -> Fold | None:
    return next((fold for fold in history.other_folds if fold.kind is StandsFor.FILES), None)


def files_that_must_stay(bank: Bank, files: Sequence[ClassifiedFile]) -> list[str]:
    """Those that may be thinned, but never go whole. The first of them gets the list of those that go.

    They have a role, are named in an agent's rules, are links, or are shared otherwise than that first one.
    """
    listing = [file.path for file in files if _existing_list(file.history)]
    with_roles = [file.path for file in files if file.file.role]
    # `mb update --decision` writes to the decision log, so it counts as a file with a role.
    with_roles += [file.path for file in files if not file.file.role and decision_log([file.path])]
    others = [file.file for file in files if file.path not in with_roles]
    if not others:
        return list(dict.fromkeys(listing + with_roles))
    named = set(named_by_rules(bank, list(bank.files.values())))
    staying = listing + with_roles + [file.path for file in others if file.path in named]
    staying = staying or [
        min(others, key=lambda file: (file.path.count("/"), file.path.lower() != "readme.md")).path
    ]
    folder = bank.workspace.bank
    ignored = ignored_among(bank.workspace.home, [folder / file.path for file in files])
    for file in others:
        is_link = file.content.path != folder / file.path
        # The list would show a private file's name and title to all who get the shared one.
        is_shared_otherwise = (folder / file.path in ignored) != (folder / staying[0] in ignored)
        if is_link or is_shared_otherwise:
            staying.append(file.path)
    return list(dict.fromkeys(staying))


def _list_line(file: ClassifiedFile, archive: str) -> DigestLine:
    titles = (block for block in file.units.title_blocks if block.kind is Kind.SECTION)
    title = shorten(plain("".join(own_words(file.history.tree, block) for block in titles)), _TITLE_WIDTH)
    named = f"- `{' '.join(file.path.split())}` ({archive})"
    return DigestLine(f"{named}: {title.replace('`', '')}" if title else named)


def list_lines(host: ClassifiedFile, listed: Mapping[ClassifiedFile, str]) -> list[DigestLine]:
    """A line for each file that goes, by the name of its archive, and then those of the host's old list.

    - `notes/auth.md` (9f3a61c2): Signing in
    """
    old = _existing_list(host.history)
    old_lines = [line for line in old.body if line.text] if old else []
    return [*(_list_line(file, archive) for file, archive in listed.items()), *old_lines]


def file_list(
    host: ClassifiedFile, listed: Mapping[ClassifiedFile, str], room: int, count: Count
) -> Fold | None:
    """The host's list with these files added, with as many of its lines as fit the room."""
    old = _existing_list(host.history)
    archives = [*(old.files if old else ()), *listed.values()]
    if not archives:
        return None
    body = []
    for line in list_lines(host, listed):
        room -= count(f"{line.text}\n")
        if room >= 0:
            body.append(line)
    located = host.history.tree.located
    # Below a fence that is left open, it would be hidden as soon as someone closed the fence.
    place = 0 if host.is_wrapped else located.unclosed if located.closer else len(located.lines)
    lead = files_lead(len(archives), len(body))
    return Fold(StandsFor.FILES, place, [], lead, [DigestLine(""), *sorted(body)] if body else [], archives)
