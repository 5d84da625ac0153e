"""Find the units that say the same, and choose the copy that stays."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from memorybank.bank.roles import ROLES
from memorybank.features.compress.fit.classifying import ClassifiedFile
from memorybank.features.compress.fit.units import Sort, Unit
from memorybank.markdown.blocks import Kind
from memorybank.markdown.notes import CATEGORIES
from memorybank.words.likeness import SHORTEST_REPEAT
from memorybank.words.normal import without_markup

_ROLE_OF_SECTION = {category.section: category.role for category in CATEGORIES.values()}


def _misfit(file: ClassifiedFile, unit: Unit) -> tuple[bool, bool, int]:
    """Sorts first the copy that is live state, then one in the file where its kind of section belongs."""
    line, role = unit.blocks[0].start, file.file.role
    kinds = [section.kind for section in file.history.outline.sections if section.start <= line < section.end]
    is_at_home = any(_ROLE_OF_SECTION.get(kind) == role for kind in kinds) if role else False
    return line not in file.state_lines, not is_at_home, ROLES.index(role) if role else len(ROLES)


def mark_duplicates(files: Sequence[ClassifiedFile], to_cut: Collection[str]) -> None:
    """Make all copies but one DUPLICATE. A copy in a file that is not `to_cut` stays anyway."""
    copies: dict[str, list[tuple[ClassifiedFile, Unit]]] = defaultdict(list)
    for file in files:
        tree = file.history.tree
        for unit in file.in_place:
            first = unit.blocks[0]
            words = "".join(without_markup(tree.own_text(block)) for block in unit.blocks).casefold()
            stands_alone = not first.children or first.kind is Kind.TABLE
            if stands_alone and first.kind is not Kind.ROW and len(words.encode()) >= SHORTEST_REPEAT:
                # A task that is open in one place and ticked in another is no repeat.
                copies[f"{unit.sort is Sort.TASK}{words}"].append((file, unit))
    for same in copies.values():
        if len(same) > 1:
            (home, keeper), *others = sorted(same, key=lambda copy: (copy[0].path in to_cut, _misfit(*copy)))
            keeper.chance = max(unit.chance for _, unit in same)
            for file, unit in others:
                unit.sort = Sort.DUPLICATE
                file.copy_of[unit.blocks[0].start] = home.history.tree.ids[keeper.blocks[0]]
