"""Read a file's tree into the blocks that the guard compares."""

from collections.abc import Collection, Iterator, Mapping

from memorybank.archive.contents import UNDATED, Retired
from memorybank.bank.roles import role_named
from memorybank.features.guard.held import Held, Nature
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import first_line_title, plain, split_box, with_box
from memorybank.markdown.outline import USUAL, Conventions
from memorybank.markdown.passages import own_words
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.words.display import shorten
from memorybank.words.terms import without_markup

_LONGEST_TITLE = 200
_NATURE_OF_SECTION = {
    **dict.fromkeys(("focus", "status", "next"), Nature.STATUS),
    **dict.fromkeys(("recent", "open", "issues", "left", "works"), Nature.NEWS),
}
"""By the kind of section. Any other kind, such as decisions or lessons, is lasting."""


def _nature(block: Block, own_kind: str, outer: Nature) -> Nature:
    """`own_kind` is the kind of section that the block's heading names, and `outer` its parent's nature."""
    if block.entry and block.entry.own:
        return Nature.NOTE
    nature = _NATURE_OF_SECTION.get(own_kind, Nature.LASTING) if own_kind else outer
    if block.entry and nature is not Nature.STATUS:
        return Nature.LASTING  # news with a date is history
    # The body of a note may be edited like any other text.
    return Nature.LASTING if nature is Nature.NOTE else nature


def _held(tree: Tree, block: Block, id: str, parent: Held, conventions: Conventions) -> Held:
    entry, is_heading = block.entry, block.kind is Kind.SECTION
    text = entry.title if entry and is_heading else own_words(tree, block)
    is_file_title = block.level == 1 and block.parent is None and not entry
    own_kind = conventions.kind_of(text) if is_heading and not is_file_title else ""
    nature = _nature(block, own_kind, parent.nature)
    is_within_status = nature is Nature.STATUS and parent.nature is Nature.STATUS
    box, text = split_box(text)
    if box:
        nature = Nature.NEWS if nature is Nature.LASTING and not entry else nature
    # A formatter may lengthen or drop the line below a heading or a table's header.
    written = tree.lines[block.start] if block.kind in (Kind.SECTION, Kind.TABLE) else tree.own_text(block)
    return Held(
        id=id,
        file=parent.file,
        line=block.start + 1,
        date=(entry.date or "") if entry else "",
        title=entry.title if entry else shorten(plain(text[: 2 * _LONGEST_TITLE]), _LONGEST_TITLE),
        text=text,
        key=without_markup(with_box(written, " ")),
        within=(parent.id, *parent.within) if parent.id else (),
        is_heading=is_heading,
        section=parent.section if is_within_status else own_kind or parent.section,
        nature=nature,
        is_ticked=box.lower() == "x",
        former_id=entry.former_id if entry else tree.place_ids[block],
    )


def held_in(
    tree: Tree, ids: Mapping[Block, str], conventions: Conventions, typed: Collection[int] = ()
) -> Iterator[Held]:
    """The blocks of one text. Of a digest's, only those that begin on a line that someone has `typed`."""
    is_active_context = role_named(tree.file.rpartition("/")[2]) == "activeContext"
    top = Held("", tree.file, 0, "", "", "", "", nature=Nature.NEWS if is_active_context else Nature.LASTING)
    parents: dict[Block | None, Held] = {None: top}
    in_digests: set[Block | None] = set()
    for block in tree.blocks:
        parent = parents[block.parent]
        if block.digest or block.parent in in_digests:
            in_digests.add(block)
            parents[block] = parent
            if block.start in typed and not block.digest:
                yield _held(tree, block, ids[block] or tree.ids[block], parent, conventions)._replace(
                    nature=Nature.NOTE
                )
        else:
            parents[block] = _held(tree, block, ids[block] or tree.ids[block], parent, conventions)
            yield parents[block]


def held_in_retired(retired: Retired) -> list[Held]:
    tree = fragment_tree(
        retired.text, None if retired.entry.form == UNDATED else retired.entry, file=retired.file
    )
    return [block._replace(archived=True) for block in held_in(tree, tree.ids, USUAL)]


def digests_in(tree: Tree, file: str) -> Iterator[Held]:
    """Each digest as one block, whose id is its address."""
    for block in tree.blocks:
        if block.digest:
            title = first_line_title(tree.lines[block.own_end - 1])
            yield Held(tree.ids[block], file, block.start + 1, "", title, title, tree.ids[block])


def digest_lines_in(tree: Tree, typed: Collection[int] = ()) -> Iterator[str]:
    for digest in tree.outline.digests:
        for at in range(digest.start, digest.end):
            if at not in typed:
                yield tree.lines[at].strip()
