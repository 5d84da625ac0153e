"""Keep an archive as private, or as shared, as the file that it came from."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from memorybank.bank.files import Change, read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding
from memorybank.git.ignoring import ignored_among

_IGNORE_FILE = "# The archives of files that git ignores.\n/.gitignore\n"


class Sharing:
    """What git would do with some archives and with the files that their text came from."""

    def __init__(self, workspace: Workspace, sources: Mapping[Path, str]) -> None:
        """`sources` gives for each archive's path that of its file in the bank."""
        self._workspace, self._sources = workspace, sources
        files = {workspace.bank / path for path in sources.values()}
        ignored = ignored_among(workspace.root, [*sources, *files]) if sources else set()
        private = {archive for archive, path in sources.items() if workspace.bank / path in ignored}
        self._leaking = [archive for archive in sources if archive in private and archive not in ignored]
        self._withheld = [archive for archive in sources if archive in ignored and archive not in private]

    def keeping_private(self) -> Iterator[Change]:
        """The change that makes git ignore the archives of ignored files. It must be made before they are."""
        if self._leaking:
            file = read_text(self._workspace.state("archive/.gitignore"))
            text = (file.text or _IGNORE_FILE).removesuffix("\n") + "\n"
            yield file.changed_to(text + "".join(f"/{archive.name}\n" for archive in self._leaking))

    def leaks(self) -> Iterator[Finding]:
        """A warning for each ignored file whose text git would commit all the same."""
        for path in dict.fromkeys(self._sources[archive] for archive in self._leaking):
            message = "Git ignores this file, but not its archive, which holds its older text."
            fix = "add .mb/archive/ to .gitignore; if it was committed: git rm -r --cached .mb/archive"
            yield Finding("exposed-archive", path, 1, message, fix)

    def gaps(self) -> Iterator[Finding]:
        """A warning for each shared file whose digests would reach teammates with no originals."""
        for path in dict.fromkeys(self._sources[archive] for archive in self._withheld):
            message = "Git ignores its archive, so a clone gets the digests and none of the originals."
            fix = "git add --force .mb/archive; `git check-ignore -v .mb/archive/*` names the rule to change"
            yield Finding("ignored-archive", path, 1, message, fix)
