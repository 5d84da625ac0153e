"""`mb connect git`: install the merge driver and the pre-commit guard, or take them out."""

import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from memorybank.bank.files import Change, Touched, read_text
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.git_hook import add_guard, remove_guard
from memorybank.features.connect.single_lines import with_line, without_line
from memorybank.git.hook_places import HookPlace, hook_places
from memorybank.git.repository import ask_git
from memorybank.git.revisions import Repository, find_submodule, need_repository

# Git keeps only our side when a driver does nothing, and a crash exits 1 just as a conflict does. So the
# line goes by what mb says, and on anything else merges as git would.
_DRIVER = (
    'case "$(mb merge-driver -- %O %A %B %P)" in merged) ;; conflict) exit 1 ;; '
    "*) git merge-file -L ours -L base -L theirs %A %O %B || exit 1 ;; esac"
)
_SETTINGS = {"merge.mb.name": "Memory Bank, entry by entry", "merge.mb.driver": _DRIVER}


@dataclass(frozen=True)
class GitConnection:
    files: list[Touched]
    notes: list[str]
    diff: str | None = None


def _pattern(folder: str) -> str:
    """The folder's Markdown files, as `.gitattributes` names them: escaped, and perhaps quoted."""
    without_wildcards = re.sub(r"[\\*?\[]", r"\\\g<0>", folder)
    pattern = f"/{without_wildcards}/**/*.md"
    if not re.search(r'[\s"]', pattern):
        return pattern
    escaped = re.sub(r'[\\"]', r"\\\g<0>", pattern).replace("\n", r"\n")
    return f'"{escaped}"'


def _attributes(workspace: Workspace, *, remove: bool) -> Change:
    file = read_text(workspace.inside(".gitattributes"), ".gitattributes")
    line = f"{_pattern(workspace.bank_name)} merge=mb"
    text = without_line(file.text, line) if remove else with_line(file.text, line)
    if text == file.text:
        return Change(file.path, file.data, file.data)
    was_there_empty = not text and ask_git(workspace.root, "cat-file", "-s", "HEAD:./.gitattributes") == "0\n"
    return file.changed_to(text) if text or was_there_empty else Change(file.path, file.data, None)


def _config(repository: Repository, *, remove: bool) -> Change:
    """Git edits a copy, so that the real file goes through the one writer."""
    path = repository.git_path("config")
    before = path.read_bytes()
    with tempfile.TemporaryDirectory(prefix="mb-") as folder:
        copy = Path(folder, "config")
        copy.write_bytes(before)
        if remove:
            repository.ask("config", "--file", str(copy), "--remove-section", "merge.mb")
        else:
            for name, value in _SETTINGS.items():
                if repository.ask("config", "--file", str(copy), name, value) is None:
                    raise MbError(f"Git could not set {name}.", f"Look at the [merge] sections of {path}.")
        return Change(path, before, copy.read_bytes())


def _notes(repository: Repository, places: list[HookPlace]) -> list[str]:
    notes = ["Commit .gitattributes. Git does not clone settings, so run `mb connect git` in each clone."]
    notes += [place.note for place in places if place.note]
    if not places:
        notes.append("`mb connect git --hooks` also stops a commit that would lose text.")
    if submodule := find_submodule(repository.top, repository.workspace.bank):
        notes.append(
            f"{submodule.name} is a repository of its own, whose merges and commits stay as they were. "
            "A loss in it is seen by `mb check`, and when this repository commits its new state."
        )
    if not shutil.which("mb"):
        notes.append("mb is not on the PATH. Until it is, git merges and commits as it does without it.")
    return notes


def connect_git(
    workspace: Workspace, *, hooks: bool = False, remove: bool = False, dry_run: bool = False
) -> GitConnection:
    """With `remove`, the hook goes too, whether or not `hooks` is set."""
    repository = need_repository(workspace)
    places = hook_places(repository) if hooks and not remove else []

    def plan() -> tuple[list[Change], GitConnection]:
        attributes = _attributes(workspace, remove=remove)
        changes = [attributes]
        another_bank_needs_driver = remove and b" merge=mb" in (attributes.after or b"")
        if not another_bank_needs_driver:
            changes.append(_config(repository, remove=remove))
        if remove:
            changes += remove_guard(repository)
        for place in places:
            changes += add_guard(repository, place)
        files = [Touched(workspace.name_of(change.path), change.outcome) for change in changes]
        return changes, GitConnection(files, [] if remove else _notes(repository, places))

    connection, diff = write(workspace, plan, dry_run=dry_run)
    return replace(connection, diff=diff)
