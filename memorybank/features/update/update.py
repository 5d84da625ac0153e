"""`mb update`: add an entry, notes and closures, all or none."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.files import LARGEST_FILE, MB, Change, read_bytes
from memorybank.bank.roles import role_named
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.update.budget_warning import overflow
from memorybank.markdown.chronology import latest_day
from memorybank.markdown.dates import parse_day
from memorybank.markdown.drafts import Draft, as_body
from memorybank.markdown.lines import split_lines
from memorybank.markdown.notes import (
    CATEGORIES,
    CLOSED,
    Closure,
    Note,
    Suffixes,
    first_words,
    note_id,
    split_suffixes,
    tidy_notes,
)
from memorybank.markdown.splice import splice
from memorybank.memory.memory import Memory, Record
from memorybank.memory.unrecorded import note_head
from memorybank.reports import Finding
from memorybank.words.secrets import refuse_secrets

LARGEST_ENTRY = MB
_SECTION_OF_PHASE = {"plan": "focus", "act": "recent"}


@dataclass(frozen=True)
class UpdateRequest:
    title: str = ""
    body: str = ""
    phase: str = "act"
    to: str | None = None
    section: str | None = None
    notes: Sequence[Note] = ()
    closes: Sequence[str] = ()
    date: str | None = None
    spec: str | None = None
    by: str | None = None
    allow_secret: bool = False


class Written(NamedTuple):
    id: str
    file: str
    section: str
    line: int
    title: str
    category: str | None


@dataclass(frozen=True)
class UpdateReport:
    written: list[Written]
    already: list[Written]
    """What was asked for and was there before."""
    closed: list[str]
    warnings: list[Finding]
    diff: str | None = None


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _checked(request: UpdateRequest) -> UpdateRequest:
    """The request with its text tidied. A body with no title gives up its first line, as in git."""
    title, _, rest = (request.title.strip() or request.body.strip().lstrip("# ")).partition("\n")
    body = "\n\n".join(filter(None, (rest, request.body))) if request.title.strip() else rest
    notes = tidy_notes(request.notes)
    texts = [title, body, request.section, request.spec, request.by, *(note.text for note in notes)]
    if not (title or notes or request.closes):
        raise MbError(
            "There is nothing to record.", "Give a TITLE, a note such as --decision TEXT, or -F - for stdin."
        )
    if request.phase not in _SECTION_OF_PHASE:
        raise MbError(f"Unknown phase '{request.phase}'.", "Use plan or act.")
    if sum(len(text.encode("utf-8", "replace")) for text in texts if text) > LARGEST_ENTRY:
        raise MbError(
            "The text is over the limit of 1 MB for an entry.", "Keep it in a file and link to that."
        )
    for flag, value in (("--spec", request.spec), ("--by", request.by)):
        if value and re.search(r"[();\r\n]", value):
            raise MbError(f"{flag} cannot hold brackets, semicolons or line breaks.", "Use a plain name.")
    if not request.allow_secret:
        refuse_secrets(*texts)
    spec, by, section = (
        _one_line(value or "") or None for value in (request.spec, request.by, request.section)
    )
    section = section and section.lstrip("# ")
    return replace(request, title=_one_line(title), body=body, notes=notes, spec=spec, by=by, section=section)


def _words(body: str) -> list[str]:
    """A body as it is under any heading level or indentation."""
    return as_body(body, 5).split()


class _Planner:
    """Works out one update against one reading of the bank."""

    def __init__(self, bank: Bank, request: UpdateRequest, today: datetime.date) -> None:
        self.bank, self._request, self._today = bank, request, today
        self._conventions = bank.workspace.config.conventions
        self._memory = Memory(bank, commits=bool(request.closes))
        self._date = (
            parse_day(request.date, self._conventions.date_order) if request.date is not None else today
        )
        if self._date.isoformat() > latest_day(today):
            raise MbError(f"The date {self._date} is in the future.", "Leave --date out to use today's.")
        self.edited: dict[str, BankFile] = {}

    def _file(self, role: str, *, steered: bool) -> BankFile:
        """The role's file; or, for the part of the update that `--to` steers, the file that it names."""
        name, roles = self._request.to if steered else None, self.bank.roles
        if not name:
            return self.bank.file_at(roles.get(role) or roles.get("activeContext", "activeContext.md"))
        wanted = role_named(name) if "/" not in name else None
        if wanted and roles.get(wanted) not in (*self.bank.files, *self.bank.unreadable):
            return self.bank.file_at(roles.get(wanted, f"{wanted}.md"))
        if not (file := self.bank.resolve(name)).live:
            raise MbError(
                f"{file.path} is an archive, which agents do not read.", "Choose a live file with --to."
            )
        return file

    def _draft(self, title: str, kind: str, category: str | None, *, steered: bool) -> Draft:
        request = self._request
        named = request.section if steered else None
        return Draft(
            self._date,
            title,
            named or self._conventions.title_of(kind),
            body="" if category else request.body,
            category=category,
            suffixes=Suffixes((), request.spec, request.by),
            backdated=self._date < self._today,
            join_log=bool(request.to) and not named and kind == "recent" and not category,
        )

    def _wanted(self) -> Iterator[tuple[BankFile, Draft]]:
        request = self._request
        if request.title:
            draft = self._draft(request.title, _SECTION_OF_PHASE[request.phase], None, steered=True)
            yield self._file("activeContext", steered=True), draft
        for name, text in request.notes:
            category, steered = CATEGORIES[name], not request.title
            yield (
                self._file(category.role, steered=steered),
                self._draft(text, category.section, name, steered=steered),
            )

    def _copy_of(self, file: BankFile, draft: Draft, closing: Sequence[str]) -> Record | None:
        """What the bank already has that makes the draft a repeat."""
        title, day = split_suffixes(draft.title)[0], draft.date.isoformat()
        _, spec, by = draft.suffixes
        id = note_id(draft.category, title) if draft.category else ""
        is_plan = self._conventions.kind_of(draft.section) == "focus"
        for record in self._memory.records:
            entry = record.entry
            if entry.form == "commit":
                continue
            if draft.category:
                current = (
                    not record.closed and id not in closing and (entry.date == day or not record.archived)
                )
                if entry.id == id and current and spec in (None, entry.spec):
                    return record
            elif (
                (entry.date, entry.title, entry.is_plan, record.file) == (day, title, is_plan, file.path)
                and (
                    spec in (None, entry.spec)
                    if title != draft.title
                    else (spec, by) == (entry.spec, entry.by)
                )
                and not (entry.is_plan and record.closed)
                and _words(_dedented(record)) == _words(draft.body)
            ):
                return record
        return None

    def _to_close(self) -> list[Record]:
        """What `--closes` names and is still open."""
        named = (self._memory.with_id(id) for id in dict.fromkeys(self._request.closes))
        return [record for copies in named for record in [r for r in copies if not r.closed][-1:]]

    def _closing_line(self, record: Record) -> tuple[BankFile, Draft]:
        """With nothing else to write, a closure goes where a reader of the closed note will see it."""
        category = CATEGORIES.get(record.entry.category or "")
        role, kind = (category.role, category.section) if category else ("activeContext", "recent")
        steered = not (self._request.title or self._request.notes)
        return self._file(role, steered=steered), self._draft(CLOSED, kind, CLOSED, steered=steered)

    def _splice(self, file: BankFile, draft: Draft, warnings: list[Finding]) -> Written:
        file = self.edited.get(file.path, file)
        if not file.content.exists:
            title = re.sub(r"(?<=[a-z])(?=[A-Z]|brief)", " ", file.content.path.stem).title()
            file = self.bank.edited(file, f"# {title}\n")
        spliced = splice(file.text, self.bank.outline(file), draft, self._conventions)
        self.edited[file.path] = after = self.bank.edited(file, spliced.text)
        if len(after.content.data or b"") > LARGEST_FILE:
            raise MbError(
                f"{file.path} would be over the limit of 10 MB for a file.", "Run `mb compress` first."
            )
        self.bank.remember(after, spliced.outline)
        entry = spliced.entry
        if spliced.closer:
            message = f"A block was left open above the new text, so {spliced.closer} was added to close it."
            warnings.append(
                Finding("open-fence", file.path, entry.start + 1, message, "move it if it ends earlier")
            )
        return Written(entry.id, file.path, spliced.section, entry.start + 1, entry.title, entry.category)

    def plan(self) -> UpdateReport:
        closing = self._to_close()
        ids = [record.entry.id for record in closing]
        drafts, already = [], []
        for file, draft in self._wanted():
            if copy := self._copy_of(file, draft, ids):
                already.append(
                    Written(copy.entry.id, copy.file, draft.section, copy.line, draft.title, draft.category)
                )
            else:
                drafts.append((file, draft))
        closures = [Closure(record.entry.id, first_words(record.entry.title)) for record in closing]
        if drafts:
            drafts[0] = drafts[0][0], _closing(drafts[0][1], closures)
        else:
            for record, closure in zip(closing, closures, strict=True):
                file, draft = self._closing_line(record)
                drafts.append((file, _closing(draft, [closure])))

        written: list[Written] = []
        warnings: list[Finding] = []
        for file, draft in drafts:
            before = len(split_lines(self.edited.get(file.path, file).text))
            new = self._splice(file, draft, warnings)
            added = len(split_lines(self.edited[file.path].text)) - before
            written = [
                w._replace(line=w.line + added) if w.file == new.file and w.line >= new.line else w
                for w in written
            ]
            written.append(new)
        return UpdateReport(written, already, ids, warnings)


def _closing(draft: Draft, closures: Sequence[Closure]) -> Draft:
    return replace(draft, suffixes=draft.suffixes._replace(closes=tuple(closures)))


def _dedented(record: Record) -> str:
    indent = "  " if record.entry.form == "bullet" else ""
    return "".join(line.removeprefix(indent) for line in split_lines(record.text)[1:])


def update(
    workspace: Workspace, request: UpdateRequest, today: datetime.date, *, dry_run: bool = False
) -> UpdateReport:
    request = _checked(request)

    def plan() -> tuple[list[Change], tuple[_Planner, UpdateReport]]:
        planner = _Planner(Bank(workspace, dry_run=dry_run), request, today)
        report = planner.plan()
        old = {path: file.content.data for path, file in planner.bank.files.items()}
        changes = [
            Change(f.content.path, old.get(path), f.content.data) for path, f in planner.edited.items()
        ]
        # To write again what was forgotten is to remember it.
        for id in {item.id for item in report.written}.intersection(workspace.listing("forgotten")):
            changes.append(Change(grave := workspace.state(f"forgotten/{id}"), read_bytes(grave), None))
        return changes, (planner, report)

    (planner, report), diff = write(workspace, plan, dry_run=dry_run)
    for file in list(planner.edited.values())[:1]:
        note_head(planner.bank, file)
    over = overflow(planner.bank, planner.edited) if planner.edited else ()
    return replace(report, warnings=[*report.warnings, *over], diff=diff)
