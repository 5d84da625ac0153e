"""Find the bank, the root that it hangs from, and its config."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.checkout import ignored_among, main_checkout, top_of, upwards
from memorybank.bank.config import Config, load_config
from memorybank.bank.files import Change, confine, follow_links, read_text, relative
from memorybank.errors import Finding, MbError
from memorybank.markdown.lines import short_hash

LOCATIONS = (
    "memory-bank",
    ".memory-bank",
    "memory_bank",
    "docs/memory-bank",
    "cline_docs",
    ".clinerules/memory-bank",
    ".cursor/memory-bank",
    ".claude/memory-bank",
    ".kilocode/rules/memory-bank",
    ".kiro/steering",
)


_OF_THE_CHECKOUT = ("problems", "connections.json")
"""What a worktree keeps in its own `.mb/`, even where it shares a bank."""


class Workspace(NamedTuple):
    root: Path
    bank: Path
    """Where the bank is, or where `init` would put it."""
    config: Config
    cwd: Path
    checkout: Path | None = None
    """The project's own root, where this is a copy of the bank as a commit has it."""
    main: Path | None = None
    """In a worktree that shares the bank of the main checkout, the root there."""
    is_personal: bool = False
    is_alone: bool = False
    """Whether no other bank may be read with it, as for a client that was given only this one."""

    @property
    def home(self) -> Path:
        """The root that the bank and its `.mb/` are in. The code and its history are those of `root`."""
        return self.main or self.root

    @property
    def own(self) -> "Workspace":
        """As git sees this checkout, which has no part in a shared bank."""
        return self._replace(bank=self.root / self.bank_name, main=None) if self.main else self

    @property
    def has_bank(self) -> bool:
        return self.bank.is_dir()

    @property
    def bank_name(self) -> str:
        """The bank's path from the root."""
        return relative(self.bank, self.home)

    @property
    def journal(self) -> Path:
        """Where a write in progress is recorded. Two banks can share a root, so each has its own."""
        return self.home / ".mb/local" / f"journal-{short_hash(self.bank_name, 8)}.json"

    def was_called(self, bank_name: str) -> bool:
        """Whether what is stored for that bank is this one's. A bank that has been renamed is anyone's."""
        return bank_name == self.bank_name or not os.path.isdir((self.checkout or self.home) / bank_name)

    def require_bank(self) -> None:
        if not self.has_bank and self.is_personal:
            raise MbError(
                "There is no personal bank yet.", 'Start it with `mb update --personal --pref "…"`.'
            )
        if not self.has_bank:
            usual = self.bank == self.root / LOCATIONS[0]
            where = (
                f"in {self.cwd} or above it"
                if usual and self.cwd.is_relative_to(self.root)
                else f"at {self.bank}"
            )
            raise MbError(
                f"There is no memory bank {where}.", "Run `mb init` to start one, or pass --bank PATH."
            )

    def inside(self, path: Path | str) -> Path:
        """A path from the root, with links followed. Raises if it leaves the root and the bank."""
        return confine(self.root / path, self.root, self.bank, self.home / ".mb")

    def state(self, path: str) -> Path:
        """A path below `.mb/`, which no link may lead out of."""
        folder = (self.root if path.startswith(_OF_THE_CHECKOUT) else self.home) / ".mb"
        return confine(folder / path, folder)

    def listing(self, folder: str) -> list[str]:
        """The names in a folder below `.mb/`, if it can be read."""
        with contextlib.suppress(MbError, OSError):
            return sorted(os.listdir(self.state(folder)))
        return []

    def is_memory(self, path: str) -> bool:
        """Whether a path from the root is in the bank or in `.mb/`, and so is not the project's code."""
        return path.startswith((f"{self.bank_name}/", ".mb/"))

    def name_of(self, path: Path) -> str:
        """From the root, or whole where it is outside."""
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def remove_emptied_folders(self, removed: Iterable[str]) -> None:
        """`removed` are the paths of files that have left the bank."""
        for path in removed:
            for folder in Path(path).parents[:-1]:
                with contextlib.suppress(OSError):  # it is not empty
                    (self.bank / folder).rmdir()

    def local(self, name: str) -> Path:
        """A folder below `.mb/local/`, made if need be. Git ignores all of it."""
        folder = confine(self.home / ".mb/local" / name, self.home / ".mb/local")
        folder.mkdir(parents=True, exist_ok=True)
        ignore = self.home / ".mb/local/.gitignore"
        if not ignore.is_symlink() and not (ignore.is_file() and ignore.stat().st_size):
            ignore.write_text("*\n", encoding="utf-8")
        return folder


def _root_of(bank: Path) -> Path:
    """A bank in a usual place can do without a damaged config further up, which is another bank's."""
    above = upwards(bank.parent)
    usual = next((f for f in reversed(above) if bank.relative_to(f).as_posix() in LOCATIONS), None)
    for folder in above:
        with contextlib.suppress(MbError) if usual else contextlib.nullcontext():
            if (named := load_config(folder).bank) and folder / named == bank:
                return folder
    return usual or bank.parent


def _named(bank: str, cwd: Path) -> Workspace:
    if "${" in bank or bank.startswith("$") or (bank.startswith("%") and bank.count("%") > 1):
        raise MbError(f"The bank path '{bank}' has a variable that was not expanded.", "Pass the real path.")
    path = Path(os.path.abspath(cwd / os.path.expanduser(bank)))
    root = _root_of(path.parent.resolve() / path.name)
    return Workspace(root, path.resolve(), load_config(root), cwd)


def _followed(path: Path) -> Path:
    """A file in the bank's place may be a link to it that was checked out as a plain file."""
    return follow_links(path) if path.is_file() else path


def _is_bank(folder: Path, location: str) -> bool:
    if not _followed(folder / location).is_dir():
        return False
    # Kiro's steering is no bank where it is the user's own, or holds only the rule that mb put there.
    return location != ".kiro/steering" or (
        folder != Path.home() and os.listdir(_followed(folder / location)) != ["memory-bank.md"]
    )


def _nearest(cwd: Path) -> Workspace:
    folders = upwards(cwd)
    for folder in folders:
        config = load_config(folder)
        if config.bank:
            return Workspace(folder, confine(_followed(folder / config.bank), folder), config, cwd)
        for location in LOCATIONS:
            if _is_bank(folder, location):
                root = _root_of(folder / location)
                return Workspace(root, confine(_followed(folder / location), root), load_config(root), cwd)
    marked = (folder for folder in folders if (folder / ".mb").is_dir() or (folder / ".git").exists())
    root = next(marked, cwd)
    return Workspace(root, confine(root / LOCATIONS[0], root), load_config(root), cwd)


def _in_main_checkout(own: Workspace, *, is_named: bool) -> Workspace | None:
    """In a worktree, the workspace that the same command would find in the main checkout."""
    top = upwards(own.cwd)[-1]
    if (main := main_checkout(top)) and own.bank.is_relative_to(top):
        with contextlib.suppress(MbError):
            place = main / (own.bank if is_named else own.cwd).relative_to(top)
            theirs = _named(str(place), main) if is_named else _nearest(place)
            if theirs.bank.is_relative_to(main):
                root = top / theirs.root.relative_to(main)
                return theirs._replace(root=root, cwd=own.cwd, main=theirs.root)
    return None


def _or_shared(own: Workspace, *, is_named: bool, create: bool = False) -> Workspace:
    """A worktree has no copy of a bank that git ignores, so it uses that of the main checkout."""
    shared = _in_main_checkout(own, is_named=is_named)
    if not shared or not (shared.has_bank or create):
        return own
    is_nearer = len(shared.root.parts) > len(own.root.parts) or not any(own.bank.rglob("*.md"))
    return shared if is_nearer and _is_ignored(shared) else own


def second_bank(workspace: Workspace) -> Iterator[Finding]:
    """A worktree's own copy of an ignored bank is still read, since it may have text that no other has."""
    shared = None if workspace.main else _in_main_checkout(workspace, is_named=True)
    if shared and shared.has_bank and _is_ignored(shared):
        message = f"This ignored bank goes when the worktree does. The main checkout has {shared.bank}."
        yield Finding("second-bank", None, None, message, "move what is new into that, and delete this one")


def _is_ignored(workspace: Workspace) -> bool:
    files = set(workspace.bank.rglob("*.md")) or {workspace.bank / "activeContext.md"}
    return ignored_among(workspace.home, files) == files


def workspace_holding(file: Path) -> Workspace | None:
    """That of the nearest bank which the file is in, wherever the working directory is."""
    for folder in upwards(file.parent):
        root = _root_of(folder)
        config, location = load_config(root), relative(folder, root)
        if location == config.bank or (location in LOCATIONS and _is_bank(root, location)):
            return Workspace(root.resolve(), folder.resolve(), config, root)
    return None


def find_workspace(
    bank: str | os.PathLike[str] | None, cwd: Path, *, create: bool = False, required: bool = True
) -> Workspace:
    """`create` allows any missing bank. Without `required`, only one that nobody named may be missing."""
    named = os.fspath(bank) if bank else os.environ.get("MB_BANK", "")
    cwd = cwd.resolve()
    workspace = _or_shared(
        _named(named, cwd) if named else _nearest(cwd), is_named=bool(named), create=create
    )
    if workspace.bank.exists() and not workspace.has_bank:
        raise MbError(f"{workspace.bank} is not a folder.", "Pass the bank's folder with --bank.")
    if not create and (required or named):
        workspace.require_bank()
    return workspace


# The other banks that are read with this one.


def nearest_to(workspace: Workspace, folder: Path) -> Workspace | None:
    """The bank that a command in this folder would use, if there is one."""
    nearest = _or_shared(_nearest(folder), is_named=False)
    return nearest._replace(cwd=workspace.cwd) if nearest.has_bank else None


def banks_above(workspace: Workspace) -> Iterator[Workspace | MbError]:
    """Those of the packages around this one and of the repository, the nearest first. Or why one fails."""
    if workspace.is_alone or workspace.is_personal or top_of(workspace.root) == workspace.root:
        return
    seen: set[object] = {workspace.bank}
    for folder in upwards(workspace.root.parent):
        try:
            if (other := nearest_to(workspace, folder)) and other.bank not in seen:
                seen.add(other.bank)
                yield other
        except MbError as error:
            if error.message not in seen:
                seen.add(error.message)
                yield _in_folder(folder, error)


def _in_folder(folder: Path, error: MbError) -> MbError:
    return MbError(f"From {folder}: {error.message}", error.hint)


def _data_folder() -> Path:
    """A relative one would lie in whichever project is at hand, where a clone could fill it."""
    import platformdirs

    folder = platformdirs.user_data_path("memorybank", appauthor=False)
    if not folder.is_absolute():
        raise MbError(f"Your data folder, {folder}, is not an absolute path.", "Correct XDG_DATA_HOME.")
    return folder


def personal_workspace() -> Workspace:
    """The user's own bank, which may be yet to come. Only the environment says where it is."""
    root = Path(os.path.realpath(_data_folder() / "personal"))
    try:
        config = load_config(root)
    except MbError as error:
        raise _in_folder(root, error) from None
    return Workspace(root, Path(os.path.realpath(root / LOCATIONS[0])), config, root, is_personal=True)


def other_banks(workspace: Workspace) -> Iterator[Workspace | MbError]:
    """The banks above, and then the personal one."""
    yield from banks_above(workspace)
    try:
        if not workspace.is_alone and (personal := personal_workspace()).has_bank:
            yield from [personal] if personal.bank != workspace.bank else ()
    except MbError as error:
        yield error


def unreadable_bank(error: MbError) -> Finding:
    return Finding("unreadable", None, None, f"Another bank is left out. {error.message}", error.hint)


def flag_for(other: Workspace, cwd: Path) -> str:
    """What makes a command in this folder use that bank."""
    import shlex

    return "--personal" if other.is_personal else shlex.join(["--bank", relative(other.bank, cwd)])


# The user's own list of banks, for `--all-projects`. Only `mb init --register` adds to it.


def _folder() -> Path:
    return _data_folder() / "banks"


def registration(workspace: Workspace) -> Change:
    """One file a bank, holding its path, so that two projects never write the same file."""
    return read_text(_folder() / short_hash(str(workspace.bank), 16)).changed_to(f"{workspace.bank}\n")


def other_workspaces(current: Workspace) -> Iterator[Workspace | MbError]:
    """Each listed bank but this one, or the reason why it cannot be opened."""
    for path in sorted(_folder().glob("[0-9a-f]*")):
        try:
            bank = Path(read_text(path).text.rstrip("\r\n"))
            if bank.is_absolute() and bank != current.bank:
                yield find_workspace(bank, bank)
        except MbError as error:
            yield MbError(error.message, f"Delete {path} to take it off the list.")
