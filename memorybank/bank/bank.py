"""The bank's files as they are now, with their roles, outlines and token counts."""

import contextlib
import fnmatch
import functools
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from memorybank.bank.cache import Cache, content_key
from memorybank.bank.files import (
    LARGEST_FILE,
    LONGEST_TARGET,
    MB,
    TextFile,
    follow_links,
    plain_link_target,
    read_text,
    relative,
)
from memorybank.bank.roles import LAYER_OF, ROLES, assign_roles, date_in_path, in_backups, is_live, role_named
from memorybank.bank.tombstones import Tombstones, delete_copies, has_new_tombstones, read_tombstones
from memorybank.bank.workspace import Workspace, find_workspace, personal_workspace
from memorybank.errors import Finding, MbError
from memorybank.markdown.outline import Outline, outline_from_json
from memorybank.words.patterns import regex
from memorybank.words.tokens import TokenCounter, chunks

if TYPE_CHECKING:
    from memorybank.markdown.spans import Located
    from memorybank.markdown.tree import Tree

# Which files below the bank's folder belong to it, and which are passed over.

_NEVER_ENTERED = (".git", ".mb", "node_modules")
_EDITORS_OWN = (".#", "._")
_MARK_OF_A_CONFLICT = r"""(?ix)
    [ ]? \( [^()]* (?:conflicted[ ]copy|case[ ]conflict|conflict[ ]\d) [^()]* \)  # Dropbox, Nextcloud
    | \.sync-conflict-\d{8}-\d{6} [\w-]*                                       # Syncthing
    | [_-]conflict-\d{8}-\d{6}                                                 # ownCloud
    | -(?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8} (?:-\d+)?                              # OneDrive
    | _(?:BACKUP|BASE|LOCAL|REMOTE)_\d+                                        # git mergetool
"""
_MARK_OF_A_COPY = r"(?: \(\d\)| \d| copy(?: \d)?| - Copy)$"
"""Google Drive's `progress (1)` and iCloud's `progress 2`. People name files so too: `phase 2`."""


def _original_of(path: str, paths: Collection[str]) -> str | None:
    """The file of which this one is a sync tool's copy, if it is."""
    stem, suffix = path[: -len(".md")], path[-len(".md") :]
    if not any(sign in stem for sign in " _-"):
        return None
    original = re.sub(_MARK_OF_A_CONFLICT, "", stem)
    if original == stem:
        original = re.sub(_MARK_OF_A_COPY, "", stem)
        if not role_named(original.rpartition("/")[2]):
            return None
    return original + suffix if original != stem and original + suffix in paths else None


class Listing:
    """One walk of a bank's folder. Every path is from the bank, with `/`."""

    def __init__(self, bank: Path, most_files: int, most_bytes: int) -> None:
        """Raises as soon as the bank is seen to be over either limit."""
        self.paths: list[str] = []
        self.links: dict[str, Path] = {}
        """Where each of the files that are links leads."""
        self.unreadable: dict[str, MbError] = {}
        self.passed_over: list[Finding] = []
        """What looks like part of the bank, and is not read."""
        self._bank = bank
        self._find_files(most_files, most_bytes)
        self._drop_second_names()
        self._drop_conflicted_copies()

    def _walk(self, folder: Path, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
        try:
            items = sorted(os.scandir(folder), key=lambda item: item.name)
        except OSError as error:
            if folder.exists():
                problem = MbError(f"{prefix or 'The bank'} cannot be read: {error.strerror}.")
                self.unreadable[prefix or "."] = problem
            return
        for item in items:
            if item.name in _NEVER_ENTERED or item.name.startswith(_EDITORS_OWN):
                continue
            if item.is_dir(follow_symlinks=False):
                yield from self._walk(Path(item.path), f"{prefix}{item.name}/")
            elif item.name.lower().endswith(".md"):
                yield prefix + item.name, item
            elif _is_link(item):
                self._note_if_folder(prefix + item.name)

    def _note_if_folder(self, link: str) -> None:
        """Following one could lead in a circle, or take a whole tree of other people's files for memory."""
        target = follow_links(self._bank / link)
        if os.path.isdir(target) and not target.is_relative_to(self._bank):
            message = "This is a link to a folder, so the files in it are not read."
            fix = "move the folder into the bank, and link to it from its old place"
            self.passed_over.append(Finding("linked-folder", link, 1, message, fix))

    def _find_files(self, most_files: int, most_bytes: int) -> None:
        size = 0
        for path, item in self._walk(self._bank, ""):
            self.paths.append(path)
            if _is_link(item):
                self.links[path] = follow_links(Path(item.path))
            with contextlib.suppress(OSError):
                size += min(item.stat().st_size, LARGEST_FILE)
            if len(self.paths) > most_files or size > most_bytes:
                limit = f"{most_bytes // MB} MB" if size > most_bytes else f"{most_files:,} files"
                raise MbError(
                    f"{self._bank} is over the limit of {limit} for a bank.",
                    "Check that it is the right folder, or move old files out of it.",
                )

    def _drop_second_names(self) -> None:
        """A link to one of the bank's own files would have it counted and written twice."""
        if self.links:
            own = {self._bank / path for path in self.paths if path not in self.links}
            self.paths = [path for path in self.paths if self.links.get(path) not in own]

    def _drop_conflicted_copies(self) -> None:
        """Such a copy has an older state of its file, which would be served beside the true one."""
        everything, kept = set(self.paths), []
        for path in self.paths:
            if original := _original_of(path, everything):
                message = f"This looks like a sync tool's copy of {original}, so it is not read."
                fix = f"move what is missing into {original} and delete the copy, or rename it"
                self.passed_over.append(Finding("conflicted-copy", path, 1, message, fix))
            else:
                kept.append(path)
        self.paths = kept


def _is_link(item: os.DirEntry[str]) -> bool:
    """Whether it is a link, or one that was checked out as a plain file."""
    if item.is_symlink():
        return True
    with contextlib.suppress(OSError):
        return item.stat().st_size <= LONGEST_TARGET and plain_link_target(Path(item.path)) is not None
    return False


# Tell the files that agents read only when they need them, which are never budgeted or compressed.

_INCLUSION = regex(r"""^inclusion[ \t]*:[ \t]*["']?(\w+)""", re.MULTILINE)


def _kiro_inclusion(text: str) -> str:
    """What the front matter says: always, fileMatch, manual or auto."""
    front_matter = text.partition("\n---")[0] if text.startswith("---") and "\n---" in text else ""
    found = _INCLUSION.search(front_matter)
    return found[1].lower() if found else "always"


def _is_on_demand(workspace: Workspace, path: str, text: str) -> bool:
    """By the config's `on_demand`, where a folder's name means all in it, or by Kiro's `inclusion`."""
    for pattern in workspace.config.on_demand:
        spellings = (pattern, f"{pattern}.md", f"{pattern}/*")
        if any(fnmatch.fnmatchcase(path.casefold(), spelling.casefold()) for spelling in spellings):
            return True
    return workspace.bank.parts[-2:] == (".kiro", "steering") and _kiro_inclusion(text) != "always"


# The bank's files as they are now, with their roles, outlines and token counts.

MOST_FILES = 5000
LARGEST_BANK = 100 * MB


class BankFile(NamedTuple):
    path: str
    """From the bank, with `/`."""
    role: str | None
    content: TextFile
    key: str
    """A hash of the bytes."""
    on_demand: bool = False
    """Whether agents read it only when they need it."""
    in_backup: bool = False

    @property
    def text(self) -> str:
        return self.content.text

    @property
    def is_archive(self) -> bool:
        """Whether it is the user's own archive: by its name, or as part of a backup."""
        return not self.role and (self.in_backup or not is_live(self.path))

    @property
    def live(self) -> bool:
        """Whether agents load it, so that it counts against the budgets."""
        return not self.is_archive and not self.on_demand

    @property
    def date(self) -> str | None:
        """The date in its name or its folder's, as in `sessions/2025-03-17.md`."""
        return date_in_path(self.path)

    @property
    def layer(self) -> str:
        return LAYER_OF.get(self.role or "", "other")


class Bank:
    """One reading of the bank. Make another after writing."""

    def __init__(self, workspace: Workspace, *, dry_run: bool = False) -> None:
        self.workspace = workspace
        self.cache = Cache(workspace, writable=not dry_run)
        self.count = TokenCounter()
        self.files: dict[str, BankFile] = {}
        """In reading order: by role, then by path."""
        self._outlines: dict[str, Outline] = {}
        self._parsed: dict[tuple[str, str], Tree] = {}
        listing = Listing(workspace.bank, MOST_FILES, LARGEST_BANK)
        paths, self._links = listing.paths, listing.links
        self.unreadable = listing.unreadable
        self.passed_over = listing.passed_over
        self._backups = in_backups(paths)
        self.roles = assign_roles(set(paths) - self._backups, workspace.config.roles)
        self._role_of = {path: role for role, path in self.roles.items()}
        ranks = {self.roles[role]: rank for rank, role in enumerate(ROLES) if role in self.roles}
        for path in sorted(paths, key=lambda path: (ranks.get(path, len(ROLES)), path)):
            try:
                self.files[path] = self._read(path)
            except MbError as error:
                self.unreadable[path] = error

    def _read(self, path: str) -> BankFile:
        real = self.workspace.inside(self.workspace.bank / path)
        if path in self._links:  # it may have been checked out as a plain file
            real = self.workspace.inside(self._links[path])
        if real.suffix.lower() != ".md":
            raise MbError(f"{path} links to a file that is not Markdown.", "Replace the link with a file.")
        content = read_text(real, path)
        on_demand = _is_on_demand(self.workspace, path, content.text)
        key = content_key(content.data or b"")
        return BankFile(path, self._role_of.get(path), content, key, on_demand, path in self._backups)

    @property
    def live_files(self) -> list[BankFile]:
        return [file for file in self.files.values() if file.live]

    @functools.cached_property
    def key(self) -> str:
        """Changes whenever a live file, its name or the config does."""
        return content_key(
            repr(self.workspace.config), *(file.path + file.key for file in self.files.values())
        )

    @functools.cached_property
    def tombstones(self) -> Tombstones:
        return read_tombstones(self.workspace)

    @functools.cached_property
    def archive_keys(self) -> dict[str, str]:
        """By its file's name, a hash of each archive. A link is never followed, so it has none."""
        keys = {}
        with contextlib.suppress(MbError, OSError):
            for item in os.scandir(self.workspace.state("archive")):
                if item.is_file(follow_symlinks=False) and item.stat().st_size <= LARGEST_BANK:
                    with contextlib.suppress(OSError), open(item.path, "rb") as file:
                        keys[item.name] = content_key(file.read())
        return dict(sorted(keys.items()))

    @functools.cached_property
    def memory_key(self) -> str:
        """Changes with anything that the bank holds, live or archived, and with what it cannot read."""
        unread = [*(error.message for error in self.unreadable.values()), *map(str, self.passed_over)]
        return content_key(self.cache.version, self.key, repr(self.archive_keys), *unread)

    def unfolded_key(self, file: BankFile) -> str:
        """Changes with the file, and with whatever of it is archived."""
        has_archives = "mb:digest" in file.text or not file.content.exists
        return content_key(file.key, repr(self.archive_keys) if has_archives else "")

    def per_file(
        self, kind: str, file: BankFile, compute: Callable[[], object], *also: object, archived: bool = False
    ) -> Any:
        """A cached result that depends on one file, on `also`, and if `archived` on the file's originals."""
        key = content_key(self.unfolded_key(file) if archived else file.key, repr((file.role, also)))
        return self.cache.memo(kind, file.path, key, compute)

    def per_memory(self, kind: str, compute: Callable[[], object], *also: object) -> Any:
        """A cached result that depends on the whole bank, and on `also`."""
        return self.cache.memo(kind, "", content_key(self.memory_key, repr(also)), compute)

    def file_at(self, path: str) -> BankFile:
        """The file at this path in the bank, which need not exist yet."""
        if path in self.unreadable:
            raise self.unreadable[path]
        return self.files.get(path) or self._read(path)

    def resolve(self, name: str) -> BankFile:
        """A role, a path inside the bank, or a path from the working directory."""
        known = {*self.files, *self.unreadable}
        from_cwd = relative(Path(os.path.realpath(self.workspace.cwd / name)), self.workspace.bank)
        for path in (
            Path(name).as_posix(),
            from_cwd,
            f"{name}.md",
            self.roles.get(role_named(name) or ""),
        ):
            if path in known:
                return self.file_at(path)
        alike = [path for path in known if path.lower() in (name.lower(), f"{name.lower()}.md")]
        if len(alike) == 1:
            return self.file_at(alike[0])
        names = ", ".join(list(self.files)[:12]) + (", …" if len(self.files) > 12 else "")
        raise MbError(f"The bank has no file or role '{name}'.", f"It has: {names or 'no files'}.")

    def budget(self, file: BankFile) -> int:
        config = self.workspace.config
        names = (file.path, file.path.removesuffix(".md"), file.role or "")
        return next(
            (config.file_budgets[name] for name in names if name in config.file_budgets), config.file_budget
        )

    def outline(self, file: BankFile) -> Outline:
        if file.key not in self._outlines:
            if cached := self.cache.get("outline", file.path, file.key):
                self._outlines[file.key] = outline_from_json(cached)
            else:
                tree = self._parsed[file.path, file.key] = self._parse(file, None)
                self.remember(file, tree.outline)
        return self._outlines[file.key]

    def locate(self, path: str, text: str) -> "Located":
        """The spans of a text that the file has or is about to have. Only what is new in it is parsed."""
        from memorybank.markdown.spans import locate_with, parse_commonmark

        with self.cache.by_part("spans", path) as recall:
            return locate_with(lambda stretch: recall(stretch, lambda: parse_commonmark(stretch)), text)

    def _parse(self, file: BankFile, outline: Outline | None) -> "Tree":
        from memorybank.markdown.tree import Tree

        located = self.locate(file.path, file.text)
        return Tree(file.text, self.workspace.config.conventions, outline, located, file=file.path)

    def tree(self, file: BankFile) -> "Tree":
        """The file's tree. Where its outline has just been worked out, that parse is used."""
        outline = self.outline(file)
        return self._parsed.pop((file.path, file.key), None) or self._parse(file, outline)

    def remember(self, file: BankFile, outline: Outline) -> None:
        """Keep an outline that has been worked out anyway, to spare the next command."""
        self._outlines[file.key] = outline
        self.cache.put("outline", file.path, file.key, outline)

    def edited(self, file: BankFile, text: str) -> BankFile:
        """The file as it will be with this text."""
        data = file.content.changed_to(text).after or b""
        return file._replace(content=TextFile(file.content.path, data, text), key=content_key(data))

    def cached_tokens(self, file: BankFile) -> int | None:
        """The count if it is known. If not, `count` is told what is known of the file's lines."""
        tokens: int | None = self.cache.get("tokens", file.path, file.key)
        if tokens is None:
            self.count.known.update(self.cache.get("lines", file.path, "") or {})
        return tokens

    def tokens(self, files: Sequence[BankFile]) -> dict[str, int]:
        """The exact count of each file, by path."""
        counts = {file.path: tokens for file in files if (tokens := self.cached_tokens(file)) is not None}
        changed = [file for file in files if file.path not in counts]
        self.count.learn(file.text for file in changed)
        for file in changed:
            counts[file.path] = self.count(file.text)
            self.cache.put(
                "lines", file.path, "", {chunk: self.count.known[chunk] for chunk in chunks(file.text)}
            )
            self.cache.put("tokens", file.path, file.key, counts[file.path])
        return counts


# The first step of every operation.


def open_workspace(
    bank: str | os.PathLike[str] | None = None,
    *,
    cwd: Path | None = None,
    create: bool = False,
    required: bool = True,
    personal: bool = False,
    dry_run: bool = False,
) -> Workspace:
    """Find the bank, and make it current. With `personal` it is the user's own."""
    if personal:
        workspace = _open_personal(bank, create=create, dry_run=dry_run)
    else:
        workspace = find_workspace(bank, cwd or Path.cwd(), create=create, required=required)
    return made_current(workspace, dry_run=dry_run)


def _open_personal(bank: str | os.PathLike[str] | None, *, create: bool, dry_run: bool) -> Workspace:
    if bank:
        raise MbError("--personal and --bank each name a bank.", "Pass one of them.")
    workspace = personal_workspace()
    if not create:
        workspace.require_bank()
    elif not dry_run:
        workspace.root.mkdir(0o700, parents=True, exist_ok=True)
    return workspace


def made_current(workspace: Workspace, *, dry_run: bool = False) -> Workspace:
    """Complete any write that a crash cut short, and drop copies of what was forgotten."""
    if not dry_run and workspace.journal.is_file():
        from memorybank.bank.writer import recover

        recover(workspace)
    if not dry_run and has_new_tombstones(workspace):
        from memorybank.bank.writer import locked

        with contextlib.suppress(MbError, OSError), locked(workspace):  # a read-only checkout has no copies
            delete_copies(workspace)
    return workspace
