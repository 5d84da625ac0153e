"""The one writer. An operation plans a list of changes; this locks, applies them, or shows their diff."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from memorybank.bank import journal
from memorybank.bank.files import Change, decode
from memorybank.bank.lock import locked
from memorybank.bank.replace_files import InUse, Stale, replace_files
from memorybank.bank.undo_history import Deed, keep_record, prepare_record
from memorybank.bank.workspace import Workspace
from memorybank.errors import CONFLICT, MbError, from_os_error
from memorybank.markdown.lines import split_lines, with_line_end
from memorybank.words.secrets import redact

Result = TypeVar("Result")

_ATTEMPTS = 30


def diff_of(workspace: Workspace, changes: Sequence[Change]) -> str:
    """The changes as a unified diff, with no credential."""
    import difflib

    diff = []
    for change in changes:
        name = workspace.name_of(change.path)
        old = split_lines(redact(with_line_end(decode(change.before or b"", name))))
        new = split_lines(redact(with_line_end(decode(change.after or b"", name))))
        old_name = "/dev/null" if change.before is None else f"a/{name}"
        new_name = "/dev/null" if change.after is None else f"b/{name}"
        for line in difflib.unified_diff(old, new, old_name, new_name):
            diff.append(line.removesuffix("\n") + "\n")
    return "".join(diff)


def _apply(workspace: Workspace, changes: Sequence[Change], deed: Deed | None) -> None:
    try:
        prepare_record(workspace, deed, changes)
        journal.begin(workspace, changes)
        replace_files(changes, workspace.local("previous"))
    except (OSError, Stale):
        journal.end(workspace)
        raise
    _finish(workspace)


def _finish(workspace: Workspace) -> None:
    """If the history cannot be written now, the journal stays and the next command tries again."""
    with contextlib.suppress(OSError):
        keep_record(workspace)
        journal.end(workspace)


def write(
    workspace: Workspace,
    plan: Callable[[], tuple[Sequence[Change], Result]],
    *,
    dry_run: bool = False,
    deed: Deed | None = None,
) -> tuple[Result, str | None]:
    """Run `plan` under the lock and apply its changes in order, all or none.

    `plan` must read the files itself: it runs again if someone else edits one meanwhile. Returns its
    result, and the diff if this is a dry run, which touches nothing. A `deed` can be undone.
    """

    def planned() -> tuple[list[Change], Result]:
        changes, result = plan()
        real = [change._replace(path=change.path.resolve()) for change in changes]
        return [change for change in real if change.before != change.after], result

    try:
        if dry_run:
            changes, result = planned()
            return result, diff_of(workspace, changes)
        with locked(workspace):
            for attempt in range(_ATTEMPTS):
                try:
                    if journal.complete(workspace):
                        _finish(workspace)
                    changes, result = planned()
                    if changes:
                        _apply(workspace, changes, deed)
                    return result, None
                except Stale as stale:
                    obstacle = f"has {stale} open" if isinstance(stale, InUse) else "keeps changing the files"
                    time.sleep(0.005 * attempt)
    except OSError as error:
        failure = from_os_error(error)
        raise MbError(f"{failure.message} Nothing was written.", failure.hint) from error
    raise MbError(f"Another program {obstacle}, so nothing was written.", "Try again.", CONFLICT)


def recover(workspace: Workspace) -> None:
    """Complete a write that a crash cut short. Where nothing can be written, the bank can still be read."""
    with contextlib.suppress(MbError):
        write(workspace, lambda: ([], None))
