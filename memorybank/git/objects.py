"""Read git's listings of files, and the files themselves."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from memorybank.git.run import run_git


class GitFile(NamedTuple):
    """One file of a commit or of the index."""

    mode: str
    id: str
    path: str

    @property
    def is_plain_file(self) -> bool:
        """As against a link or a submodule."""
        return self.mode.startswith("100")


def rows_of(listing: str | None) -> list[GitFile]:
    """Reads `MODE blob ID<tab>PATH` from `ls-tree -z`, and `MODE ID STAGE<tab>PATH` from `ls-files -z`."""
    rows = []
    for line in (listing or "").split("\0")[:-1]:
        fields, _, path = line.partition("\t")
        mode, second, third = fields.split()
        rows.append(GitFile(mode, third if second in ("blob", "commit") else second, path))
    return rows


def read_objects(folder: Path, names: Sequence[str], *options: str) -> dict[str, bytes]:
    """The bytes of those objects that git has, in one call. `options` are git's own."""
    names = [name for name in names if "\n" not in name]
    request = "".join(f"{name}\n" for name in names).encode("utf-8", "surrogateescape")
    done = run_git(folder, *options, "cat-file", "--batch", stdin=request) if names else None
    if not done or done.returncode:
        return {}
    answers = io.BytesIO(done.stdout)
    found = {}
    for name in names:
        # Either `ID blob SIZE`, then the bytes and a line end; or `NAME missing`.
        size = answers.readline().split()[-1]
        if size.isdigit():
            found[name] = answers.read(int(size))
            answers.readline()
    return found
