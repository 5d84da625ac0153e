"""The git checkout that a bank lies in: its top, its branch, what it ignores, and running git there.

Without git, or outside a repository, an answer is None or empty. The `git` folder reads the history.
"""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from memorybank.bank.files import read_text
from memorybank.errors import MbError

if TYPE_CHECKING:
    from subprocess import CompletedProcess
# A clone may hold a folder that looks like a bare repository, whose config could name commands.
_SAFELY = ("-c", "safe.bareRepository=explicit", "-c", "core.quotePath=false")


def run_git(folder: Path, *args: str, stdin: bytes = b"") -> "CompletedProcess[bytes] | None":
    import subprocess  # most hooks run no git

    try:
        return subprocess.run(
            ["git", *_SAFELY, *args],
            cwd=folder,
            input=stdin,
            capture_output=True,
            env={**os.environ, "GIT_OPTIONAL_LOCKS": "0"},
            check=False,
        )
    except OSError:
        return None


def ask_git(folder: Path, *args: str) -> str | None:
    """What the command prints, if it succeeds."""
    done = run_git(folder, *args)
    return done.stdout.decode("utf-8", "replace") if done and done.returncode == 0 else None


def ignored_among(root: Path, paths: Iterable[Path]) -> set[Path]:
    """The paths, which need not exist, that git would leave out of a commit. Without git there are none."""
    inside = (path for path in paths if path.is_relative_to(root))
    request = b"".join(os.fsencode(path) + b"\0" for path in inside)
    done = run_git(root, "check-ignore", "--stdin", "-z", stdin=request)
    return {Path(os.fsdecode(name)) for name in done.stdout.split(b"\0") if name} if done else set()


def upwards(start: Path) -> list[Path]:
    """This folder and those above it, as far as the git top level."""
    folders = [start, *start.parents]
    top = next((at for at, folder in enumerate(folders) if os.path.lexists(folder / ".git")), len(folders))
    return folders[: top + 1]


def top_of(root: Path) -> Path:
    """The git top level, or outside git the root itself."""
    top = upwards(root)[-1]
    return top if os.path.lexists(top / ".git") else root


def main_checkout(top: Path) -> Path | None:
    """That of a linked worktree. It must name this one in return, since anyone can write a `.git` file."""
    with contextlib.suppress(MbError, OSError, ValueError):
        if (top / ".git").is_file():
            record = (top / read_text(top / ".git").text.removeprefix("gitdir:").strip()).resolve()
            names_this = (record / read_text(record / "gitdir").text.strip()).resolve() == top / ".git"
            if names_this and record.parts[-3:-1] == (".git", "worktrees"):
                return record.parents[2]
    return None


def current_branch(root: Path) -> str:
    """The branch's name, or nothing. It is read and not asked of git, which would slow every write."""
    for folder in (root, *root.parents):
        git = folder / ".git"
        with contextlib.suppress(OSError, ValueError):
            if git.is_file():  # in a worktree or a submodule: `gitdir: PATH`
                git = folder / git.read_text(encoding="utf-8").removeprefix("gitdir:").strip()
            if (git / "HEAD").is_file():
                head = (git / "HEAD").read_text(encoding="utf-8").strip()
                return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else ""
    return ""
