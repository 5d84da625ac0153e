"""The lock that mb's writers take. The operating system frees it when its holder dies."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator

from memorybank.bank.workspace import Workspace
from memorybank.errors import CONFLICT, MbError

_WAIT_SECONDS = 60.0

# Direct calls, because importing a locking library costs more than the rest of `mb status`.
if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except PermissionError:
            return False
        return True

else:
    import fcntl

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True


def _wait_seconds() -> float:
    try:
        return float(os.environ.get("MB_LOCK_TIMEOUT") or _WAIT_SECONDS)
    except ValueError:
        raise MbError(
            "MB_LOCK_TIMEOUT is not a number.", "Set it to a number of seconds, or unset it."
        ) from None


@contextlib.contextmanager
def locked(workspace: Workspace) -> Iterator[None]:
    deadline = time.monotonic() + _wait_seconds()
    while True:
        workspace.local("")
        path = workspace.state("local/lock")
        with path.open("ab") as file:
            # If `.mb/local/` was deleted meanwhile, this is a lock on a file that nobody else sees.
            if (
                _try_lock(file.fileno())
                and path.exists()
                and os.path.samestat(os.fstat(file.fileno()), path.stat())
            ):
                yield
                return
        if time.monotonic() >= deadline:
            raise MbError(
                "Another mb is writing to this bank, so nothing was written.", "Try again.", CONFLICT
            )
        time.sleep(0.02)
