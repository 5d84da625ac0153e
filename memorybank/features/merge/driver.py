"""`mb merge-driver`: what git runs to merge one of the bank's files."""

from pathlib import Path

from memorybank.bank.files import read_text
from memorybank.bank.journal import staged_path, write_durably
from memorybank.bank.workspace import find_workspace
from memorybank.errors import MbError
from memorybank.features.merge.merge import merge
from memorybank.features.merge.versions import Versions
from memorybank.markdown.outline import USUAL, Conventions


def _conventions(path: Path, bank: str | None) -> Conventions:
    """Those of the bank that the file is in. Its folder may be one that the merge has yet to make."""
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    named_bank = Path(bank).absolute() if bank else None
    try:
        return find_workspace(named_bank, nearest_folder, create=True).config.conventions
    except MbError:
        return USUAL  # the config may itself be in the middle of a merge


def merge_files(base: Path, ours: Path, theirs: Path, path: Path, bank: str | None = None) -> int:
    """Merge into `ours`, and say how many conflicts are marked in it. `path` is the file's real name."""
    files = Versions(base, ours, theirs).map(read_text)
    for file in files:
        if not file.exists:
            raise MbError(f"{file.path} does not exist.", "Git runs this command: see `mb connect git`.")
    conventions = _conventions(path.absolute(), bank)
    merged = merge(files.base.text, files.ours.text, files.theirs.text, conventions)
    # If one side has changed the file's encoding, the result has that one.
    encoded = files.map(lambda file: file.changed_to(merged.text).after).changed
    # The files are git's own temporary ones, so they need no lock or journal: only all or nothing.
    write_durably(staged_path(ours), encoded or b"")
    staged_path(ours).replace(ours)
    return merged.conflicts
