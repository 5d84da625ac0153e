"""`mb merge-driver`."""

from pathlib import Path
from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.errors import UNMET


def command(
    base: Annotated[Path, typer.Argument(help="The version that both sides began with.")],
    ours: Annotated[Path, typer.Argument(help="Our version, which the result replaces.")],
    theirs: Annotated[Path, typer.Argument(help="Their version.")],
    path: Annotated[Path, typer.Argument(help="The file's name in the repository.")],
    bank: options.Bank = None,
) -> None:
    """Merge a bank's file entry by entry. Git runs this, once `mb connect git` has set it up.

    mb merge-driver %O %A %B %P

    Prints "merged", or "conflict" and exits 1.
    """
    from memorybank.features.merge.merge import merge_files

    conflicts = merge_files(base, ours, theirs, path, bank)
    # The line in users' git config reads these two words.
    output.say("conflict" if conflicts else "merged")
    raise typer.Exit(UNMET if conflicts else 0)
