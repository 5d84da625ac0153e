"""Turn a folded file into the changes that store it, provided that they can be undone."""

from typing import NamedTuple

from memorybank.archive.expansion import Expansion, expand
from memorybank.archive.folding import Folded, whole_file_archive
from memorybank.archive.originals import live_copies
from memorybank.archive.pieces import Cuts
from memorybank.archive.store import Archives
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change
from memorybank.markdown.digests import COSTLIEST_NAME
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outlining import read_outline
from memorybank.markdown.tree import Tree


class Stored(NamedTuple):
    file: BankFile
    """As it will be."""
    archive: Change


def store_folded(bank: Bank, archives: Archives, file: BankFile, folded: Folded, cuts: Cuts) -> Stored | None:
    """None if expanding the result would not give the text back."""
    # What reads as an entry can change with its neighbours, so the archive is made to suit the result.
    unnamed = folded.text()
    outline = read_outline(unnamed, bank.workspace.config.conventions)
    live = live_copies(split_lines(unnamed), outline)
    name, change = archives.add(folded.archive(bank.workspace.bank_name, file.path, live, cuts))

    after = bank.edited(file, folded.text(name))
    named = [d._replace(archive=name) if d.archive == COSTLIEST_NAME else d for d in outline.digests]
    outline = outline._replace(digests=named)
    if expand(after.text, outline, archives.lineage).lines != folded.expansion.lines:
        return None
    bank.remember(after, outline)
    return Stored(after, change)


def store_whole_file(
    bank: Bank, archives: Archives, file: BankFile, expansion: Expansion, tree: Tree, cuts: Cuts
) -> tuple[str, Change]:
    """The name of the archive of a file that leaves the bank, and the change that stores it."""
    archive = whole_file_archive(expansion, tree, bank.workspace.bank_name, file.path, cuts)
    only_the_mark = file.content.changed_to("").after or b""
    return archives.add(archive._replace(byte_order_mark=only_the_mark.hex()))
