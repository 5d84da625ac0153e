"""The nine problem tools. None runs a command, so each verification that they record is a report."""

import datetime
from typing import Annotated

from mcp.server.mcpserver import Context
from pydantic import Field

from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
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
from memorybank.mcp.session import Session, with_warnings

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
        return self._session.workspace(required=False)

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
