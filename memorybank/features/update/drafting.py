"""Turn a request into drafts, skip those that the bank has already, and splice the rest in, in memory."""

import datetime
import functools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import Change, refuse_large_file
from memorybank.bank.roles import decision_log, role_named
from memorybank.errors import Finding, MbError
from memorybank.features.update.request import SECTION_OF_PHASE, UpdateRequest
from memorybank.git.repository import is_more_private
from memorybank.markdown.dates import parse_day
from memorybank.markdown.lines import is_rule, is_table_rule, split_lines
from memorybank.markdown.notes import (
    CATEGORIES,
    CLOSED,
    PARTIAL,
    Category,
    Closure,
    Suffixes,
    first_words,
    note_id,
    split_suffixes,
)
from memorybank.markdown.outline import Conventions, Entry, latest_day, section_kind
from memorybank.markdown.splice import Draft, Uncompressed, as_body, splice
from memorybank.memory.memory import Memory, Record
from memorybank.words.patterns import regex
from memorybank.words.terms import unescaped

# Turn a request into drafts, and choose the file and the section for each.


class Addition(NamedTuple):
    """A draft, and the file that it is for."""

    file: BankFile
    draft: Draft

    def closing(self, entries: Sequence[Entry]) -> "Addition":
        """The same, with a `(closes …)` for each of these."""
        closures = tuple(Closure(entry.id, first_words(entry.title)) for entry in entries)
        suffixes = self.draft.suffixes._replace(closes=closures)
        return Addition(self.file, self.draft._replace(suffixes=suffixes))

    def follows(self, plan: Entry) -> bool:
        """Whether it is an entry of the plan's author and spec, and of its day or a later one."""
        draft = self.draft
        is_theirs = (plan.spec, plan.by) == (draft.suffixes.spec, draft.suffixes.by)
        return not draft.category and is_theirs and (plan.date or "") <= draft.date.isoformat()

    def finishing(self, plans: Sequence[Entry]) -> "Addition":
        """The same, with a `(closes …)` for its plan where the dates would not show that it is the result."""
        draft = self.draft
        is_in_the_log = self.file.role == "activeContext" and section_kind(draft.section) == "recent"
        unshown = [plan for plan in plans if plan.date == draft.date.isoformat() or not is_in_the_log]
        closes = (*draft.suffixes.closes, *(Closure(plan.id, "") for plan in unshown))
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
        title = request.title
        if request.phase == "partial" and PARTIAL not in title:
            words, suffixes = split_suffixes(title)
            title = f"{words} {PARTIAL}{suffixes.render()}"
        draft = self._draft(title, SECTION_OF_PHASE[request.phase], None)
        join_log = bool(request.to) and not request.section and request.phase != "plan"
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


# Splice drafts into the bank's files one after another, in memory.

_BETWEEN_WORDS = regex(r"(?<=[a-z])(?=[A-Z]|brief)")  # active|Context, project|brief


class Written(NamedTuple):
    id: str
    file: str
    section: str
    line: int
    title: str
    category: str | None


class Insertions:
    def __init__(self, memory: Memory) -> None:
        self._memory, self.bank = memory, memory.bank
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
        outline, uncompressed = self.bank.outline(before), functools.partial(self._uncompressed, before)
        spliced = splice(before.text, outline, addition.draft, conventions, locate, uncompressed)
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

    def _uncompressed(self, file: BankFile) -> Uncompressed:
        from memorybank.memory.lookup import Unfolded

        unfolded = Unfolded(self._memory, file)
        digests = {
            each.line: each.digest.start for each in unfolded.expansion.digests if each.digest.last_date
        }
        return Uncompressed(unfolded.lines, unfolded.tree.outline, digests | unfolded.live_line)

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


# Recognise a draft that the bank already has, so that running an update twice writes it once.

_LIST_MARKER = regex(r"^\s*(?:[-*+]|\d+[.)])\s+")


def _body_of(record: Record) -> str:
    indent = "  " if record.entry.form == "bullet" else ""
    return "".join(line.removeprefix(indent) for line in split_lines(record.text)[1:])


def _unformatted(text: str) -> str:
    """The text in a form that is the same before and after a Markdown formatter has been over it."""
    text = unescaped(text).replace("_", "*")
    return " ".join(text.split())


def _words(body: str) -> str:
    """A body as it is under any heading level, indentation or formatter."""
    lines = []
    for line in split_lines(as_body(body, 5)):
        if not is_rule(line) and not is_table_rule(line):
            lines.append(_LIST_MARKER.sub("- ", line).replace("|", " | "))
    return _unformatted(" ".join(lines))


def _same_notes(draft: Draft, records: Sequence[Record], closing: Collection[str]) -> Iterator[Record]:
    """The open notes with these words. An archived one counts only on its own day: later it is news again."""
    text, typed = split_suffixes(draft.title)
    spec = draft.suffixes.spec or typed.spec
    id, words = note_id(draft.category or "", text, spec), _unformatted(text)
    for record in records:
        entry = record.entry
        if entry.category != draft.category or record.closed or entry.id in closing:
            continue
        is_same = entry.id == id or (entry.spec == spec and _unformatted(entry.title) == words)
        if is_same and (not record.archived or entry.date == draft.date.isoformat()):
            yield record


def _same_entries(
    addition: Addition, records: Sequence[Record], conventions: Conventions
) -> Iterator[Record]:
    """The entries of that day in that file, with the same title, attribution and body."""
    draft = addition.draft
    title = split_suffixes(draft.title)[0]
    is_plan = conventions.kind_of(draft.section) == "focus"
    for record in records:
        entry = record.entry
        is_there_that_day = record.file == addition.file.path and entry.date == draft.date.isoformat()
        if not is_there_that_day or _unformatted(entry.title) != _unformatted(title):
            continue
        if entry.is_plan != is_plan or (is_plan and record.closed):
            continue
        if title == draft.title:
            is_attributed_alike = (draft.suffixes.spec, draft.suffixes.by) == (entry.spec, entry.by)
        else:  # the title itself ends in the likes of `(by: Ana)`
            is_attributed_alike = draft.suffixes.spec in (None, entry.spec)
        if is_attributed_alike and _words(_body_of(record)) == _words(draft.body):
            yield record


def _has_its_subject(record: Record, addition: Addition, memory: Memory) -> bool:
    """Whether the record stands under what the addition would, so that the two are duplicates."""
    from memorybank.markdown.duplicates import Wordings
    from memorybank.memory.lookup import Lookup

    trial = Insertions(memory)
    trial.add(addition)
    file = trial.edited[addition.file.path]
    tree = memory.bank.tree(file)
    (block,) = tree.blocks_in(trial.written[0].line - 1, trial.written[0].line)
    subject = Wordings(tree, has_role=bool(file.role)).subject(block)
    target = Lookup(memory).of_record(record)
    return not target or target.unfolded.wordings.subject(target.block) == subject


def find_repeat(addition: Addition, memory: Memory, closing: Collection[str]) -> Record | None:
    """What makes the addition a repeat. `closing` has the ids that the same update closes."""
    workspace = memory.bank.workspace
    in_bank = [record for record in memory.records if record.entry.form != "commit"]
    if addition.draft.category:
        alike = _same_notes(addition.draft, in_bank, closing)
    else:
        alike = _same_entries(addition, in_bank, workspace.config.conventions)
    for record in alike:
        is_private = is_more_private(workspace, record.file, than=addition.file.path)
        if not is_private and _has_its_subject(record, addition, memory):
            return record
    return None
