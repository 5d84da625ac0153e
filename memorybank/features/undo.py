"""`mb undo`: take back the last write to the bank in this checkout, but no hand edit made since."""

import contextlib
import datetime
from dataclasses import dataclass, replace

from memorybank.archive.contents import How
from memorybank.archive.format import parse_archive
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.checkout import current_branch
from memorybank.bank.files import Change, TextFile, decode, read_bytes
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import PastWrite, last_write, write
from memorybank.errors import CONFLICT, Finding, MbError
from memorybank.features.edit.revision import Revision
from memorybank.features.merge.diff3 import Style, Versions, merge_lines
from memorybank.features.merge.merge import merge
from memorybank.markdown.lines import line_end
from memorybank.memory.leftovers import DISMISSED
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory
from memorybank.memory.replacements import Why, replacements_between


@dataclass(frozen=True)
class UndoReport:
    write: str
    """The command that is taken back."""
    by: str
    at: str
    files: list[str]
    closed: list[str]
    """The ids of what that write had added, and is now in the archive."""
    warnings: list[Finding]
    diff: str | None = None


def _named(past: PastWrite) -> str:
    return f"`{past.what}`{f' by {past.by}' if past.by else ''}"


def _taken_back(bank: Bank, file: BankFile, change: Change, past: PastWrite) -> BankFile:
    """The file without the change, but with all that was edited since."""
    if file.content.data in (change.after, change.before):
        text = decode(change.before or b"", file.path)
        return bank.edited(file, text)._replace(content=TextFile(change.path, change.before, text))
    if file.content.exists and change.after is not None:
        written, earlier = (decode(side or b"", file.path) for side in (change.after, change.before))
        merged = merge_lines(Versions(written, file.text, earlier), Style(line_end(file.text)))
        if merged.conflicts:
            merged = merge(written, file.text, earlier, bank.workspace.config.conventions)
        if not merged.conflicts:
            return bank.edited(file, merged.text)
    raise MbError(
        f"{file.path} has been edited since, in the lines that {_named(past)} changed. Nothing was undone.",
        "Use `mb edit` or `mb close` instead. `mb diff` shows what has changed.",
        CONFLICT,
    )


def _only_retires(change: Change) -> bool:
    """Whether the change made an archive of closed text. One that has digests stays, as after `restore`."""
    with contextlib.suppress(MbError):
        if change.before is None and change.path.parent.name == "archive":
            return not parse_archive(change.path.stem, decode(change.after or b"", "")).parts
    return False


def _after_undo(workspace: Workspace, files: dict[str, BankFile], dropped: list[Change]) -> Memory:
    """The memory as it will be."""
    bank = Bank(workspace, dry_run=True)
    bank.files |= files
    bank.files = {path: file for path, file in bank.files.items() if file.content.exists}
    return Memory(bank, without=[change.path.stem for change in dropped])


def _plan(bank: Bank, past: PastWrite, today: datetime.date) -> tuple[list[Change], UndoReport]:
    workspace = bank.workspace
    files = {}
    for change in past.changes:
        if change.path.is_relative_to(workspace.bank) and not change.path.is_relative_to(
            workspace.home / ".mb"
        ):
            file = bank.file_at(change.path.relative_to(workspace.bank).as_posix())
            files[file.path] = _taken_back(bank, file, change, past)
    dropped = [Change(each.path, read_bytes(each.path), None) for each in past.changes if _only_retires(each)]
    marks = [
        Change(each.path, read_bytes(each.path), each.before)
        for each in past.changes
        if each.path.parent in (workspace.home / ".mb/forgotten", workspace.home / ".mb" / DISMISSED)
    ]

    revision = Revision(Memory(bank), today)
    later = _after_undo(workspace, files, dropped)
    # Taking back a restore loses nothing: a distilled file's marker leads to the restored text again.
    distilled_now = revision.memory.distilled.replaced
    archived_again = {
        each.path for name, each in later.distilled.replaced.items() if name not in distilled_now
    }
    for path, file in files.items():
        revision.give(file)
        if path in archived_again:
            continue
        now = revision.unfolded(path)
        why = Why(How.UNDONE, f"`mb {past.what.split()[0]}` was taken back")
        for replacement in replacements_between(now.lines, Unfolded(later, file).lines, why):
            revision.replace(now, replacement)
    changes = [*revision.changes(), *dropped, *marks]
    closed = [retirement.id for _, retirement, _ in revision.retired_texts()]
    return changes, UndoReport(past.what, past.by, past.at, list(files), closed, revision.warnings)


def undo(workspace: Workspace, today: datetime.date, *, dry_run: bool = False) -> UndoReport:
    def plan() -> tuple[list[Change], UndoReport]:
        past = last_write(workspace)
        if not past:
            raise MbError(
                "There is nothing to undo.",
                "mb remembers the writes made in this checkout, since the last `mb forget`.",
            )
        if past.branch != (branch := current_branch(workspace.root)):
            raise MbError(
                f"The last write, {_named(past)}, was on {past.branch or 'no branch'}, "
                f"and this is {branch or 'none'}. Nothing was undone.",
                "Switch back, or use `mb edit` or `mb close`.",
                CONFLICT,
            )
        changes, report = _plan(Bank(workspace, dry_run=dry_run), past, today)
        return changes if dry_run else [*changes, past.record], report

    report, diff = write(workspace, plan, dry_run=dry_run)
    return replace(report, diff=diff)
