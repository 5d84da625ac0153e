"""Find the units that say the same, and choose the copy that stays."""

from collections.abc import Collection, Sequence

from memorybank.bank.bank import Bank
from memorybank.features.compress.fit.classifying import ClassifiedFile
from memorybank.features.compress.fit.units import Sort, Unit
from memorybank.markdown.duplicates import Wordings
from memorybank.memory.leftovers import Copy, duplicates


def mark_duplicates(bank: Bank, files: Sequence[ClassifiedFile], to_cut: Collection[str]) -> None:
    """Make all copies but one DUPLICATE. A copy in a file that is not `to_cut` stays anyway."""
    units: dict[Copy, tuple[ClassifiedFile, Unit]] = {}
    for file in files:
        wordings = Wordings(file.history.tree, has_role=bool(file.file.role))
        for unit in file.in_place:
            if len(unit.blocks) == 1:
                units[Copy(wordings.key(unit.blocks[0]), file.path, unit.blocks[0].start)] = file, unit
    for keeper, *others in duplicates(bank, units, preferred=lambda copy: copy.file not in to_cut):
        units[keeper][1].chance = max(units[copy][1].chance for copy in (keeper, *others))
        for copy in others:
            file, unit = units[copy]
            unit.sort = Sort.DUPLICATE
            file.duplicates.add(copy.line)
