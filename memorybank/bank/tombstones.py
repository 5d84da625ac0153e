"""`.mb/forgotten/`: a file for each id that `mb forget` has deleted.

Banks with one root share the folder, so a tombstone names the banks that it spares, one to a line.
"""

from collections.abc import Collection
from pathlib import Path

from memorybank.bank.files import Change, read_bytes, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError

_FOLDER = "forgotten"


def _path(workspace: Workspace, id: str) -> Path:
    return workspace.state(f"{_FOLDER}/{id}")


def _spared_by(workspace: Workspace, id: str) -> set[str]:
    """A tombstone that cannot be read spares none."""
    try:
        return set(read_text(_path(workspace, id)).text.splitlines())
    except MbError:
        return set()


def _sparing(workspace: Workspace, id: str, banks: Collection[str]) -> Change:
    path = _path(workspace, id)
    return Change(path, read_bytes(path), "".join(f"{bank}\n" for bank in sorted(banks)).encode())


def forgotten_ids(workspace: Workspace) -> frozenset[str]:
    """The ids that this bank has forgotten."""
    ids = workspace.listing(_FOLDER)
    return frozenset(id for id in ids if workspace.bank_name not in _spared_by(workspace, id))


def lay_tombstone(workspace: Workspace, id: str, other_banks: Collection[str]) -> Change:
    """Forget the id in this bank. Another bank that has forgotten it already does not remember it."""
    if _path(workspace, id).exists():
        return _sparing(workspace, id, _spared_by(workspace, id) - {workspace.bank_name})
    return _sparing(workspace, id, other_banks)


def lift_tombstone(workspace: Workspace, id: str, other_banks: Collection[str]) -> Change:
    """Remember the id in this bank. The tombstone stays for as long as it holds for another."""
    spared = _spared_by(workspace, id)
    if not spared.issuperset(other_banks):
        return _sparing(workspace, id, spared | {workspace.bank_name})
    path = _path(workspace, id)
    return Change(path, read_bytes(path), None)
