"""Find the bank, the root that it hangs from, and its config."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.config import Config, load_config
from memorybank.bank.files import Change, confine, follow_links, read_text, relative
from memorybank.errors import MbError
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


class Workspace(NamedTuple):
    root: Path
    bank: Path
    """Where the bank is, or where `init` would put it."""
    config: Config
    cwd: Path
    checkout: Path | None = None
    """The project's own root, where this is a copy of the bank as a commit has it."""

    @property
    def has_bank(self) -> bool:
        return self.bank.is_dir()

    @property
    def bank_name(self) -> str:
        """The bank's path from the root."""
        return relative(self.bank, self.root)

    @property
    def journal(self) -> Path:
        """Where a write in progress is recorded. Two banks can share a root, so each has its own."""
        return self.root / ".mb/local" / f"journal-{short_hash(self.bank_name, 8)}.json"

    def was_called(self, bank_name: str) -> bool:
        """Whether what is stored for that bank is this one's. A bank that has been renamed is anyone's."""
        return bank_name == self.bank_name or not os.path.isdir((self.checkout or self.root) / bank_name)

    def require_bank(self) -> None:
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
        return confine(self.root / path, self.root, self.bank)

    def state(self, path: str) -> Path:
        """A path below `.mb/`, which no link may lead out of."""
        return confine(self.root / ".mb" / path, self.root / ".mb")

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
        folder = confine(self.root / ".mb/local" / name, self.root / ".mb/local")
        folder.mkdir(parents=True, exist_ok=True)
        ignore = self.root / ".mb/local/.gitignore"
        if not ignore.is_symlink() and not (ignore.is_file() and ignore.stat().st_size):
            ignore.write_text("*\n", encoding="utf-8")
        return folder


def _upwards(start: Path) -> list[Path]:
    """This folder and those above it, as far as the git top level."""
    folders = [start, *start.parents]
    top = next((at for at, folder in enumerate(folders) if os.path.lexists(folder / ".git")), len(folders))
    return folders[: top + 1]


def _root_of(bank: Path) -> Path:
    above = _upwards(bank.parent)
    for folder in above:
        if (named := load_config(folder).bank) and folder / named == bank:
            return folder
    return next((f for f in reversed(above) if bank.relative_to(f).as_posix() in LOCATIONS), bank.parent)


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
    folders = _upwards(cwd)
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


def workspace_holding(file: Path) -> Workspace | None:
    """That of the nearest bank which the file is in, wherever the working directory is."""
    for folder in _upwards(file.parent):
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
    workspace = _named(named, cwd) if named else _nearest(cwd)
    if workspace.bank.exists() and not workspace.has_bank:
        raise MbError(f"{workspace.bank} is not a folder.", "Pass the bank's folder with --bank.")
    if not create and (required or named):
        workspace.require_bank()
    return workspace


# The user's own list of banks, for `--all-projects`. Only `mb init --register` adds to it.


def _folder() -> Path:
    import platformdirs

    return platformdirs.user_data_path("memorybank", appauthor=False) / "banks"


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
