"""Changes to several blocks as one write: the new files, and an archive of what each has lost."""

import bisect
import datetime
import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, Archive, How, Piece, Retirement, StandsFor
from memorybank.archive.expansion import Expanded, Expansion, Placed, expand, expand_whole_file
from memorybank.archive.folding import (
    Cuts,
    DigestLine,
    Fold,
    Folded,
    Sharing,
    fold_of,
    store_folded,
    stretches_of,
    without_empty_groups,
)
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change, refuse_large_file
from memorybank.errors import Finding, MbError
from memorybank.features.forget.erase import WordJudge
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import MODEL_WRITTEN, history_lead
from memorybank.markdown.ids import Identity, identities, scope_of, scope_words
from memorybank.markdown.lines import fingerprint, heading_level, is_prompt, shared_start
from memorybank.markdown.notes import Suffixes
from memorybank.markdown.tree import Tree
from memorybank.memory.health import credentials_left
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, Record, text_of
from memorybank.words.likeness import REWORDED, likeness, word_set
from memorybank.words.secrets import redact, secret_values

# Lines to replace, and where all other lines then are.


class Why(NamedTuple):
    how: How
    reason: str = ""
    successor: str = ""
    """An id, where the successor is not the new text."""


class Replacement(NamedTuple):
    start: int
    end: int
    lines: Sequence[str]
    why: Why
    words: tuple[str, str] | None = None
    """The old and the new text, if just those were exchanged. A digest's line can then follow suit."""

    def narrowed(self, old_lines: Sequence[str]) -> "Replacement":
        """The same, without the lines at either end that stay as they are."""
        old = old_lines[self.start : self.end]
        head = shared_start(old, self.lines)
        tail = shared_start(old[head:][::-1], self.lines[head:][::-1])
        lines = self.lines[head : len(self.lines) - tail]
        return self._replace(start=self.start + head, end=self.end - tail, lines=lines)

    def touches(self, start: int, end: int) -> bool:
        """Whether it changes these lines, or adds any between them."""
        return self.start < end and start < self.end


def replacements_between(old: Sequence[str], new: Sequence[str], why: Why) -> Iterator[Replacement]:
    """What turns the old lines into the new ones."""
    import difflib

    start, end, lines, *_ = Replacement(0, len(old), new, why).narrowed(old)
    for tag, first, last, new_first, new_last in difflib.SequenceMatcher(
        a=old[start:end], b=lines
    ).get_opcodes():
        if tag != "equal":
            yield Replacement(start + first, start + last, lines[new_first:new_last], why)


class Replacements:
    """Those of one file. One that lies within another is dropped."""

    def __init__(self, replacements: Iterable[Replacement]) -> None:
        self.all: list[Replacement] = []
        for each in sorted(replacements, key=lambda each: (each.start, -each.end)):
            done = self.all[-1].end if self.all else -1
            if each.end > done:
                self.all.append(each._replace(start=max(each.start, done)))
        growths = (len(each.lines) - (each.end - each.start) for each in self.all)
        self._shifts = [0, *itertools.accumulate(growths)]

    def applied_to(self, lines: Sequence[str]) -> list[str]:
        result = list(lines)
        for each in reversed(self.all):
            result[each.start : each.end] = each.lines
        return result

    def touching(self, start: int, end: int) -> Replacement | None:
        """The first that changes any of these lines."""
        index = bisect.bisect_right(self.all, start, key=lambda each: each.end)
        return next((each for each in self.all[index : index + 1] if each.touches(start, end)), None)

    def moved(self, line: int) -> int:
        """A line's new number. One that was replaced has that of the first line in its place."""
        index = bisect.bisect_right(self.all, line, key=lambda each: each.end)
        if index < len(self.all):
            line = min(line, self.all[index].start)
        return line + self._shifts[index]

    def new_lines(self, replacement: Replacement) -> range:
        """The numbers that a replacement's own lines get."""
        index = bisect.bisect_left(self.all, replacement.start, key=lambda each: each.start)
        start = replacement.start + self._shifts[index]
        return range(start, start + len(replacement.lines))


# The blocks that a change takes out of a file, as originals for the archive.
#
# An entry's id comes from all of its text, so an entry that changes anywhere goes whole. Of undated text,
# only the blocks go that are no longer there word for word.

_MOST_COMPARED = 100
_COVERING = (How.CLOSED, How.EDITED, How.SWEPT)
"""These close the copies that other branches have archived, too."""


class Gone(NamedTuple):
    block: Block
    end: int
    cause: Replacement


def _own_end(block: Block) -> int:
    return block.entry.lead_end if block.entry else block.own_end


def _wording(tree: Tree, block: Block) -> str:
    return " ".join("".join(tree.lines[block.start : _own_end(block)]).split())


def _likeness(tree: Tree, block: Block) -> tuple[str, ...]:
    """All that an archive knows a block by."""
    scope = [] if block.entry else scope_of(block, tree.lines)
    return (*map(scope_words, scope), fingerprint(tree.lines[block.start : _own_end(block)]))


class Replaced:
    def __init__(self, old: Tree, new: Tree, replacements: Replacements) -> None:
        self._old, self._new, self._replacements = old, new, replacements

    def _written(self, replacement: Replacement) -> list[Block]:
        lines = self._replacements.new_lines(replacement)
        return self._new.blocks_in(lines.start, lines.stop)

    @functools.cached_property
    def _causes(self) -> dict[Block, Replacement]:
        """Each block whose own text is not there any more. One that has only moved is not among them."""
        written = (block for each in self._replacements.all for block in self._written(each))
        still_there = Counter(_wording(self._new, block) for block in written)
        causes = {}
        for block in self._old.blocks:
            cause = self._replacements.touching(block.start, _own_end(block))
            if not cause or (block.entry and cause.why.how is How.TICKED and cause.start > block.start):
                continue
            wording = _wording(self._old, block)
            if still_there[wording]:
                still_there[wording] -= 1
            elif not is_prompt(wording):
                causes[block] = cause
        return causes

    def gone(self) -> Iterator[Gone]:
        """A block that went with all that is in it is one original."""
        done = 0
        for block, cause in self._causes.items():
            if block.start >= done:
                went_whole = all(each in self._causes and not each.entry for each in block.descendants())
                done = block.end if went_whole and not block.entry else _own_end(block)
                is_bare_heading = block.kind is Kind.SECTION and not block.entry and done == block.own_end
                if not (is_bare_heading and cause.why.how is How.UNDONE):  # `update` had added its section
                    yield Gone(block, done, cause)

    def successor(self, gone: Gone) -> Block | None:
        """The block that stands in its place."""
        block, cause = gone.block, gone.cause
        if block.start < cause.start:  # its first line has stayed
            line = self._replacements.moved(block.start)
            return next(iter(self._new.blocks_in(line, line + 1)), None)
        written = self._written(cause)[:_MOST_COMPARED]
        words = (
            word_set(_wording(self._old, block)) if len(written) > 1 and block.start > cause.start else None
        )
        if words:
            scores = {each: likeness(words, word_set(_wording(self._new, each))) for each in written}
            written = [each for each in written if scores[each] >= max(REWORDED, *scores.values())] or written
        return written[0] if written else None

    @functools.cached_property
    def _twin_orders(self) -> dict[Block, int]:
        seen: Counter[Identity] = Counter()
        orders = {}
        for block, identity in identities(self._old.blocks, self._old.lines):
            seen[identity] += 1
            if seen[identity] > 1:
                orders[block] = seen[identity]
        return orders

    @functools.cached_property
    def _by_first_line(self) -> dict[str, list[Block]]:
        blocks = defaultdict(list)
        for block in self._new.blocks:
            blocks[self._new.lines[block.start].strip()].append(block)
        return blocks

    def _has_a_twin_left(self, block: Block) -> bool:
        """Then a copy in an archive may be that twin, and must not be closed with this one."""
        alike = self._by_first_line[self._old.lines[block.start].strip()]
        return any(_likeness(self._new, other) == _likeness(self._old, block) for other in alike)

    def piece(self, gone: Gone, on: str, by: str) -> Piece:
        block, (how, reason, successor_id) = gone.block, gone.cause.why
        if not successor_id and how is not How.UNDONE and (successor := self.successor(gone)):
            successor_id = successor.entry.id if successor.entry else self._new.ids[successor]
            how = How.EDITED if how is How.CLOSED else how  # as an entry is, when a block in it is closed
        lines = self._old.lines[block.start : gone.end]
        id = block.entry.id if block.entry else self._old.ids[block]
        key = fingerprint(lines) if how in _COVERING and not self._has_a_twin_left(block) else ""
        inside = self._old.blocks_in(block.start, gone.end)
        ids = " ".join(self._old.ids[each] for each in inside)
        retirement = Retirement(on, reason, successor_id, by, how, id, key, ids=ids)
        piece = Piece("", "", apart=True, retired=retirement).with_text("".join(lines))
        if entry := block.entry:
            return piece._replace(
                form=entry.form, date=entry.date, section=entry.section, aliases=entry.aliases
            )
        twins = {
            each.start - block.start: self._twin_orders[each] for each in inside if each in self._twin_orders
        }
        return piece._replace(form=UNDATED, scope=tuple(scope_of(block, self._old.lines)), twins=twins)


# Make the live file that expands to the changed text.
#
# Mostly it is enough to change the live lines. Where archived text changes, or would no longer find its
# place, the digests are written again, less the lines that came from what has changed.


def _in_live_lines(unfolded: Unfolded, replacement: Replacement) -> Replacement | None:
    """The same replacement by live line numbers, if all that it replaces is live and in one piece."""
    live = [unfolded.live_line.get(at, -1) for at in range(replacement.start, replacement.end)]
    if live:
        start = live[0]
    elif replacement.start == len(unfolded.lines):
        start = len(unfolded.live_lines)
    else:
        start = unfolded.live_line.get(replacement.start, -1)
    if start < 0 or live != list(range(start, start + len(live))):
        return None
    return replacement._replace(start=start, end=start + len(live))


def _by_live_lines(memory: Memory, unfolded: Unfolded, replacements: Replacements) -> BankFile | None:
    moved = [_in_live_lines(unfolded, each) for each in replacements.all]
    if None in moved:
        return None
    text = "".join(Replacements(filter(None, moved)).applied_to(unfolded.live_lines))
    after = memory.bank.edited(unfolded.file, text)
    expanded = expand(text, memory.bank.outline(after), memory.archives.lineage)
    return after if expanded.lines == replacements.applied_to(unfolded.lines) else None


class _Refolder:
    """Moves a file's folds to the changed text."""

    def __init__(self, unfolded: Unfolded, replacements: Replacements, tree: Tree) -> None:
        self._unfolded, self._replacements, self._tree = unfolded, replacements, tree

    def _is_replaced(self, line: int) -> bool:
        return bool(self._replacements.touching(line, line + 1))

    def _archived_lines(self, fold: Fold) -> set[int]:
        """New text stays in the archive if all that it replaces was there."""
        old = {at for stretch in fold.stretches for at in stretch}
        lines = {self._replacements.moved(at) for at in old if not self._is_replaced(at)}
        for each in self._replacements.all:
            replaced = range(each.start, each.end) or range(each.start - 1, each.end + 1)
            if old.issuperset(replaced):
                lines.update(self._replacements.new_lines(each))
        return lines

    def _change_to(self, source: int, *, whole: bool) -> Replacement | None:
        """What changes a block's own text, or with `whole` anything in it."""
        block = self._unfolded.block_at(source)
        end = (block.end if whole else block.own_end) if block else source + 1
        return self._replacements.touching(source, end)

    def _judge(self, fold: Fold) -> WordJudge:
        lines = [at for stretch in fold.stretches for at in stretch]
        erased = [self._unfolded.lines[at] for at in lines if self._is_replaced(at)]
        return WordJudge(erased, [self._unfolded.lines[at] for at in lines if not self._is_replaced(at)])

    def _body(self, fold: Fold, version: int, archived: set[int]) -> Iterator[DigestLine]:
        judge = self._judge(fold) if version == 1 else None
        is_by_model = any(MODEL_WRITTEN in line.text for line in fold.body)
        for text, sources in fold.body:
            changes = [change for at in sources if (change := self._change_to(at, whole=is_by_model))]
            if changes and (not judge or judge.tells_of_erased(text)):
                words = changes[0].words
                if not words or text.count(words[0]) != 1 or "\n" in words[1] or not words[1].strip():
                    continue
                text = text.replace(*words)
            moved = [at for at in map(self._replacements.moved, sources) if at in archived]
            yield DigestLine(text, tuple(dict.fromkeys(moved)))

    def _lead(self, fold: Fold, archived: set[int]) -> str:
        """A digest of entries counts them."""
        was = {at for stretch in fold.stretches for at in stretch}
        before = sum(entry.start in was for entry in self._unfolded.tree.outline.entries)
        entries = [entry for entry in self._tree.outline.entries if entry.start in archived]
        if fold.kind is not StandsFor.HISTORY or len(entries) in (0, before):
            return fold.lead
        return history_lead(heading_level(fold.lead), len(entries), [e.date for e in entries if e.date])

    def fold(self, expanded: Expanded) -> Fold | None:
        """None where the digest would stand for nothing."""
        fold = fold_of(expanded, self._unfolded.live_lines)
        archived = self._archived_lines(fold)
        if not fold.files and not any(self._tree.lines[at].strip() for at in archived):
            return None
        body = list(self._body(fold, expanded.record.version, archived))
        return fold._replace(
            line=self._replacements.moved(fold.line),
            stretches=stretches_of(archived),
            lead=self._lead(fold, archived),
            body=body if len(body) == len(fold.body) else without_empty_groups(body),
        )

    def placed(self) -> Iterator[Placed]:
        """The originals that are unchanged, which need not be stored again."""
        for start, end, original in self._unfolded.expansion.placed:
            if not self._replacements.touching(start, end):
                moved = self._replacements.moved(start)
                yield Placed(moved, moved + end - start, original)


def _refolded(
    memory: Memory, unfolded: Unfolded, replacements: Replacements, tree: Tree
) -> tuple[BankFile, list[Change]]:
    refolder, old = _Refolder(unfolded, replacements, tree), unfolded.expansion
    folds = [fold for expanded in old.digests if (fold := refolder.fold(expanded))]
    lines = replacements.applied_to(unfolded.lines)
    if not folds:
        return memory.bank.edited(unfolded.file, "".join(lines)), []
    expansion = Expansion(lines, old.line_end, list(refolder.placed()), old.digests)
    stored = store_folded(memory.bank, memory.archives, unfolded.file, Folded(expansion, tree, folds), Cuts())
    if not stored:
        raise MbError(
            f"The digests in {unfolded.file.path} would no longer restore, so nothing was written.",
            f"Run `mb restore {unfolded.file.path}` first.",
        )
    return stored.file, [stored.archive]


def _live_file(
    memory: Memory, unfolded: Unfolded, replacements: Replacements, tree: Tree
) -> tuple[BankFile, list[Change]]:
    """The file as it will be, and any archive that its digests need. `tree` is that of the changed text."""
    if not unfolded.expansion.digests:
        after = memory.bank.edited(unfolded.file, "".join(replacements.applied_to(unfolded.lines)))
        memory.bank.remember(after, tree.outline)
        return after, []
    if changed := _by_live_lines(memory, unfolded, replacements):
        return changed, []
    return _refolded(memory, unfolded, replacements, tree)


# Changes to several blocks as one write: the new files, and an archive of what each has lost.


class Revised(NamedTuple):
    """A file with its replacements made."""

    replacements: Replacements
    tree: Tree
    """As if it had never been compressed."""
    file: BankFile


class Revision:
    """Say what to `replace`, then ask once for the `changes`. After that the other fields are filled."""

    def __init__(self, memory: Memory, today: datetime.date, by: str | None = None) -> None:
        self.memory, self._on, self._by = memory, today.isoformat(), by or ""
        self.lookup = Lookup(memory)
        self._replacements: dict[str, list[Replacement]] = defaultdict(list)
        self._given_files: dict[str, BankFile] = {}
        self.retired: dict[str, list[Piece]] = defaultdict(list)
        """By file, what goes to the archive."""
        self.revised: dict[str, Revised] = {}
        self.warnings: list[Finding] = []

    def unfolded(self, path: str) -> Unfolded:
        unfolded = self.lookup.unfolded(path)
        if fault := unfolded.fault:
            raise MbError(f"{path} cannot be changed. {fault.message}", fault.hint)
        return unfolded

    def replace(self, unfolded: Unfolded, replacement: Replacement) -> None:
        narrowed = replacement.narrowed(unfolded.lines)
        if narrowed.lines or narrowed.start < narrowed.end:
            self._replacements[unfolded.file.path].append(narrowed)

    def give(self, file: BankFile) -> None:
        """Say what a live file is to be, where that need not be worked out from the replacements."""
        self._given_files[file.path] = file

    def retire(self, record: Record, why: Why) -> None:
        """Close a note that only a commit's message holds, and that no file can therefore lose."""
        entry = record.entry
        retirement = Retirement(self._on, why.reason, why.successor, self._by, why.how, entry.id)
        text = f"{record.text.rstrip()}{Suffixes(spec=entry.spec).render()}\n"
        piece = Piece("", "", form="bullet", date=entry.date, apart=True, retired=retirement)
        self.retired[record.file].append(piece.with_text(text))

    def _revise(self, path: str) -> Iterator[Change]:
        unfolded, replacements = self.unfolded(path), Replacements(self._replacements[path])
        text = "".join(replacements.applied_to(unfolded.lines))
        tree = Tree(text, self.memory.bank.workspace.config.conventions, file=path)
        replaced = Replaced(unfolded.tree, tree, replacements)
        self.retired[path] += [replaced.piece(gone, self._on, self._by) for gone in replaced.gone()]
        if path in self._given_files:
            after = self._given_files[path]
        elif unfolded.went_whole:
            after = unfolded.file
        else:
            _refuse_open_block(path, unfolded.tree, tree)
            after, archives = _live_file(self.memory, unfolded, replacements, tree)
            yield from archives
        refuse_large_file(path, after.content.data)
        self.revised[path] = Revised(replacements, tree, after)

    def _refuse_unless_read_without(self, path: str) -> None:
        """The archive of a whole file is never written again. It is only read without what is closed."""
        lineage = self.memory.archives.with_added().lineage
        left = expand_whole_file(self.memory.archived_files[path], lineage).text
        if left.split() != "".join(self.revised[path].tree.lines).split():
            raise MbError(
                f"{path} is archived whole, so it cannot be edited.", f"Run `mb restore {path}` first."
            )

    def _superseded_plans(self, piece: Piece) -> str:
        """The earlier plans that must not become the latest when this one leaves."""
        plans = [record for record in self.memory.records if record.entry.is_plan]
        own = next((r.entry for r in plans if piece.retired and r.entry.id == piece.retired.id), None)
        if not own:
            return ""
        leaving = {p.retired.id for pieces in self.retired.values() for p in pieces if p.retired}
        series = (r for r in plans if (r.entry.by, r.entry.spec) == (own.by, own.spec))
        return " ".join(r.entry.id for r in series if r.closed and r.entry.id not in leaving)

    def _as_stored(self, piece: Piece, highest_copy: int) -> Piece:
        assert piece.retired
        retirement = piece.retired._replace(superseded=self._superseded_plans(piece))
        masked = piece.with_text(redact(piece.text, by_line=True))
        return masked._replace(retired=retirement, copy=highest_copy, scope=list(map(redact, piece.scope)))

    def _without_credentials(self, archives: list[Change]) -> list[Change]:
        """With any older archives that change, since a credential that is taken out leaves them all."""
        taken_out: dict[str, str] = {}
        for path, revised in self.revised.items():
            old, new = self.unfolded(path).expansion.text, "".join(revised.tree.lines)
            values = {value for piece in self.retired[path] for value in secret_values(piece.text)}
            taken_out |= {value: path for value in values if new.count(value) < old.count(value)}
        if not taken_out:
            return archives
        archives = self.memory.archives.without_credentials(taken_out, archives)
        for value, path in taken_out.items():
            message = "The old text held what looks like a credential, which is masked in every archive."
            if self.memory.archives.mentions(value):
                message = (
                    "The old text held what looks like a credential, and .mb/archive/ has its words still."
                )
            fix = "revoke it: git history may still have it"
            self.warnings.append(Finding("masked-credential", path, 1, message, fix))
        files = self.memory.bank.files | {path: revised.file for path, revised in self.revised.items()}
        self.warnings += credentials_left(taken_out, {path: file.text for path, file in files.items()})
        self.warnings = list(dict.fromkeys(self.warnings))
        return archives

    def _archive(self, path: str) -> Change:
        """Its number covers every copy that there is now. See `archive/contents.py`."""
        memory = self.memory
        copies = [memory.piece(ref).copy for ref in memory.reachable]
        earlier = {each.entry.id: each.copy + 1 for each in memory.archives.retired}
        pieces = []
        for piece in self.retired[path]:
            highest_copy = max(1, *copies, earlier.get(piece.retired.id if piece.retired else "", 1))
            pieces.append(self._as_stored(piece, highest_copy))
        line_end = self.unfolded(path).expansion.line_end if path in self.revised else "\n"
        return memory.archives.add(Archive(memory.bank.workspace.bank_name, path, line_end, pieces, []))[1]

    def _lifted_tombstones(self) -> Iterator[Change]:
        for path, revised in self.revised.items() if self.memory.forgotten else ():
            written = set(revised.tree.ids.values()).difference(self.unfolded(path).tree.ids.values())
            yield from self.memory.archives.remembering(written)

    def changes(self) -> list[Change]:
        """Archives come first: whenever a crash comes, no text is in neither place."""
        archives = [(path, change) for path in self._replacements for change in self._revise(path)]
        archives += [(path, self._archive(path)) for path, pieces in self.retired.items() if pieces]
        for path in self.revised:
            if self.unfolded(path).went_whole and path not in self._given_files:
                self._refuse_unless_read_without(path)
        sharing = Sharing(self.memory.bank.workspace, {change.path: path for path, change in archives})
        after = {path: revised.file for path, revised in self.revised.items()} | self._given_files
        files = [
            Change(file.content.path, self.memory.bank.file_at(path).content.data, file.content.data)
            for path, file in after.items()
        ]
        stored = self._without_credentials([change for _, change in archives])
        return [*sharing.keeping_private(), *stored, *files, *dict.fromkeys(self._lifted_tombstones())]

    def retired_texts(self) -> Iterator[tuple[str, Retirement, str]]:
        """The file, the retirement and the text of each block that goes to the archive."""
        for path, pieces in self.retired.items():
            yield from ((path, piece.retired, redact(text_of(piece))) for piece in pieces if piece.retired)


def _refuse_open_block(path: str, old: Tree, new: Tree) -> None:
    if new.outline.closer and not old.outline.closer:
        raise MbError(
            f"That would leave a block open in {path}, and hide all that follows it.",
            f"End it with {new.outline.closer}.",
        )
