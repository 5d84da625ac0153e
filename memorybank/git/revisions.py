"""The bank as git has it, in a commit or in the index."""

import contextlib
import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import Cache
from memorybank.bank.checkout import ask_git
from memorybank.bank.files import confine, decode
from memorybank.bank.roles import role_named
from memorybank.bank.workspace import LOCATIONS, Workspace
from memorybank.errors import MbError
from memorybank.git.repository import GitFile, read_objects, require_git, rows_of

# Work out where the bank was before its folder was moved or renamed.


class EarlierPlace(NamedTuple):
    """Paths from the repository's top."""

    bank: str
    root: str


def _folder_before(path: PurePosixPath, ending: str) -> str | None:
    """`a/b/c.md`, if it ends in `b/c.md`, gives `a`."""
    parts = PurePosixPath(ending).parts
    return (
        PurePosixPath(*path.parts[: -len(parts)]).as_posix() if path.parts[-len(parts) :] == parts else None
    )


def _earlier_place(deleted: Sequence[str], workspace: Workspace, root: str) -> EarlierPlace | None:
    """The folder that most of the bank has come from. `deleted` are the Markdown files that are gone.

    A `README.md` that went from `docs/` as another came to the bank is no move. So a file counts only if
    its name gives it a role, or the folder is a usual place for a bank, or other files came along with it.
    """
    moved: Counter[str] = Counter()
    convincing = set()
    for path in map(PurePosixPath, deleted):
        for folder in path.parents[:-1]:
            name = folder.as_posix()
            is_usual_place = any(folder == PurePosixPath(root, location) for location in LOCATIONS)
            if is_usual_place or (workspace.bank / path.relative_to(folder)).is_file():
                moved[name] += 1
                if is_usual_place or role_named(path.name) or moved[name] > 1:
                    convincing.add(name)
    if not convincing:
        return None
    bank = max(sorted(convincing), key=moved.__getitem__)
    # If the whole project has moved within the repository, `.mb/` has moved with it.
    for ending in (workspace.bank_name, *sorted(LOCATIONS, key=len, reverse=True)):
        if earlier_root := _folder_before(PurePosixPath(bank), ending):
            return EarlierPlace(bank, earlier_root)
    return EarlierPlace(bank, root)


# A bank that has a repository of its own inside the project's, which records only one commit of it.

# In a hook, the environment names the project's repository. These name the one in the current folder.
_ITS_OWN = ("--git-dir=.git", "--work-tree=.")


class Submodule(NamedTuple):
    folder: Path
    name: str
    """Its path from the top of the project."""

    def commit_in(self, rows: Sequence[GitFile], *, or_later: bool) -> str | None:
        """The commit that these rows of the project point at.

        `or_later` allows its own last commit, while there is work in it that is in no commit yet, or if the
        project does not track it at all. Else what was committed there since would go unguarded.
        """
        recorded = next((row.id for row in rows if row.path == self.name), None)
        if recorded:
            return "HEAD" if or_later and self._has_changes() else recorded
        was_plain_folder = any(row.path.startswith(f"{self.name}/") for row in rows)
        return "HEAD" if or_later and not was_plain_folder else None

    def _has_changes(self) -> bool:
        return bool(ask_git(self.folder, *_ITS_OWN, "diff", "--name-only", "--no-ext-diff", "HEAD"))

    def rows_at(self, commit: str | None) -> list[GitFile]:
        """Its files in that commit, by their paths from the top of the project."""
        listing = ask_git(self.folder, *_ITS_OWN, "ls-tree", "-r", "-z", commit) if commit else None
        return [row._replace(path=f"{self.name}/{row.path}") for row in rows_of(listing)]

    def read(self, objects: Sequence[str]) -> dict[str, bytes]:
        return read_objects(self.folder, objects, *_ITS_OWN)


def find_submodule(top: Path, bank: Path) -> Submodule | None:
    """The repository that is the bank, or holds it, below the project's top."""
    for folder in (bank, *bank.parents):
        if folder == top:
            break
        if os.path.lexists(folder / ".git"):
            return Submodule(folder, folder.relative_to(top).as_posix())
    return None


# The bank as git has it, in a commit or in the index.

Snapshot = dict[str, str]
"""Object ids, by path from the repository's top."""

_ARCHIVES, _TOMBSTONES = ".mb/archive", ".mb/forgotten"
_BASE_STAGE, _OUR_STAGE = ":1", ":2"
"""As revisions: where the index keeps the versions of a file that is in conflict."""


def _moved(path: str, folders: dict[str, str]) -> str:
    """The path, with the folder that it is in replaced by that folder's new name. Empty if it is in none."""
    for old, new in reversed(folders.items()):  # the bank comes last, since it may hold the others
        if PurePosixPath(path).is_relative_to(old):
            return (new / PurePosixPath(path).relative_to(old)).as_posix()
    return ""


class Repository(NamedTuple):
    """Git runs at the top, because in a hook it may take any other folder for the top."""

    top: Path
    workspace: Workspace

    def name(self, path: Path) -> str:
        """What git calls the path."""
        return path.relative_to(self.top).as_posix()

    def ask(self, *args: str) -> str | None:
        return ask_git(self.top, "--literal-pathspecs", *args)

    def git_path(self, name: str) -> Path:
        """Where git keeps one of its own files, such as `config` or `hooks`."""
        return self.top / (self.ask("rev-parse", "--git-path", name) or "").removesuffix("\n")

    def commit(self, revision: str) -> str | None:
        """The id of the commit that a branch, tag or other revision names, if it names one."""
        if revision.startswith("-") or "\0" in revision:
            return None
        found = self.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}") or ""
        return found.strip() if found.strip().isalnum() else None

    def _rows(self, commit: str | None, *paths: str) -> list[GitFile]:
        """What a commit has below these paths, or with None what the index has."""
        command = ("ls-tree", "-r", "-z", commit) if commit else ("ls-files", "--stage", "-z")
        return rows_of(self.ask(*command, "--", *paths))

    def _files(self, commit: str | None, bank: str, root: str) -> Snapshot:
        """The files of a bank that lay at these paths, under the names that they would have now."""
        now = self.workspace
        folders = {bank: self.name(now.bank)}
        for folder in (_ARCHIVES, _TOMBSTONES):
            folders[PurePosixPath(root, folder).as_posix()] = self.name(now.root / folder)
        submodule = find_submodule(self.top, now.bank)
        rows = self._rows(commit, *folders, *([submodule.name] if submodule else []))
        if submodule:
            rows += submodule.rows_at(submodule.commit_in(rows, or_later=commit == "HEAD"))
        snapshot = {}
        for row in rows:
            name = _moved(row.path, folders)
            is_wanted = name.lower().endswith(".md") or name.startswith(self.name(now.root / _TOMBSTONES))
            if is_wanted and row.is_plain_file:
                snapshot[name] = row.id
        return snapshot

    def _has_bank(self, snapshot: Snapshot) -> bool:
        state_folder = self.name(self.workspace.root / ".mb") + "/"
        return any(not name.startswith(state_folder) for name in snapshot)

    def snapshot(self, commit: str) -> Snapshot:
        """The bank's files, archives and tombstones in a commit, even if the bank has moved since."""
        workspace = self.workspace
        root = self.name(workspace.root)
        snapshot = self._files(commit, self.name(workspace.bank), root)
        if self._has_bank(snapshot) or not workspace.has_bank:
            return snapshot
        listing = ("--name-only", "-z", "--no-renames", "--no-ext-diff", "--diff-filter=D")
        deleted = ask_git(self.top, "diff", *listing, commit, "--", ":(icase)*.md") or ""
        earlier = _earlier_place(deleted.split("\0")[:-1], workspace, root)
        return self._files(commit, earlier.bank, earlier.root) if earlier else snapshot

    def staged(self) -> Snapshot:
        """The same as the next commit would have them."""
        return self._files(None, self.name(self.workspace.bank), self.name(self.workspace.root))

    def read(self, objects: Iterable[str]) -> dict[str, bytes]:
        """The bytes of those objects that git has, in one call. Each is an id, or `REVISION:path`."""
        names = list(dict.fromkeys(objects))
        found = read_objects(self.top, names)
        missing = [name for name in names if name not in found]
        if missing and (submodule := find_submodule(self.top, self.workspace.bank)):
            found |= submodule.read(missing)
        return found

    def _text_at(self, revision: str, name: str) -> str:
        """Empty where the revision has no such file."""
        object_name = f"{revision}:{name}"
        return decode(self.read([object_name]).get(object_name, b""), name)

    def merge_base(self, name: str, marker: str) -> str | None:
        """The file as it was before the merge, unfinished or committed, that left this marker in it."""
        is_unfinished = self.read([f"{_BASE_STAGE}:{name}", f"{_OUR_STAGE}:{name}"])
        if is_unfinished:
            return self._text_at(_BASE_STAGE, name)
        merges = self.ask("rev-list", "--merges", "--full-history", "-n20", "HEAD", "--", name)
        for commit in (merges or "").split():
            parents = f"{commit}^1", f"{commit}^2"
            if marker not in self._text_at(commit, name):
                continue
            if not any(marker in self._text_at(parent, name) for parent in parents):
                base = (self.ask("merge-base", *parents) or "").strip()
                return self._text_at(base, name) if base else None
        return None

    def last_version(self, name: str, commits: Sequence[str] = (), *, as_added: bool = False) -> bytes | None:
        """The file as the latest commit to write it has it, on any branch or before these commits."""
        kinds = "A" if as_added else "AM"
        latest_write = ("--all", *filter(str.isalnum, commits), "-1", f"--diff-filter={kinds}", "--", name)
        commit = (self.ask("log", "--no-show-signature", "--format=%H", *latest_write) or "").strip()
        object_name = f"{commit}:{name}"
        return self.read([object_name]).get(object_name) if commit else None

    @contextlib.contextmanager
    def bank_of(self, snapshot: Snapshot) -> Iterator[Bank]:
        """A copy in a temporary folder, so that it is read by the very rules of the working bank."""
        import tempfile

        blobs = self.read(snapshot.values())
        with tempfile.TemporaryDirectory(prefix="mb-") as folder:
            top = Path(folder).resolve()
            for name, id in snapshot.items():
                if id not in blobs:
                    raise MbError(f"Git cannot read its copy of {name}.", "Run `git fsck`.")
                path = confine(top / name, top)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(blobs[id])
            root, bank = (top / self.name(path) for path in (self.workspace.root, self.workspace.bank))
            copy = Bank(Workspace(root, bank, self.workspace.config, root, self.workspace.root), dry_run=True)
            copy.cache = Cache(self.workspace, writable=False)  # most files are as they are now
            yield copy


def find_repository(workspace: Workspace) -> Repository | None:
    """The repository whose working tree holds the root and the bank."""
    workspace = workspace.own
    folders = (workspace.root, *workspace.root.parents)
    top = next((folder for folder in folders if os.path.lexists(folder / ".git")), None)
    return Repository(top, workspace) if top and workspace.bank.is_relative_to(top) else None


def need_repository(workspace: Workspace) -> Repository:
    require_git(workspace.root)
    if repository := find_repository(workspace):
        return repository
    raise MbError(f"{workspace.bank} is outside the repository.", "Pass its real path with --bank.")


def base_snapshot(workspace: Workspace, revision: str | None) -> tuple[Repository | None, Snapshot]:
    """What the guard compares with: the revision, which must exist, or HEAD if there is one."""
    if revision is None:
        repository = find_repository(workspace)
        return repository, repository.snapshot("HEAD") if repository else {}
    repository = need_repository(workspace)
    if commit := repository.commit(revision):
        return repository, repository.snapshot(commit)
    raise MbError(
        f"Git has no commit '{revision}'.",
        "Name a branch, tag or commit. In a shallow clone, fetch it first.",
    )


def is_blob(data: bytes, id: str) -> bool:
    """Whether these are the bytes of that object, without asking git."""
    algorithm = "sha1" if len(id) == 40 else "sha256"
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest() == id
