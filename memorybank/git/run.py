"""Run git. Without it, or outside a repository, every question is answered with None."""

import os
import subprocess
from pathlib import Path

from memorybank.errors import MbError

# A clone may hold a folder that looks like a bare repository, whose config could name commands.
_SAFELY = ("-c", "safe.bareRepository=explicit", "-c", "core.quotePath=false")


def run_git(folder: Path, *args: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes] | None:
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
