"""`mb check --accept`: archive what the guard reports as lost, as if `mb close` had taken it out."""

import datetime
from collections.abc import Collection, Iterator

from memorybank.archive.contents import How, Piece
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.features.edit.revision import Replaced, Revision, own_end
from memorybank.features.guard.guard import lost_since
from memorybank.features.guard.held import Held, grouped, outermost
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.tree import Tree
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory
from memorybank.memory.replacements import Replacement, Replacements, Why

_WHY = Why(How.CLOSED, "Taken out by hand, and accepted")


def _forgotten_lines(tree: Tree, forgotten: Collection[str]) -> set[int]:
    lines: set[int] = set()
    for block in tree.blocks if forgotten else ():
        if tree.ids[block] in forgotten or tree.place_ids[block] in forgotten:
            lines.update(range(block.start, block.end))
    return lines


def _pieces(old: Unfolded, lost: Collection[str], memory: Memory, today: datetime.date) -> Iterator[Piece]:
    """The lost blocks of a commit's file, less anything in them that has been forgotten since."""
    tree = old.tree
    blocks = [block for block in tree.blocks if tree.ids[block] in lost]
    cuts = Replacements(Replacement(block.start, own_end(block), [], _WHY) for block in blocks)
    replaced = Replaced(tree, Tree("", file=tree.file), cuts)
    forgotten = _forgotten_lines(tree, memory.forgotten)
    for gone in replaced.gone():
        text = "".join(tree.lines[at] for at in range(gone.block.start, gone.end) if at not in forgotten)
        yield replaced.piece(gone, today.isoformat(), by="").with_text(text)


def accept(
    workspace: Workspace, repository: Repository, snapshot: Snapshot, today: datetime.date, *, dry_run: bool
) -> tuple[list[Held], str | None]:
    """What was archived, and for a dry run the diff. No file of the bank changes."""

    def plan() -> tuple[list[Change], list[Held]]:
        memory = Memory(Bank(workspace, dry_run=dry_run))
        lost = lost_since(memory, repository, snapshot)
        if not lost:
            return [], []
        revision = Revision(memory, today)
        with repository.bank_of(snapshot) as bank:
            then = Lookup(Memory(bank))
            for path, blocks in grouped(lost, lambda block: block.file).items():
                ids = {block.id for block in blocks}
                revision.retired[path] += _pieces(then.unfolded(path), ids, memory, today)
        return revision.changes(), outermost(lost)

    return write(workspace, plan, dry_run=dry_run, deed=Deed("check --accept"))
