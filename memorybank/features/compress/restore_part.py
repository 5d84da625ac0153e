"""Bring back some of what a file has archived, and leave its digests as they are but for that."""

from collections.abc import Collection, Iterator, Sequence

from memorybank.archive.contents import StandsFor
from memorybank.archive.expansion import Expanded, Expansion
from memorybank.archive.folding import DigestLine, Fold, Folded, fold_of, stretches_of, without_empty_groups
from memorybank.features.compress.marker import thinned_lead
from memorybank.markdown.blocks import Block
from memorybank.markdown.digests import files_lead, history_lead
from memorybank.markdown.lines import heading_level, is_filler
from memorybank.markdown.tree import Tree


def _with_blank_lines(lines: Sequence[str], returning: range, archived: Collection[int]) -> Iterator[int]:
    """The lines, and on each side the archived blank line that set them apart, unless a live one does."""
    yield from returning
    for side in (range(returning.start - 1, -1, -1), range(returning.stop, len(lines))):
        nearest_live = next((at for at in side if at not in archived), None)
        if nearest_live is not None and lines[nearest_live].strip() and not lines[side[0]].strip():
            yield side[0]


def lines_of(block: Block, tree: Tree, archived: set[int]) -> set[int]:
    """The archived lines of a block, with the headings and lead-ins above it. An entry comes back whole."""
    entries = [each for each in (block, *block.ancestors()) if each.entry and each.start in archived]
    whole = entries[0] if entries else block
    ranges = [range(whole.start, whole.end)]
    for outer in whole.ancestors():
        ranges.append(range(outer.start, outer.entry.lead_end if outer.entry else outer.own_end))
    returning: set[int] = set()
    for lines in ranges:
        if not archived.isdisjoint(lines):
            returning.update(_with_blank_lines(tree.lines, lines, archived - returning))
    return returning & archived


def _body_without(body: Sequence[DigestLine], returning: Collection[int]) -> list[DigestLine]:
    """Without the lines whose sources are all live again."""
    staying = [line for line in body if not line.sources or any(at not in returning for at in line.sources)]
    return without_empty_groups(staying)


def _list_without(fold: Fold, archives: Collection[str]) -> Fold | None:
    files = [name for name in fold.files if name not in archives]
    body = [line for line in fold.body if line.text and not any(name in line.text for name in archives)]
    lead = files_lead(len(files), len(body))
    return (
        fold._replace(files=files, lead=lead, body=[DigestLine(""), *body] if body else []) if files else None
    )


def _fold_without(fold: Fold, expanded: Expanded, tree: Tree, returning: Collection[int]) -> Fold | None:
    left = set().union(*fold.stretches).difference(returning)
    if all(is_filler(tree.lines[at]) for at in left):
        return None
    if len(left) == sum(map(len, fold.stretches)):
        return fold
    if fold.kind is StandsFor.THINNED:
        lead = thinned_lead(tree, left, with_names=True)
    else:
        pieces = [placed.original.piece for placed in expanded.placed if placed.start in left]
        dates = [piece.date for piece in pieces if piece.date]
        lead = history_lead(heading_level(fold.lead), sum(bool(piece.form) for piece in pieces), dates)
    return fold._replace(stretches=stretches_of(left), lead=lead, body=_body_without(fold.body, returning))


def refolded(
    live: Sequence[str], expansion: Expansion, tree: Tree, returning: Collection[int], files: Collection[str]
) -> Folded:
    """The file with these lines of its expansion live again, and these archives' files off its list."""
    folds = []
    for expanded in expansion.digests:
        fold = fold_of(expanded, live)
        if fold.kind is StandsFor.FILES:
            folds.append(_list_without(fold, files))
        else:
            folds.append(_fold_without(fold, expanded, tree, returning))
    return Folded(expansion, tree, [fold for fold in folds if fold])
