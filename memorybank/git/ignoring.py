"""Ask git which files it ignores."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from memorybank.bank.workspace import Workspace
from memorybank.git.run import run_git


def ignored_among(root: Path, paths: Iterable[Path]) -> set[Path]:
    """The paths, which need not exist, that git would leave out of a commit. Without git there are none."""
    inside = (path for path in paths if path.is_relative_to(root))
    request = b"".join(os.fsencode(path) + b"\0" for path in inside)
    done = run_git(root, "check-ignore", "--stdin", "-z", stdin=request)
    return {Path(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name} if done else set()


def ignored_files(workspace: Workspace, paths: Collection[str]) -> set[str]:
    """Those of these paths in the bank that git ignores."""
    ignored = ignored_among(workspace.root, [workspace.bank / path for path in paths])
    return {path for path in paths if workspace.bank / path in ignored}


def is_more_private(workspace: Workspace, path: str, *, than: str) -> bool:
    """Whether git ignores the one file of the bank, and tracks the other."""
    return path != than and ignored_files(workspace, [path, than]) == {path}
