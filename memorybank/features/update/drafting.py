"""Turn a request into drafts, and choose the file and the section for each."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.roles import decision_log, role_named
from memorybank.errors import MbError
from memorybank.features.update.request import SECTION_OF_PHASE, UpdateRequest
from memorybank.markdown.dates import parse_day
from memorybank.markdown.notes import CATEGORIES, CLOSED, Category, Closure, Suffixes, first_words
from memorybank.markdown.outline import Entry, latest_day, section_kind
from memorybank.markdown.splice import Draft


class Addition(NamedTuple):
    """A draft, and the file that it is for."""

    file: BankFile
    draft: Draft

    def closing(self, entries: Sequence[Entry]) -> "Addition":
        """The same, with a `(closes …)` for each of these."""
        closures = tuple(Closure(entry.id, first_words(entry.title)) for entry in entries)
        suffixes = self.draft.suffixes._replace(closes=closures)
        return Addition(self.file, self.draft._replace(suffixes=suffixes))

    def finishing(self, open_plans: Sequence[Entry]) -> "Addition":
        """The same, with a `(closes …)` for its plan where the dates would not show that it is the result."""
        draft = self.draft
        day, (closes, spec, by) = draft.date.isoformat(), draft.suffixes
        is_in_the_log = self.file.role == "activeContext" and section_kind(draft.section) == "recent"
        for plan in open_plans if not draft.category else ():
            is_own_plan = (plan.spec, plan.by) == (spec, by) and (plan.date or "") <= day
            if is_own_plan and (plan.date == day or not is_in_the_log):
                closes = (*closes, Closure(plan.id, ""))
        return Addition(self.file, draft._replace(suffixes=draft.suffixes._replace(closes=closes)))


def _file_of_role(bank: Bank, role: str) -> BankFile:
    """Where the bank has no file for the role, activeContext stands in."""
    return bank.file_at(bank.roles.get(role) or bank.roles.get("activeContext", "activeContext.md"))


def _usual_file(bank: Bank, category: Category | None) -> BankFile:
    """Where a note of this category goes, or with none an entry. Roo's banks have a file for decisions."""
    if category and category.name == "Decision" and (log := decision_log(bank.files)):
        return bank.files[log]
    return _file_of_role(bank, category.role if category else "activeContext")


def _file_named(bank: Bank, name: str) -> BankFile:
    """The file that `--to` names. That of a role need not exist yet."""
    role = role_named(name) if "/" not in name else None
    if role and bank.roles.get(role) not in (*bank.files, *bank.unreadable):
        return bank.file_at(bank.roles.get(role, f"{role}.md"))
    file = bank.resolve(name)
    if file.is_archive:
        raise MbError(
            f"{file.path} is an archive, which agents do not read.", "Choose a live file with --to."
        )
    return file


class Drafter:
    """Drafts the parts of one request.

    `--to` and `--section` steer only its main part: the entry; without one, the notes; without those,
    the lines that close something. Every other part goes to its usual place.
    """

    def __init__(self, bank: Bank, request: UpdateRequest, today: datetime.date) -> None:
        self._bank, self._request, self._today = bank, request, today
        self._conventions = bank.workspace.config.conventions
        self._date = today if request.date is None else parse_day(request.date, self._conventions.date_order)
        if self._date.isoformat() > latest_day(today):
            raise MbError(f"The date {self._date} is in the future.", "Leave --date out to use today's.")

    def entry_and_notes(self) -> list[Addition]:
        request = self._request
        additions = [self._entry()] if request.title else []
        for note in request.notes:
            category = CATEGORIES[note.category]
            draft = self._draft(note.text, category.section, category.name)
            additions.append(self._placed(draft, category, is_main=not request.title))
        return additions

    def closing_line(self, closed: Entry) -> Addition:
        """With nothing else to write, a closure goes where a reader of the closed note will see it."""
        category = CATEGORIES.get(closed.category or "")
        kind = category.section if category else "recent"
        is_main = not (self._request.title or self._request.notes)
        return self._placed(self._draft(CLOSED, kind, CLOSED), category, is_main=is_main)

    def _entry(self) -> Addition:
        request = self._request
        draft = self._draft(request.title, SECTION_OF_PHASE[request.phase], None)
        join_log = bool(request.to) and not request.section and request.phase == "act"
        draft = draft._replace(body=request.body, join_log=join_log)
        return self._placed(draft, None, is_main=True)

    def _draft(self, title: str, section_kind: str, category: str | None) -> Draft:
        return Draft(
            self._date,
            title,
            self._conventions.title_of(section_kind),
            category=category,
            suffixes=Suffixes(spec=self._request.spec, by=self._request.by),
            rank=self._request.rank if category == "Principle" else None,
            backdated=self._date < self._today,
        )

    def _placed(self, draft: Draft, category: Category | None, *, is_main: bool) -> Addition:
        if is_main and self._request.section:
            draft = draft._replace(section=self._request.section)
        if is_main and self._request.to:
            return Addition(_file_named(self._bank, self._request.to), draft)
        return Addition(_usual_file(self._bank, category), draft)
