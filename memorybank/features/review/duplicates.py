"""`duplicate`: the same statement elsewhere.

The same words can say something else under another heading, as `Needs a bearer token` does under each of two
endpoints. So a copy is certain only if it is in the same list, or if each file has it once. What is repeated
in the bodies of dated entries is history, and is left alone.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.roles import ROLES
from memorybank.features.review.doubts import FIX, Code, Doubt
from memorybank.features.review.reading import Reviewed
from memorybank.markdown.notes import CATEGORIES
from memorybank.markdown.sections import LIVE_STATE
from memorybank.memory.leftovers import repeated_entries
from memorybank.memory.memory import Memory

_ROLE_OF_SECTION = {category.section: category.role for category in CATEGORIES.values()}


class Repeat(NamedTuple):
    doubt: Doubt
    keeper: str
    """The id of the copy that stays."""


def _of_entries(memory: Memory) -> Iterator[Repeat]:
    for keeper, *others in repeated_entries(memory):
        for record in others:
            text, why = record.text.partition("\n")[0].strip(), f"The same is at {keeper.file}:{keeper.line}."
            yield Repeat(
                Doubt(record.entry.id, Code.DUPLICATE, record.file, record.line, text, why, FIX),
                keeper.entry.id,
            )


def _of_lines(memory: Memory, copies: Sequence[Reviewed]) -> Iterator[Repeat]:
    def misfit(line: Reviewed) -> tuple[bool, bool, int]:
        """Sorts first the copy that is live state, then one in the file where its kind of section belongs."""
        role = memory.bank.files[line.file].role
        is_at_home = bool(role) and _ROLE_OF_SECTION.get(line.section) == role
        return line.section not in LIVE_STATE, not is_at_home, ROLES.index(role) if role else len(ROLES)

    first_in_list: dict[tuple[str, int], Reviewed] = {}
    for line in copies:
        first_in_list.setdefault((line.file, line.parent), line)
    lists_in = Counter(file for file, _ in first_in_list)
    keeper = min(first_in_list.values(), key=misfit)
    for line in copies:
        first = first_in_list[line.file, line.parent]
        other = keeper if line is first else first
        if line is not keeper and (line is not first or line.file != keeper.file):
            is_certain = line is not first or (line.stands_alone and max(lists_in.values()) == 1)
            fix = FIX if is_certain else f"mb close {line.id}"
            why = f"The same is at {other.file}:{other.number}."
            if is_certain or line.id != keeper.id:  # `mb close` would take both
                yield Repeat(
                    Doubt(line.id, Code.DUPLICATE, line.file, line.number, line.text, why, fix), keeper.id
                )


def repeats(memory: Memory, lines: Sequence[Reviewed]) -> list[Repeat]:
    """The longest first."""
    copies = defaultdict(list)
    for line in lines:
        if line.key:
            copies[line.key].append(line)
    found = list(_of_entries(memory))
    for same in copies.values():
        found += _of_lines(memory, same) if len(same) > 1 else ()
    return sorted(found, key=lambda repeat: (repeat.doubt.fix != FIX, -len(repeat.doubt.text)))
