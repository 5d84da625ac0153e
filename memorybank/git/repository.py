"""Ask git plain questions. Without git, or outside a repository, the answer is None or empty."""

import io
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.checkout import ask_git, ignored_among, run_git
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError


def require_git(root: Path) -> None:
    done = run_git(root, "rev-parse", "--git-dir")
    if done is None:
        raise MbError("This needs git, which is not on the PATH.", "Install git.")
    if done.returncode:
        raise MbError(
            f"{root} is not in a git repository that git will open.", "Run `git status` there to see why."
        )


def head(root: Path) -> str:
    """The current commit, or an empty string where there is none."""
    return (ask_git(root, "rev-parse", "--quiet", "--verify", "HEAD") or "").strip()


def count_commits(root: Path, *selection: str) -> int:
    return int(ask_git(root, "rev-list", "--count", "--no-merges", *selection, *own_paths(root)) or 0)


def own_paths(root: Path) -> tuple[str, ...]:
    """What ends a `git log` command: in a repository of several projects, only this one's commits count."""
    return ("--",) if os.path.lexists(root / ".git") else ("--", ".")


# Ask git which files it ignores.


def ignored_files(workspace: Workspace, paths: Collection[str]) -> set[str]:
    """Those of these paths in the bank that git ignores."""
    ignored = ignored_among(workspace.home, [workspace.bank / path for path in paths])
    return {path for path in paths if workspace.bank / path in ignored}


def is_more_private(workspace: Workspace, path: str, *, than: str) -> bool:
    """Whether git ignores the one file of the bank, and tracks the other."""
    return path != than and ignored_files(workspace, [path, than]) == {path}


# The tags that mark a spec's phases as complete: mb's own, and MoAI's.

_SUFFIX = "-complete"


def tag_name(spec: str, phase: str) -> str:
    return f"mb/{spec}/{phase}{_SUFFIX}"


def completed_phases(workspace: Workspace, spec: str) -> list[str]:
    """In the order in which they were tagged."""
    listing = ("for-each-ref", "--sort=creatordate", "--format=%(refname:strip=3)")
    phases: dict[str, str] = {}
    for name in (ask_git(workspace.root, *listing, "refs/tags/mb", "refs/tags/moai") or "").split():
        tagged, _, phase = name.rpartition("/")
        if tagged.casefold() == spec.strip().casefold() and phase.endswith(_SUFFIX):
            phases.setdefault(phase.casefold(), phase.removesuffix(_SUFFIX))
    return list(phases.values())


# Read git's listings of files, and the files themselves.


class GitFile(NamedTuple):
    """One file of a commit or of the index."""

    mode: str
    id: str
    path: str

    @property
    def is_plain_file(self) -> bool:
        """As against a link or a submodule."""
        return self.mode.startswith("100")


def rows_of(listing: str | None) -> list[GitFile]:
    """Reads `MODE blob ID<tab>PATH` from `ls-tree -z`, and `MODE ID STAGE<tab>PATH` from `ls-files -z`."""
    rows = []
    for line in (listing or "").split("\0")[:-1]:
        fields, _, path = line.partition("\t")
        mode, second, third = fields.split()
        rows.append(GitFile(mode, third if second in ("blob", "commit") else second, path))
    return rows


def read_objects(folder: Path, names: Sequence[str], *options: str) -> dict[str, bytes]:
    """The bytes of those objects that git has, in one call. `options` are git's own."""
    names = [name for name in names if "\n" not in name]
    request = "".join(f"{name}\n" for name in names).encode("utf-8", "surrogateescape")
    done = run_git(folder, *options, "cat-file", "--batch", stdin=request) if names else None
    if not done or done.returncode:
        return {}
    answers = io.BytesIO(done.stdout)
    found = {}
    for name in names:
        # Either `ID blob SIZE`, then the bytes and a line end; or `NAME missing`.
        size = answers.readline().split()[-1]
        if size.isdigit():
            found[name] = answers.read(int(size))
            answers.readline()
    return found
