"""`mb connect git`: install the merge driver and the pre-commit guard, or take them out."""

import os
import re
import shlex
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from memorybank.bank.files import Change, TextFile, Touched, confine, read_text
from memorybank.bank.workspace import Workspace, find_workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.git.revisions import Repository, need_repository
from memorybank.markdown.lines import ending, line_end, split_lines

# Git keeps only our side when a driver does nothing, and a crash exits 1 just as a conflict does. So the
# line goes by what mb says, and on anything else merges as git would.
_DRIVER = (
    'case "$(mb merge-driver -- %O %A %B %P)" in merged) ;; conflict) exit 1 ;; '
    "*) git merge-file -L ours -L base -L theirs %A %O %B || exit 1 ;; esac"
)
# Only a loss stops the commit: not a missing or broken mb, nor another program of that name.
_GUARD = (
    'case "$(mb --version 2>/dev/null)" in "mb "*) mb check --only loss --staged{bank} '
    "|| [ $? -ne 1 ] || exit 1 ;; esac # added by mb connect git"
)
_KEPT = "pre-commit.before-mb"
_NEW_HOOK = "#!/bin/sh\n# Made by mb connect git --hooks.\n"
_CHAIN = f'exec "$(dirname "$0")/{_KEPT}" "$@"\n'
_SHELL = re.compile(r"#!.*[/ ](?:ba|da|k|z)?sh\b")


@dataclass(frozen=True)
class GitConnection:
    files: list[Touched]
    notes: list[str]
    diff: str | None = None


def _without(text: str, line: str) -> str:
    return "".join(other for other in split_lines(text) if other.rstrip() != line)


def _with(text: str, line: str, at: int | None = None) -> str:
    """The text with the line at that index or last, unless it has it. `_without` gives the bytes back."""
    lines = split_lines(text)
    if _without(text, line) == text:
        last = len(lines) - bool(lines and not ending(lines[-1]))
        lines.insert(last if at is None else at, line + line_end(text))
    return "".join(lines)


def _attributes(workspace: Workspace, *, remove: bool) -> Change:
    file = read_text(workspace.inside(".gitattributes"), ".gitattributes")
    folder = re.sub(r"[\\*?\[]", r"\\\g<0>", workspace.bank_name)
    pattern = f"/{folder}/**/*.md"
    if re.search(r'[\s"]', pattern):
        pattern = '"' + re.sub(r'[\\"]', r"\\\g<0>", pattern).replace("\n", r"\n") + '"'
    text = (_without if remove else _with)(file.text, f"{pattern} merge=mb")
    if text == file.text:
        return Change(file.path, file.data, file.data)
    return file.changed_to(text) if text else Change(file.path, file.data, None)


def _git_path(repository: Repository, name: str) -> Path:
    return repository.top / (repository.ask("rev-parse", "--git-path", name) or "").removesuffix("\n")


def _config(repository: Repository, *, remove: bool) -> Change:
    """Git edits a copy, so that the real file goes through the one writer."""
    path = _git_path(repository, "config")
    before = path.read_bytes()
    settings = [("merge.mb.name", "Memory Bank, entry by entry"), ("merge.mb.driver", _DRIVER)]
    with tempfile.TemporaryDirectory(prefix="mb-") as folder:
        (copy := Path(folder, "config")).write_bytes(before)
        for edit in [("--remove-section", "merge.mb")] if remove else settings:
            if repository.ask("config", "--file", str(copy), *edit) is None and not remove:
                raise MbError(f"Git could not set {edit[0]}.", f"Look at the [merge] sections of {path}.")
        return Change(path, before, copy.read_bytes())


def _guard(repository: Repository) -> str:
    """The hook's line. It names the bank only where mb would not find it from the top."""
    bank = repository.workspace.bank
    found = "MB_BANK" not in os.environ and find_workspace(None, repository.top, create=True).bank == bank
    return _GUARD.format(bank="" if found else f" --bank={shlex.quote(repository.name(bank))}")


def _hook_file(repository: Repository, name: str) -> TextFile:
    folder = _git_path(repository, "hooks")
    path = Path(os.path.abspath(folder / name))
    git_dir = _git_path(repository, "config").parent.resolve()
    # Hooks kept in the working tree come with a clone, and so could a link that leads out of it.
    if path.is_relative_to(repository.top) and not path.is_relative_to(git_dir):
        path = confine(path, repository.top)
    return read_text(path)


def _add_hook(repository: Repository) -> list[Change]:
    hook, guard = _hook_file(repository, "pre-commit"), _guard(repository)
    if not hook.exists:
        return [hook.changed_to(_with(_NEW_HOOK, guard))._replace(executable=True)]
    if not os.access(hook.path, os.X_OK):
        raise MbError(
            f"{hook.path} is not executable, so git does not run it.", "Make it executable, or delete it."
        )
    if _SHELL.match(hook.text) and "\n" in hook.text:
        # In place, because hook managers go by their script's name.
        return [hook.changed_to(_with(hook.text, guard, 1 + hook.text.startswith(_NEW_HOOK)))]
    kept = _hook_file(repository, _KEPT)
    if kept.exists or (_git_path(repository, "hooks") / "pre-commit").is_symlink():
        raise MbError(
            f"{hook.path} is not a shell script, and cannot be moved to {_KEPT}.",
            "Make it run: mb check --only loss --staged",
        )
    return [
        Change(kept.path, None, hook.data, executable=True),
        Change(hook.path, hook.data, (_with(_NEW_HOOK, guard) + _CHAIN).encode()),
    ]


def _remove_hook(repository: Repository) -> list[Change]:
    try:
        hook = _hook_file(repository, "pre-commit")
    except MbError:
        return []  # one that cannot be read was never given the line
    rest = _without(hook.text, _guard(repository))
    if rest == hook.text:
        return []
    if rest == _NEW_HOOK + _CHAIN:
        kept = _hook_file(repository, _KEPT)
        return [Change(hook.path, hook.data, kept.data), Change(kept.path, kept.data, None)]
    return [Change(hook.path, hook.data, None) if rest == _NEW_HOOK else hook.changed_to(rest)]


def _notes(*, hooks: bool) -> list[str]:
    notes = ["Commit .gitattributes. Git does not clone settings, so run `mb connect git` in each clone."]
    if not hooks:
        notes.append("`mb connect git --hooks` also stops a commit that would lose entries.")
    if not shutil.which("mb"):
        notes.append("mb is not on the PATH. Until it is, git merges and commits as it does without it.")
    return notes


def connect_git(
    workspace: Workspace, *, hooks: bool = False, remove: bool = False, dry_run: bool = False
) -> GitConnection:
    """With `remove`, the hook goes too, whether or not `hooks` is set."""
    repository = need_repository(workspace)

    def plan() -> tuple[list[Change], GitConnection]:
        changes = [_attributes(workspace, remove=remove)]
        # Another bank of this repository may still use the driver.
        if not (remove and b" merge=mb" in (changes[0].after or b"")):
            changes.append(_config(repository, remove=remove))
        changes += _remove_hook(repository) if remove else _add_hook(repository) if hooks else []
        files = [Touched(workspace.name_of(change.path), change.outcome) for change in changes]
        return changes, GitConnection(files, [] if remove else _notes(hooks=hooks))

    connection, diff = write(workspace, plan, dry_run=dry_run)
    return replace(connection, diff=diff)
