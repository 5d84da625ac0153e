"""What a digest says, and how that is set out as a list in which no date, title or label comes twice."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from memorybank.archive.folding import DigestLine

Count = Callable[[str], int]
"""Gives the tokens of a text."""

_NEEDS_ESCAPING = re.compile(r"^(?=#{1,6} |```|~~~|<|\[[ xX~/-]\])")
"""What was harmless inside a sentence could open a block at the start of a bullet."""


class Said(NamedTuple):
    """One paragraph of a digest."""

    date: str | None
    path: tuple[str, ...]
    """The title and labels that it is shown under."""
    text: str
    """Empty where the path says it all."""
    sources: tuple[int, ...]
    """The first lines of the blocks that it comes from."""


Summary = Mapping[int, Sequence[Said]]
"""What a digest says for each entry, by the entry's first line."""


class _ListItem(NamedTuple):
    line: DigestLine
    nested: Sequence["_ListItem"] = ()


def _under(lead: str, colon: str, inner: list[_ListItem], sources: tuple[int, ...]) -> _ListItem:
    """One bullet goes on its lead's line, and several below it."""
    if not inner:
        return _ListItem(DigestLine(lead, sources))
    if lead.endswith("…"):  # what followed on its line would read as the rest of its sentence
        return _ListItem(DigestLine(lead), inner)
    if len(inner) > 1:
        return _ListItem(DigestLine(lead + colon), inner)
    line, nested = inner[0]
    return _ListItem(line._replace(text=f"{lead}{colon} {line.text}"), nested)


def _bullets(paragraphs: Sequence[Said], depth: int) -> list[_ListItem]:
    """The bullets at this depth, where the date is the first and the labels follow."""
    groups: dict[str | int, list[Said]] = {}
    for index, said in enumerate(paragraphs):
        leads = (said.date, *said.path) if said.date else said.path
        groups.setdefault(leads[depth] if depth < len(leads) else index, []).append(said)
    bullets = []
    for lead, group in groups.items():
        if isinstance(lead, str):
            colon = "" if lead == group[0].date else ":"
            bullets.append(_under(lead, colon, _bullets(group, depth + 1), group[0].sources))
        elif group[0].text:
            bullets.append(_ListItem(DigestLine(group[0].text, group[0].sources)))
    return bullets


def _lines(bullets: Sequence[_ListItem], indent: str) -> list[DigestLine]:
    lines = []
    for line, nested in bullets:
        text = _NEEDS_ESCAPING.sub(r"\\", line.text)
        lines += [line._replace(text=f"{indent}- {text}"), *_lines(nested, indent + "  ")]
    return lines


def set_out(paragraphs: Sequence[Said]) -> list[DigestLine]:
    """The paragraphs as a nested list.

    - 2025-03-02
      - Queue: Jobs must survive a restart.
      - Exports:
        - The writer silently drops long rows.
        - They are not yet rate-limited.
    """
    return _lines(_bullets(paragraphs, 0), "")


def as_text(paragraphs: Sequence[Said]) -> str:
    return "".join(f"{line.text}\n" for line in set_out(paragraphs))
