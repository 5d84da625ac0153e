"""Fetch from git's history the archives that the bank needs and lacks, as after a cherry-pick."""

from collections import deque
from pathlib import PurePosixPath

from memorybank.archive.contents import Archive, Slot
from memorybank.archive.format import parse_archive
from memorybank.bank.files import Change, decode
from memorybank.errors import MbError
from memorybank.features.guard.guard import lost_since
from memorybank.git.revisions import Repository, Snapshot
from memorybank.markdown.digests import split_address
from memorybank.memory.memory import Memory


def _needed_by(archive: Archive) -> set[str]:
    """The archives that its digests refer to."""
    names: set[str] = set()
    for part in filter(None, archive.parts):
        names.update(slot.ref.archive for slot in part.slots if isinstance(slot, Slot))
        names.update(part.files)
        names.update(split_address(earlier)[0] for earlier in part.after)
    return names


def missing_archives(memory: Memory, repository: Repository, snapshot: Snapshot) -> dict[str, Change]:
    """By name, each archive that a digest needs, and if anything is lost, each that the snapshot had."""
    folder = repository.name(repository.workspace.root / ".mb/archive")
    wanted = deque(fault.digest.archive for fault in memory.faults)
    if lost_since(memory, repository, snapshot):
        wanted += [PurePosixPath(name).stem for name in snapshot if name.startswith(f"{folder}/")]
    seen, missing = set(), {}
    while wanted:
        name = wanted.popleft()
        if name in seen:
            continue
        seen.add(name)
        try:
            file = memory.archives.file(name)
            data = file.data or repository.last_version(f"{folder}/{name}.md")
            if not data:
                continue
            wanted += sorted(_needed_by(parse_archive(name, decode(data, name))))
        except MbError:
            continue  # the check that follows names an archive that cannot be read
        if not file.exists:
            missing[name] = Change(file.path, None, data)
    return missing
