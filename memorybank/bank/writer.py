"""The one writer. An operation plans a list of changes; this locks, applies them, or shows their diff."""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from memorybank.bank import journal
from memorybank.bank.files import Change, decode
from memorybank.bank.lock import locked
from memorybank.bank.replace_files import Stale, replace_files
from memorybank.bank.workspace import Workspace
from memorybank.errors import CONFLICT, MbError, from_os_error
from memorybank.markdown.lines import split_lines, with_line_end

Result = TypeVar("Result")

_ATTEMPTS = 30


def diff_of(workspace: Workspace, changes: Sequence[Change]) -> str:
    import difflib

    diff = []
    for path, *sides in ((change.path, change.before, change.after) for change in changes):
        name = workspace.name_of(path)
        old, new = (split_lines(with_line_end(decode(side or b"", name))) for side in sides)
        names = [
            "/dev/null" if side is None else f"{tag}/{name}" for tag, side in zip("ab", sides, strict=True)
        ]
        diff += [
            line.removesuffix("\n") + "\n" for line in difflib.unified_diff(old, new, names[0], names[1])
        ]
    return "".join(diff)


def _apply(workspace: Workspace, changes: Sequence[Change]) -> None:
    try:
        journal.begin(workspace, changes)
        replace_files(changes, workspace.local("previous"))
    except (OSError, Stale):
        journal.end(workspace)
        raise
    journal.end(workspace)


def write(
    workspace: Workspace, plan: Callable[[], tuple[Sequence[Change], Result]], *, dry_run: bool = False
) -> tuple[Result, str | None]:
    """Run `plan` under the lock and apply its changes in order, all or none.

    `plan` must read the files itself: it runs again if someone else edits one meanwhile. Returns its
    result, and the diff if this is a dry run, which touches nothing.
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
                    journal.complete(workspace)
                    changes, result = planned()
                    if changes:
                        _apply(workspace, changes)
                    return result, None
                except Stale:
                    time.sleep(0.005 * attempt)
    except OSError as error:
        failure = from_os_error(error)
        raise MbError(f"{failure.message} Nothing was written.", failure.hint) from error
    raise MbError("Another program keeps changing the files, so nothing was written.", "Try again.", CONFLICT)


def recover(workspace: Workspace) -> None:
    """Complete a write that a crash cut short. Where nothing can be written, the bank can still be read."""
    with contextlib.suppress(MbError):
        write(workspace, lambda: ([], None))
