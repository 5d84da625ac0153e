"""The bank as git has it, in a commit or in the index."""

import contextlib
import hashlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import Cache
from memorybank.bank.files import confine, decode
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.git.run import ask_git, require_git, run_git

Snapshot = dict[str, str]
"""Object ids, by path from the repository's top."""


class Repository(NamedTuple):
    """Git runs at the top, because in a hook it may take any other folder for the top."""

    top: Path
    workspace: Workspace

    def name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def ask(self, *args: str) -> str | None:
        return ask_git(self.top, "--literal-pathspecs", *args)

    def commit(self, revision: str) -> str | None:
        if revision.startswith("-") or "\0" in revision:
            return None
        found = self.ask("rev-parse", "--quiet", "--verify", f"{revision}^{{commit}}") or ""
        return found.strip() if found.strip().isalnum() else None

    def _list(self, *command: str, id_at: int) -> Snapshot:
        state = self.workspace.root / ".mb"
        folders = (self.workspace.bank, state / "archive", state / "forgotten")
        snapshot = {}
        for row in (self.ask(*command, "--", *map(self.name, folders)) or "").split("\0")[:-1]:
            fields, _, path = row.partition("\t")
            wanted = path.lower().endswith(".md") or path.startswith(self.name(folders[-1]))
            if wanted and fields.startswith("100"):  # neither a link nor a submodule
                snapshot[path] = fields.split()[id_at]
        return snapshot

    def snapshot(self, commit: str) -> Snapshot:
        """The bank's files, archives and tombstones in a commit."""
        return self._list("ls-tree", "-r", "-z", commit, id_at=2)

    def staged(self) -> Snapshot:
        """The same as the next commit would have them."""
        return self._list("ls-files", "--stage", "-z", id_at=1)

    def read(self, objects: Iterable[str]) -> dict[str, bytes]:
        """The bytes of those objects that git has, in one call."""
        names = [name for name in dict.fromkeys(objects) if "\n" not in name]
        request = "".join(f"{name}\n" for name in names).encode("utf-8", "surrogateescape")
        done = run_git(self.top, "cat-file", "--batch", stdin=request) if names else None
        if not done or done.returncode:
            return {}
        found, at = {}, 0
        for name in names:
            start = done.stdout.index(b"\n", at) + 1
            size = done.stdout[at:start].split()[-1]
            at = start
            if size.isdigit():
                found[name] = done.stdout[start : start + int(size)]
                at += int(size) + 1
        return found

    def merge_base(self, name: str, marker: str) -> str | None:
        """The file as it was before the merge, unfinished or committed, that left this marker in it."""
        stages = self.read(f":{stage}:{name}" for stage in (1, 2))
        if stages:
            return decode(stages.get(f":1:{name}", b""), name)
        merges = self.ask("rev-list", "--merges", "--full-history", "-n20", "HEAD", "--", name)
        for commit in (merges or "").split():
            parents = f"{commit}^1", f"{commit}^2"
            blobs = self.read(f"{at}:{name}" for at in (commit, *parents))
            if [at for at, data in blobs.items() if marker in decode(data, name)] == [f"{commit}:{name}"]:
                base = (self.ask("merge-base", *parents) or "").strip()
                return decode(b"".join(self.read([f"{base}:{name}"]).values()), name) if base else None
        return None

    def last_version(self, name: str) -> bytes | None:
        """The file as the latest commit to write it, on any branch, has it."""
        commit = (
            self.ask(
                "log", "--no-show-signature", "--all", "-1", "--format=%H", "--diff-filter=AM", "--", name
            )
            or ""
        ).strip()
        return self.read([f"{commit}:{name}"]).get(f"{commit}:{name}") if commit else None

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
            copy = Bank(Workspace(root, bank, self.workspace.config, root), dry_run=True)
            copy.cache = Cache(self.workspace, writable=False)  # most files are as they are now
            yield copy


def find_repository(workspace: Workspace) -> Repository | None:
    """The repository whose working tree holds the root and the bank."""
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
