"""Changes to several blocks as one write: the new files, and an archive of what each has lost."""

import datetime
import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from memorybank.archive.contents import UNDATED, Archive, How, Piece, Retirement
from memorybank.archive.folding import (
    Sharing,
)
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change, refuse_large_file
from memorybank.errors import Finding, MbError
from memorybank.features.compress.rebuild import Alteration, live_file, returning_files
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import markers_in
from memorybank.markdown.ids import Identity, identities, scope_of
from memorybank.markdown.lines import is_prompt
from memorybank.markdown.notes import Suffixes
from memorybank.markdown.tree import Tree
from memorybank.memory.health import credentials_left
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, Record, text_of
from memorybank.memory.replacements import Replacement, Replacements, Why
from memorybank.words.likeness import REWORDED, likeness, word_set
from memorybank.words.secrets import redact, secret_values

# The blocks that a change takes out of a file, as originals for the archive.
#
# An entry's id comes from all of its text, so an entry that changes anywhere goes whole. Of undated text,
# only the blocks go that are no longer there word for word.

_MOST_COMPARED = 100


class Gone(NamedTuple):
    block: Block
    end: int
    cause: Replacement


def own_end(block: Block) -> int:
    """Where the text ends that is archived with the block. An entry's body is its own."""
    return block.entry.lead_end if block.entry else block.own_end


def _wording(tree: Tree, block: Block) -> str:
    return " ".join("".join(tree.lines[block.start : own_end(block)]).split())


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
            cause = self._replacements.touching(block.start, own_end(block))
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
                done = block.end if went_whole and not block.entry else own_end(block)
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

    def piece(self, gone: Gone, on: str, by: str) -> Piece:
        block, (how, reason, successor_id) = gone.block, gone.cause.why
        if not successor_id and how is not How.UNDONE and (successor := self.successor(gone)):
            successor_id = successor.entry.id if successor.entry else self._new.ids[successor]
            how = How.EDITED if how is How.CLOSED else how  # as an entry is, when a block in it is closed
        lines = self._old.lines[block.start : gone.end]
        id = block.entry.id if block.entry else self._old.ids[block]
        inside = self._old.blocks_in(block.start, gone.end)
        ids = " ".join(self._old.ids[each] for each in inside)
        retirement = Retirement(on, reason, successor_id, by, how, id, ids=ids)
        piece = Piece("", "", apart=True, retired=retirement).with_text("".join(lines))
        if entry := block.entry:
            return piece._replace(
                form=entry.form, date=entry.date, section=entry.section, aliases=entry.aliases
            )
        twins = {
            each.start - block.start: self._twin_orders[each] for each in inside if each in self._twin_orders
        }
        return piece._replace(form=UNDATED, scope=tuple(scope_of(block, self._old.lines)), twins=twins)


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
        """A distilled file's marker stays, since only that leads to its old text."""
        narrowed = replacement.narrowed(unfolded.lines)
        lines = range(narrowed.start, narrowed.end)
        if (marker := next((at for at in lines if markers_in(unfolded.lines[at])), None)) is not None:
            is_first = not any(map(str.strip, unfolded.lines[narrowed.start : marker]))
            self.replace(unfolded, narrowed._replace(end=marker, lines=() if is_first else narrowed.lines))
            self.replace(
                unfolded, narrowed._replace(start=marker + 1, lines=narrowed.lines if is_first else ())
            )
        elif narrowed.lines or narrowed.start < narrowed.end:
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

    def _revise(self, path: str, unlisted: Collection[str]) -> Iterator[Change]:
        """`unlisted` are the archives of the files that come back."""
        unfolded, replacements = self.unfolded(path), Replacements(self._replacements[path])
        text = "".join(replacements.applied_to(unfolded.lines))
        tree = Tree(text, self.memory.bank.workspace.config.conventions, file=path)
        replaced = Replaced(unfolded.tree, tree, replacements)
        self.retired[path] += [replaced.piece(gone, self._on, self._by) for gone in replaced.gone()]
        if path in self._given_files:
            after = self._given_files[path]
        else:
            _refuse_open_block(path, unfolded.tree, tree)
            after, archives = live_file(
                self.memory, unfolded, Alteration(replacements, tree, unlisted=unlisted)
            )
            yield from archives
        refuse_large_file(path, after.content.data)
        self.revised[path] = Revised(replacements, tree, after)

    def _superseded_plans(self, piece: Piece) -> str:
        """The earlier plans that must not become the latest when this one leaves."""
        plans = [record for record in self.memory.records if record.entry.is_plan]
        own = next((r.entry for r in plans if piece.retired and r.entry.id == piece.retired.id), None)
        if not own:
            return ""
        leaving = {p.retired.id for pieces in self.retired.values() for p in pieces if p.retired}
        series = (r for r in plans if (r.entry.by, r.entry.spec) == (own.by, own.spec))
        return " ".join(r.entry.id for r in series if r.closed and r.entry.id not in leaving)

    def _as_stored(self, piece: Piece, next_copy: Mapping[str, int]) -> Piece:
        assert piece.retired
        retirement = piece.retired._replace(superseded=self._superseded_plans(piece))
        masked = piece.with_text(redact(piece.text, by_line=True))
        copy = next_copy.get(retirement.id, 1)
        return masked._replace(retired=retirement, copy=copy, scope=list(map(redact, piece.scope)))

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
        memory = self.memory
        next_copy = {each.entry.id: each.copy + 1 for each in memory.archives.retired}
        pieces = [self._as_stored(piece, next_copy) for piece in self.retired[path]]
        line_end = self.unfolded(path).expansion.line_end if path in self.revised else "\n"
        return memory.archives.add(Archive(memory.bank.workspace.bank_name, path, line_end, pieces, []))[1]

    def _lifted_tombstones(self) -> Iterator[Change]:
        for path, revised in self.revised.items() if self.memory.forgotten else ():
            written = set(revised.tree.ids.values()).difference(self.unfolded(path).tree.ids.values())
            yield from self.memory.archives.remembering(written)

    def changes(self) -> list[Change]:
        """Archives come first: whenever a crash comes, no text is in neither place."""
        unlisted, self.warnings = returning_files(self.memory, self._replacements.keys() - self._given_files)
        for name in unlisted:
            self._replacements.setdefault(self.memory.listings[name].host, [])
        archives = [(path, change) for path in self._replacements for change in self._revise(path, unlisted)]
        archives += [(path, self._archive(path)) for path, pieces in self.retired.items() if pieces]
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
