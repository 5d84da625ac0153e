"""Merge two versions of a file entry by entry, from the three texts alone.

A merge by lines is tried first, since it changes least. It is not enough where both sides add at one spot,
which it calls a conflict, nor where it fuses two new entries that share some of their lines. And where
headings repeat, it may take one section for another.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.features.merge.diff3 import Merged, Style, Versions, merge_lines
from memorybank.features.merge.node_merge import merge_nodes
from memorybank.features.merge.nodes import Node, NodeKind, read_nodes
from memorybank.markdown.lines import PIN, ending, is_pin, line_end, split_lines, with_line_end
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


def _merge_ended(texts: Versions[str], style: Style, conventions: Conventions) -> Merged:
    files = texts.map(lambda text: read_nodes(text, conventions))
    by_lines = merge_lines(texts, style)
    if not by_lines.conflicts:
        merged = read_nodes(by_lines.text, conventions)
        if _is_sound(merged, files) and _keeps_sections_apart(merged, files):
            return by_lines
    by_nodes = merge_nodes(files, style)
    conflicts = sum(node.conflicts for node in by_nodes.below())
    if conflicts or reads_back(by_nodes, conventions):
        return Merged(by_nodes.render(), conflicts)
    return by_lines


def _pinned_lines(text: str) -> set[str]:
    lines = filter(None, map(str.strip, text.splitlines()))
    return {below for line, below in itertools.pairwise(lines) if is_pin(line)}


def _with_pins_in_place(merged: str, texts: Versions[str]) -> str:
    """An entry that one side added may have landed between a pin and the block that the other side pinned."""
    pinned, now = _pinned_lines(texts.ours) | _pinned_lines(texts.theirs), _pinned_lines(merged)
    lines: list[str] = []
    waiting: list[int] = []
    for line, below in itertools.pairwise([*split_lines(merged), ""]):
        if waiting and line.strip() in pinned - now:
            lines.append(lines.pop(waiting.pop()))
        if is_pin(line) and below.strip() not in pinned:
            waiting.append(len(lines))
        lines.append(line)
    return "".join(lines)


def merge(
    base: str, ours: str, theirs: str, conventions: Conventions = USUAL, conflict_style: str = "merge"
) -> Merged:
    """Both sides' entries whole and in date order. What really clashes is left between conflict markers."""
    texts = Versions(base, ours, theirs)
    if not texts.clash:
        return Merged(texts.changed)
    end = _merged_line_end(texts)
    merged = _merge_ended(
        texts.map(lambda text: with_ended_lines(text, end)), Style(end, conflict_style), conventions
    )
    if PIN in merged.text and not merged.conflicts:
        merged = Merged(_with_pins_in_place(merged.text, texts))
    if texts.map(_lacks_last_line_end).changed and not merged.conflicts:
        return Merged(merged.text.removesuffix(end))
    return merged


# Resolve the conflict markers that a merge without the driver has left.
#
# <<<<<<< HEAD
# our lines
# ||||||| base       only with git's `diff3` style
# the base's lines
# =======
# their lines
# >>>>>>> side

_OPENER, _BASE, _DIVIDER, _CLOSER = "<<<<<<<", "|||||||", "=======", ">>>>>>>"
_WHOLE_HUNKS = ([_OPENER, _DIVIDER, _CLOSER], [_OPENER, _BASE, _DIVIDER, _CLOSER])


class Sides(NamedTuple):
    """The whole file as each side would have it. That makes whole again what git cut into hunks."""

    ours: str
    theirs: str
    hunks: int
    marker: str
    """The line that closes the first hunk, which names the other side."""
    replaces_base_text: bool
    """Whether a `diff3` hunk shows that the sides did more than add."""


class _Hunk(NamedTuple):
    """The lines that one conflict's markers are on."""

    opener: int
    ours_end: int
    divider: int
    closer: int


def _hunks(lines: Sequence[str]) -> Iterator[_Hunk]:
    """Each conflict whose markers are all there, in the right order."""
    markers: list[str] = []
    places: list[int] = []
    for at, line in enumerate(lines):
        first_word = line.rstrip().partition(" ")[0]
        if first_word == _OPENER or (markers and first_word in (_BASE, _DIVIDER, _CLOSER)):
            markers.append(first_word)
            places.append(at)
        if first_word == _CLOSER:
            if markers in _WHOLE_HUNKS:
                yield _Hunk(opener=places[0], ours_end=places[1], divider=places[-2], closer=places[-1])
            markers, places = [], []


def _real_hunks(lines: Sequence[str], starts: Collection[int]) -> list[_Hunk]:
    """A conflict in a code block may be an example. It is real if it has the labels of one outside."""

    def labels(hunk: _Hunk) -> tuple[str, str]:
        return lines[hunk.opener], lines[hunk.closer].rstrip()

    hunks = list(_hunks(lines))
    real_labels = {labels(hunk) for hunk in hunks if hunk.opener in starts}
    return [hunk for hunk in hunks if labels(hunk) in real_labels]


def sides_of(text: str, starts: Collection[int]) -> Sides | None:
    """None if the text has no conflict. `starts` are the lines where conflicts open outside code."""
    lines = split_lines(text)
    hunks = _real_hunks(lines, starts)
    if not hunks:
        return None
    ours, theirs = list(lines), list(lines)
    base_lines = []
    for hunk in reversed(hunks):
        whole = slice(hunk.opener, hunk.closer + 1)
        ours[whole] = lines[hunk.opener + 1 : hunk.ours_end]
        theirs[whole] = lines[hunk.divider + 1 : hunk.closer]
        base_lines += lines[hunk.ours_end + 1 : hunk.divider]
    marker = lines[hunks[0].closer].rstrip()
    return Sides("".join(ours), "".join(theirs), len(hunks), marker, any(map(str.strip, base_lines)))


def _frame(file: Node, other: Node) -> list[str]:
    """The keys of all but the entries, and but the headings that were added only to hold new ones."""
    shared = {node.key for node in other.below()}
    keys = []
    for node in file.below():
        holds_only_new_entries = all(child.entry and child.key not in shared for child in node.children)
        was_added_for_them = node.key not in shared and node.children and holds_only_new_entries
        if not node.entry and not was_added_for_them:
            keys.append(node.key)
    return sorted(keys)


def _openings_only_in(file: Node, other: Node) -> set[str]:
    """The first lines of the entries that the other file lacks."""
    shared = {node.key for node in other.below() if node.entry}
    return {node.first_line for node in file.below() if node.entry and node.key not in shared}


def _only_added_entries(sides: Sides, conventions: Conventions) -> bool:
    if sides.replaces_base_text:
        return False
    ours, theirs = read_nodes(sides.ours, conventions), read_nodes(sides.theirs, conventions)
    # Two entries that differ but open with the same line may as well be two edits of one.
    if _openings_only_in(ours, theirs) & _openings_only_in(theirs, ours):
        return False
    return _frame(ours, theirs) == _frame(theirs, ours)


def resolve(sides: Sides, base: str | None, conventions: Conventions) -> str | None:
    """The file with fewer conflicts, if that can be done. With no base, only added entries are safe."""
    if base is not None:
        merged = merge(base, sides.ours, sides.theirs, conventions)
        return merged.text if merged.conflicts < sides.hunks else None
    if not _only_added_entries(sides, conventions):
        return None
    merged = merge("", sides.ours, sides.theirs, conventions)
    return None if merged.conflicts else merged.text
