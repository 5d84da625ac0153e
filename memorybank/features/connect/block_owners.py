"""Put an owner on a marked block in a rule file, or take it off. A block goes with its last owner."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.features.connect.formatting import says_the_same
from memorybank.features.connect.host_edits import HostEdits
from memorybank.features.connect.marked_blocks import MarkedBlock, cut, find_block, with_block
from memorybank.features.connect.receipt import WHOLE
from memorybank.features.connect.recipe import RuleFile


class OwnedBlock(NamedTuple):
    """A block as one of its owners wants it."""

    kind: str
    """rule, import or skill."""
    owner: str
    body_for: Callable[[frozenset[str]], str]
    """Its text, given all of its owners."""


def _is_bare(text: str, file: RuleFile) -> bool:
    """Whether the text is no more than mb would begin the file with."""
    if not text:
        return True
    return bool(file.header) and says_the_same(text, file.header)


def block_in(edits: HostEdits, file: RuleFile, kind: str) -> MarkedBlock | None:
    """The file's block of this kind, if it has one that can be read."""
    try:
        return find_block(edits.text(edits.folder.path(file.path)) or "", kind, file.path)
    except MbError:
        return None


def owners_of(edits: HostEdits, file: RuleFile, kind: str) -> frozenset[str]:
    """Those of the file's block of this kind."""
    block = block_in(edits, file, kind)
    return block.owners if block else frozenset()


def has_users_text(edits: HostEdits, file: RuleFile) -> bool:
    """Whether the file holds anything but what mb wrote."""
    try:
        text = edits.text(edits.folder.path(file.path)) or ""
        for kind in ("rule", "import"):
            if block := find_block(text, kind, file.path):
                text = cut(text, block.start, block.end)
    except MbError:
        return bool(edits.folder.matches(file.path))
    return not _is_bare(text.strip(), file)


def _note_name(kind: str, owners: frozenset[str]) -> str:
    """What the receipt calls the words that a block had for these owners: `rule claude init`."""
    return " ".join([kind, *sorted(owners)])


def _drop_notes_of(notes: dict[str, str], block: OwnedBlock) -> None:
    for name in list(notes):
        kind, *owners = name.split(" ")
        if kind == block.kind and block.owner in owners:
            del notes[name]


def _note_earlier_words(notes: dict[str, str], old: MarkedBlock, wanted: OwnedBlock) -> None:
    """A new owner brings the block up to date, so the receipt keeps the words to give back when it leaves.

    An owner that writes its block again wants the new words.
    """
    _drop_notes_of(notes, wanted)
    is_up_to_date = says_the_same(old.body, wanted.body_for(old.owners))
    if wanted.owner not in old.owners and not is_up_to_date:
        notes[_note_name(wanted.kind, old.owners)] = old.body


def add_owner(edits: HostEdits, file: RuleFile, wanted: OwnedBlock) -> None:
    """Write the block, for this owner and for those that it has already."""
    path = edits.folder.path(file.path)
    text = edits.text(path)
    if text is not None and _is_bare(text, file):
        edits.found_empty(path)[WHOLE] = ""
    text = text or file.header
    old = find_block(text, wanted.kind, edits.folder.name(path))
    owners = frozenset({wanted.owner})
    if old:
        owners |= old.owners
        _note_earlier_words(edits.found_empty(path), old, wanted)
    edits.put(path, with_block(text, old, wanted.kind, owners, wanted.body_for(owners)))


def remove_owner(edits: HostEdits, file: RuleFile, unwanted: OwnedBlock) -> frozenset[str]:
    """Take the owner off the file's block, if it is on it. Returns the owners for whom the block stays."""
    try:
        path = edits.folder.path(file.path)
        text = edits.text(path) or ""
    except MbError:  # what cannot be read is no place where mb has written
        return frozenset()
    old = find_block(text, unwanted.kind, edits.folder.name(path))
    if not old or unwanted.owner not in old.owners:
        return frozenset()

    others = old.owners - {unwanted.owner}
    _drop_notes_of(edits.found_empty(path), unwanted)
    if others:
        is_as_written = says_the_same(old.body, unwanted.body_for(old.owners))
        body = unwanted.body_for(others) if is_as_written else old.body
        body = edits.found_empty(path).pop(_note_name(unwanted.kind, others), body)
        edits.put(path, with_block(text, old, unwanted.kind, others, body))
    else:
        rest = cut(text, old.start, old.end)
        mb_made_the_file = _is_bare(rest, file) and edits.found_empty(path).pop(WHOLE, None) is None
        edits.put(path, None if mb_made_the_file else rest)
    return others


def keep_only_in(
    edits: HostEdits, chosen: RuleFile | None, files: Sequence[RuleFile], block: OwnedBlock
) -> None:
    """Leave the owner's block in the chosen file and in no other, since the best file can change."""
    chosen_path = edits.folder.follow(chosen.path) if chosen else None
    for file in files:
        if edits.folder.follow(file.path) != chosen_path:
            remove_owner(edits, file, block)
    if chosen:
        add_owner(edits, chosen, block)
