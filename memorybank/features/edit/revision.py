"""Changes to several blocks as one write: the new files, and an archive of what each has lost."""

import datetime
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.archive.contents import Archive, Piece, Retirement
from memorybank.archive.expansion import expand_whole_file
from memorybank.archive.folding import Sharing
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change, refuse_large_file
from memorybank.errors import Finding, MbError
from memorybank.features.edit.live_text import live_file
from memorybank.features.edit.replaced import Replaced
from memorybank.features.edit.replacements import Replacement, Replacements, Why
from memorybank.markdown.notes import Suffixes
from memorybank.markdown.tree import Tree
from memorybank.memory.health import credentials_left
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, Record, text_of
from memorybank.words.secrets import redact, secret_values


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
            after, archives = live_file(self.memory, unfolded, replacements, tree)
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
        """Its number covers every copy that there is now. See `archive/retired.py`."""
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
