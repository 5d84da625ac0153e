"""What a conversation found at its start, was given and was reminded of. Kept in `.mb/local/sessions/`."""

import contextlib
import json
import re
import time
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.cache import content_key
from memorybank.bank.journal import write_durably
from memorybank.bank.workspace import Workspace

_KEPT_SECONDS = 30 * 24 * 3600


class Baseline(NamedTuple):
    """The project as a conversation found it, or as it was when the bank was last written."""

    commit: str
    """Empty before the first commit."""
    code_state: str
    """A hash of how the code differed from that commit."""
    bank_key: str


class Conversation:
    """One conversation of an agent, by the id that its host gives it."""

    def __init__(self, workspace: Workspace, id: str) -> None:
        self._path = workspace.local("sessions") / content_key(workspace.bank_name, id)
        self._given_path = self._path.with_suffix(".given")

    def baseline(self) -> Baseline | None:
        """None if there is none on record, or what is there is damaged."""
        with contextlib.suppress(OSError, RecursionError, TypeError, ValueError):
            baseline = Baseline(*json.loads(_read(self._path)))
            # It is passed to git, and the folder can come with a clone.
            return baseline if re.fullmatch("[0-9a-f]*", baseline.commit) else None
        return None

    def set_baseline(self, baseline: Baseline) -> None:
        """Count the conversation's work from here on."""
        _delete_old_files(self._path.parent)
        write_durably(self._path, json.dumps(baseline).encode())

    def was_last_given(self, memory_key: str) -> bool:
        """Whether this is the memory that the start hook last handed over."""
        return _read(self._given_path) == memory_key.encode()

    def note_given(self, memory_key: str) -> None:
        """Remember which memory the start hook is handing over."""
        write_durably(self._given_path, memory_key.encode())

    def claim_reminder(self, bank_key: str) -> bool:
        """True only once for this state of the bank, even for two hooks that run at the same moment."""
        return _claim(self._path.with_suffix(f".{bank_key}"))

    def _mark_of(self, subject: str) -> Path:
        return self._path.with_suffix(f".told-{content_key(subject)}")

    def was_told(self, subject: str) -> bool:
        """Whether it has had the notes on this file, or this one note."""
        return self._mark_of(subject).exists()

    def claim_telling(self, subject: str) -> bool:
        """True only once for each subject."""
        if not self.was_told(""):  # a host with no start hook must not pile up files either
            _delete_old_files(self._path.parent)
            _claim(self._mark_of(""))
        return _claim(self._mark_of(subject))


def _claim(mark: Path) -> bool:
    try:
        mark.touch(exist_ok=False)
    except OSError:
        return False
    return True


def _read(path: Path) -> bytes:
    """Nothing, unless it is a plain file."""
    return path.read_bytes() if path.is_file() and not path.is_symlink() else b""


def _delete_old_files(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if path.lstat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
