"""Merge two versions of a file entry by entry, from the three texts alone.

A merge by lines is tried first, since it changes least. It is not enough where both sides add at one spot,
which it calls a conflict, nor where it fuses two new entries that share some of their lines. And where
headings repeat, it may take one section for another.
"""

from collections import Counter
from collections.abc import Iterator

from memorybank.features.merge.diff3 import Merged, merge_lines
from memorybank.features.merge.node_merge import merge_nodes
from memorybank.features.merge.nodes import Node, NodeKind, read_nodes
from memorybank.features.merge.versions import Versions
from memorybank.markdown.lines import ending, line_end, with_line_end
from memorybank.markdown.outline import USUAL, Conventions

Headings = tuple[str, ...]


def _count_keys(file: Node) -> Counter[str]:
    return Counter(node.key for node in file.below() if not node.is_prose)


def _is_sound(merged: Node, files: Versions[Node]) -> bool:
    """Whether a merge by lines has kept whole all that either side added, and doubled nothing."""
    keys = files.map(_count_keys)
    in_either = keys.ours | keys.theirs
    added = in_either - keys.base
    return added <= _count_keys(merged) <= in_either


def _sections(parent: Node, path: Headings = ()) -> Iterator[tuple[Headings, list[str]]]:
    """Each section's headings, from the outside in, and the keys of what stands right under it."""
    yield path, [node.key for node in parent.children if node.kind is not NodeKind.SECTION]
    for node in parent.children:
        if node.kind is NodeKind.SECTION:
            yield from _sections(node, (*path, node.key))


def _keeps_sections_apart(merged: Node, files: Versions[Node]) -> bool:
    """Whether a merge by lines has surely given no section an edit that was made to a similar one."""
    paths = files.map(lambda file: [path for path, _ in _sections(file)])
    if paths.base == paths.ours == paths.theirs:
        return True
    if any(len(set(version)) < len(version) for version in paths):
        return False  # only pairing can tell sections with the same headings apart
    base, ours, theirs = files.map(lambda file: dict(_sections(file)))
    for path, content in _sections(merged):
        if path in base and path in ours and path in theirs:
            contents = Versions(base[path], ours[path], theirs[path])
            if not contents.clash and content != contents.changed:
                return False
    return True


def _count_openings(file: Node) -> Counter[str]:
    return Counter(node.first_line for node in file.below() if node.entry or node.digest)


def reads_back(file: Node, conventions: Conventions) -> bool:
    """Whether each entry and digest is still one when the text is read again.

    One that has landed below a code fence that was never closed is not.
    """
    reread = read_nodes(file.render(), conventions)
    return _count_openings(file) <= _count_openings(reread)


def _lacks_last_line_end(text: str) -> bool:
    return bool(text) and not ending(text[-1])


def with_ended_lines(text: str, end: str) -> str:
    """The text with this line end, on its last line too. A text that mostly has it keeps its others."""
    if line_end(text) != end:
        text = with_line_end(text, end)
    return text + end if _lacks_last_line_end(text) else text


def _merged_line_end(texts: Versions[str]) -> str:
    """An empty version has no line ends, so it goes along with another."""
    base, ours, theirs = texts
    return Versions(base or theirs, ours or theirs, theirs or ours).map(line_end).changed


def _merge_ended(texts: Versions[str], end: str, conventions: Conventions) -> Merged:
    files = texts.map(lambda text: read_nodes(text, conventions))
    by_lines = merge_lines(texts, end)
    if not by_lines.conflicts:
        merged = read_nodes(by_lines.text, conventions)
        if _is_sound(merged, files) and _keeps_sections_apart(merged, files):
            return by_lines
    by_nodes = merge_nodes(files, end)
    conflicts = sum(node.conflicts for node in by_nodes.below())
    if conflicts or reads_back(by_nodes, conventions):
        return Merged(by_nodes.render(), conflicts)
    return by_lines


def merge(base: str, ours: str, theirs: str, conventions: Conventions = USUAL) -> Merged:
    """Both sides' entries whole and in date order. What really clashes is left between conflict markers."""
    texts = Versions(base, ours, theirs)
    if not texts.clash:
        return Merged(texts.changed)
    end = _merged_line_end(texts)
    merged = _merge_ended(texts.map(lambda text: with_ended_lines(text, end)), end, conventions)
    if texts.map(_lacks_last_line_end).changed and not merged.conflicts:
        return Merged(merged.text.removesuffix(end))
    return merged
