"""The tools. Their docstrings are what the model reads, and cost it tokens."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from mcp.server.mcpserver import Context
from pydantic import Field

from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features import browse, review, status
from memorybank.features.compress import compress
from memorybank.features.compress.by_model import apply_summaries, plan_summaries
from memorybank.features.compress.report import CompressReport
from memorybank.features.compress.workload import CompressRequest
from memorybank.features.connect.hosts import client_needs_pages
from memorybank.features.context import context
from memorybank.features.context.request import ContextRequest
from memorybank.features.distill.distill import DistillRequest, Front, Step, distill
from memorybank.features.distill.writers import as_page, draft_file
from memorybank.features.edit import close, edit
from memorybank.features.problems import problem
from memorybank.features.problems.problem import KINDS, MOVES, NOTE_TYPES, one_of
from memorybank.features.problems.show import NoneChosen, ProblemReport, as_text, recall, show_problem
from memorybank.features.problems.write import (
    WriteOptions,
    add_event,
    report_verification,
    set_state,
    start_problem,
)
from memorybank.features.search import search
from memorybank.features.update import update
from memorybank.features.update.request import UpdateRequest, with_line_breaks
from memorybank.markdown.notes import notes_by_category
from memorybank.mcp.session import CALL, Session, as_json, with_warnings
from memorybank.words.pages import page_of
from memorybank.words.secrets import redact

# The tools that read and write the bank. Their docstrings are what the model reads, and cost it tokens.

_MOST_ROWS = 40


def _facts(given: list[str] | str) -> list[str]:
    """The texts of one category of notes. Models often send a list as a string of JSON: `'["a", "b"]'`."""
    facts: list[str] = []
    for text in [given] if isinstance(given, str) else given:
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        is_list = isinstance(parsed, list) and all(isinstance(item, str) for item in parsed)
        facts += parsed if is_list else [text]
    return [with_line_breaks(fact) for fact in facts]


def _in_brief(report: CompressReport) -> str:
    """The diff is as long as all that is archived, and a bank may give up hundreds of tasks."""
    more = len(report.given_up) - _MOST_ROWS
    fields = vars(replace(report, diff=None, given_up=report.given_up[:_MOST_ROWS]))
    return as_json(fields | ({"omitted": {"given_up": more}} if more > 0 else {}))


class BankTools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def context(
        self,
        task: str | None = None,
        budget: int | None = None,
        spec: str | None = None,
        category: str | None = None,
        days: int | None = None,
        reader: str | None = None,
        files: Sequence[str] = (),
        page: int | None = None,
    ) -> str:
        """Project memory in a token budget."""
        request = ContextRequest(budget, task, spec, category, days, reader=reader, files=tuple(files))
        report = context.context(self._session.workspace(required=False), request, datetime.date.today())
        text = with_warnings(report.text or "Nothing fits in that budget. Raise it.", report.warnings)
        if page is None and not client_needs_pages(CALL.get().client):
            return text
        return page_of(text, 1 if page is None else page, lambda number: f"the same call and page={number}")

    def search(self, query: str, limit: int = 10, all_projects: bool = False, personal: bool = False) -> str:
        """Search all memory, live or archived."""
        self._session.check_reach(all_projects)
        request = search.SearchRequest(query, limit, all_projects=all_projects)
        report = search.search(self._session.workspace(required=False, personal=personal), request)
        unwanted = {"highlights", "score", *(() if all_projects else ("project", "root"))}
        results = [{k: v for k, v in row._asdict().items() if k not in unwanted} for row in report.results]
        return as_json({"results": results, "warnings": report.warnings})

    def show(self, id: str, personal: bool = False) -> str:
        """A block, a digest, or a file with ids."""
        report = browse.show(self._session.workspace(required=False, personal=personal), id)
        return redact(f"{report.closing_note}\n\n{report.text}" if report.closed else report.text)

    def status(self) -> str:
        """Sizes, open items and warnings."""
        report = status.status(self._session.workspace(), datetime.date.today())
        # Hosts cut long answers, and a bank can have thousands of files.
        long = {
            name: rows for name, rows in vars(report).items() if isinstance(rows, list) and rows[_MOST_ROWS:]
        }
        cut = {name: rows[:_MOST_ROWS] for name, rows in long.items()}
        omitted = {"omitted": {name: len(rows) - _MOST_ROWS for name, rows in long.items()}} if long else {}
        return as_json(vars(report) | cut | omitted)

    def update(
        self,
        title: str = "",
        body: str = "",
        phase: Literal["plan", "partial", "act"] = "act",
        notes: dict[str, list[str] | str] | None = None,
        closes: Sequence[str] = (),
        to: str | None = None,
        spec: str | None = None,
        by: str | None = None,
        files: Sequence[str] = (),
        personal: bool = False,
    ) -> str:
        """Record a result, or a plan. notes maps decision, constraint, principle, open,
        next, gotcha, risk, lesson, pattern, pref or done to facts. closes: superseded ids.
        files: globs. personal: for all the user's projects."""
        listed = notes_by_category({name: _facts(given) for name, given in (notes or {}).items()})
        title, body = with_line_breaks(title), with_line_breaks(body)
        request = UpdateRequest(
            title, body, phase, to, notes=listed, closes=closes, spec=spec, by=by, files=files
        )
        workspace = self._session.workspace(personal=personal, create=True)
        return as_json(update.update(workspace, request, datetime.date.today()))

    def edit(
        self,
        target: str,
        text: str | None = None,
        section: str | None = None,
        old: str | None = None,
        new: str | None = None,
        personal: bool = False,
    ) -> str:
        """Replace a block, a section or old text. target: id or file."""
        request = edit.EditRequest(target, text and with_line_breaks(text), section, old, new)
        return as_json(edit.edit(self._session.workspace(personal=personal), request, datetime.date.today()))

    def close(
        self, ids: Sequence[str], reason: str = "", dropped: bool = False, personal: bool = False
    ) -> str:
        """Tick tasks; archive outdated blocks."""
        workspace, today = self._session.workspace(personal=personal), datetime.date.today()
        return as_json(close.close(workspace, ids, today, reason=reason, dropped=dropped))

    def review(self, fix: bool = False) -> str:
        """List what may be outdated. fix archives the certain."""
        request = review.ReviewRequest(fix=fix)
        report = review.review(self._session.workspace(), request, datetime.date.today())
        return as_json(replace(report, fixed=report.fixed[:_MOST_ROWS]))

    def compress(
        self,
        files: Sequence[str] = (),
        budget: int | None = None,
        before: str | None = None,
        undated: bool = False,
        fit: bool = False,
        dry_run: bool = False,
    ) -> str:
        """Archive old entries, losslessly. fit always meets the budget."""
        request = CompressRequest(files, budget, before=before, undated=undated, fit=fit)
        report = compress.compress(self._session.workspace(), request, datetime.date.today(), dry_run=dry_run)
        return _in_brief(report)

    def distill(
        self,
        action: Literal["start", "check", "apply", "discard"] = "start",
        files: Sequence[str] = (),
        budget: int | None = None,
        page: int | None = None,
        file: str | None = None,
        text: str | None = None,
    ) -> str:
        """Rewrite the bank small and true, if asked. Says how."""
        workspace = self._session.workspace()
        request = DistillRequest(Step(action), files, budget, page, front=Front.TOOL)
        if action == "start" and text is None and (file or page):
            CALL.get().root = None  # it only reads, and a last line could be taken for the file's
        if file is None and text is not None:
            raise MbError("`text` needs `file`, so nothing was done.", "Name the draft's file to write.")
        if file is not None:
            written = redact(draft_file(workspace, request, file, text))
            if request.step is Step.START:
                return written
        report = distill(workspace, request, datetime.date.today())
        return with_warnings(report.text or as_page(report, request), report.warnings)

    def compress_plan(
        self,
        files: Sequence[str] = (),
        budget: int | None = None,
        undated: bool = False,
        fit: bool = False,
        page: int = 1,
    ) -> str:
        """Texts to summarise for compress_apply."""
        request = CompressRequest(files, budget, undated=undated, fit=fit)
        return as_json(plan_summaries(self._session.workspace(), request, datetime.date.today(), page))

    def compress_apply(self, plan: str, summaries: dict[str, str]) -> str:
        """Apply summaries, by job id."""
        answer = {"plan": plan, "summaries": summaries}
        return _in_brief(apply_summaries(self._session.workspace(), answer, datetime.date.today()))


# The nine problem tools. None runs a command, so each verification that they record is a report.

_ENDINGS = (problem.VERIFIED, problem.CLOSED_UNRESOLVED, problem.PAUSED)

# The schema lists the names, but any spelling that the command line takes is taken here too.
NoteType = Annotated[str, Field(json_schema_extra={"enum": [*NOTE_TYPES]})]
Kind = Annotated[str, Field(json_schema_extra={"enum": [*KINDS]})]
Ending = Annotated[str, Field(json_schema_extra={"enum": [*_ENDINGS]})]


def _writing(
    ctx: Context, by: str | None = None, key: str | None = None, expect: str | None = None
) -> WriteOptions:
    client = ctx.session.client_params
    author = by or (client.client_info.name if client else None)
    return WriteOptions(datetime.datetime.now().astimezone(), author, key, expect)


def _receipt(report: ProblemReport) -> str:
    return with_warnings(report.receipt(), report.warnings)


class ProblemTools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def _workspace(self) -> Workspace:
        workspace = self._session.workspace(required=False)
        CALL.get().root = workspace.root  # problems are a worktree's own, even where its bank is shared
        return workspace

    def _show(self, id: str | None) -> ProblemReport:
        return show_problem(self._workspace(), id or None, self._session.chosen)

    def _id(self, id: str | None) -> str:
        return id or self._show(None).id

    def _set(
        self, id: str | None, state: str, how: WriteOptions, why: str, accept: bool = False
    ) -> ProblemReport:
        return set_state(self._workspace(), self._id(id), state, how, reason=why, accept_reported=accept)

    def _take_up(self, report: ProblemReport) -> str:
        if MOVES[report.state]:
            self._session.choose(report.id)
        return with_warnings(report.briefing, report.warnings)

    def current_problem(self) -> str:
        """The problem in hand, or the open ones."""
        try:
            report = self._show(None)
        except NoneChosen as none:
            return f"{none.message} {none.hint}"
        return with_warnings(report.briefing, report.warnings)

    def continue_problem(self, problem_id: str) -> str:
        """Take up a problem."""
        return self._take_up(self._show(problem_id))

    def resume_problem(self, ctx: Context, problem_id: str, expected_version: str | None = None) -> str:
        """Move a problem back to INVESTIGATING."""
        how = _writing(ctx, expect=expected_version)
        return self._take_up(self._set(problem_id, problem.INVESTIGATING, how, ""))

    def start_problem(
        self, ctx: Context, title: str, description: str = "", key: str | None = None, by: str | None = None
    ) -> str:
        """Open a problem."""
        report = start_problem(self._workspace(), title, description, _writing(ctx, by, key))
        self._session.choose(report.id)
        return _receipt(report)

    def recall_similar_experience(self, query: str, all_projects: bool = False) -> str:
        """Similar problems and their fixes."""
        self._session.check_reach(all_projects)
        report = recall(self._workspace(), query, all_projects=all_projects)
        text = as_text(report.similar) if report.similar else "No earlier problem is like this."
        return with_warnings(text, report.warnings)

    def add_event(
        self,
        ctx: Context,
        type: NoteType,
        summary: str,
        problem_id: str | None = None,
        key: str | None = None,
        by: str | None = None,
    ) -> str:
        """Record a step. key makes a retry safe."""
        how = _writing(ctx, by, key)
        return _receipt(add_event(self._workspace(), self._id(problem_id), type, summary, how))

    def add_verification(
        self,
        ctx: Context,
        type: Kind,
        result: bool,
        summary: str,
        problem_id: str | None = None,
        key: str | None = None,
        by: str | None = None,
    ) -> str:
        """Report a check. For real evidence, run `mb problem verify`."""
        kind = one_of(type, KINDS, "kind of verification")
        if self._session.remote and kind != problem.USER_CONFIRMATION:
            raise MbError(
                f"A {kind} verification rests on running something, so it is not accepted over HTTP.",
                f"Run `mb problem verify` in the checkout, or report a {problem.USER_CONFIRMATION}.",
            )
        id, how = self._id(problem_id), _writing(ctx, by, key)
        return _receipt(report_verification(self._workspace(), id, result, summary, how, kind=kind))

    def mark_fix_candidate(
        self, ctx: Context, problem_id: str | None = None, expected_version: str | None = None
    ) -> str:
        """Move a problem to FIX_CANDIDATE."""
        return _receipt(
            self._set(problem_id, problem.FIX_CANDIDATE, _writing(ctx, expect=expected_version), "")
        )

    def close_problem(
        self,
        ctx: Context,
        state: Ending,
        summary: str = "",
        problem_id: str | None = None,
        expected_version: str | None = None,
        accept_reported: bool = False,
    ) -> str:
        """End or pause a problem. VERIFIED needs FIX_CANDIDATE, and a pass since the last FIX:
        run, or with accept_reported."""
        state, how = one_of(state, _ENDINGS, "state to close with"), _writing(ctx, expect=expected_version)
        report = self._set(problem_id, state, how, summary, accept_reported)
        if report.id == self._session.chosen and not MOVES[report.state]:
            self._session.choose(None)
        return _receipt(report)
