"""Splice drafts into the bank's files one after another, in memory."""

import functools
import re
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, refuse_large_file
from memorybank.errors import Finding
from memorybank.features.update.drafting import Addition
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Entry
from memorybank.markdown.splice import splice

_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z]|brief)")  # active|Context, project|brief


class Written(NamedTuple):
    id: str
    file: str
    section: str
    line: int
    title: str
    category: str | None


class Insertions:
    def __init__(self, bank: Bank) -> None:
        self.bank = bank
        self.edited: dict[str, BankFile] = {}
        """By path, each changed file as it will be."""
        self.written: list[Written] = []
        self.entries: list[Entry] = []
        self.warnings: list[Finding] = []

    def add(self, addition: Addition) -> None:
        path = addition.file.path
        before = self.edited.get(path) or self._with_title_if_new(addition.file)
        conventions = self.bank.workspace.config.conventions
        locate = functools.partial(self.bank.locate, path)
        spliced = splice(before.text, self.bank.outline(before), addition.draft, conventions, locate)
        after = self.bank.edited(before, spliced.text)
        refuse_large_file(path, after.content.data)
        self.edited[path] = after
        self.bank.remember(after, spliced.outline)

        entry, line = spliced.entry, spliced.entry.start + 1
        self._move_down(path, line, by=len(split_lines(after.text)) - len(split_lines(before.text)))
        self.written.append(Written(entry.id, path, spliced.section, line, entry.title, entry.category))
        self.entries.append(entry)
        if spliced.closer:
            message = f"A block was left open above the new text, so {spliced.closer} was added to close it."
            self.warnings.append(Finding("open-fence", path, line, message, "move it if it ends earlier"))

    def changes(self) -> list[Change]:
        changes = []
        for path, after in self.edited.items():
            before = self.bank.files.get(path)
            changes.append(
                Change(after.content.path, before.content.data if before else None, after.content.data)
            )
        return changes

    def _with_title_if_new(self, file: BankFile) -> BankFile:
        if file.content.exists:
            return file
        title = _BETWEEN_WORDS.sub(" ", file.content.path.stem).title()
        return self.bank.edited(file, f"# {title}\n")

    def _move_down(self, path: str, line: int, by: int) -> None:
        """Keep the line numbers of earlier insertions true, where a new one goes above them."""
        for index, earlier in enumerate(self.written):
            if earlier.file == path and earlier.line >= line:
                self.written[index] = earlier._replace(line=earlier.line + by)
