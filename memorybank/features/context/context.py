"""`mb context`: as much of the memory as fits a budget, the most needed first."""

import datetime
import shlex
from dataclasses import dataclass, replace

from memorybank.bank.workspace import Workspace
from memorybank.errors import Finding, MbError
from memorybank.features.context.other_banks import from_other_banks
from memorybank.features.context.request import ContextRequest
from memorybank.features.search.corpus import Corpus, left_unread, open_corpus
from memorybank.memory.filters import make_filter
from memorybank.words.pages import NextStep, page_of
from memorybank.words.tokens import TokenCounter

HOOK_BYTES = 10_000
"""Hosts cut what a hook prints at about this size."""
_SUMMARY_BUDGET = 800


@dataclass(frozen=True)
class ContextReport:
    text: str
    """Exactly what to print, with its last line end. Empty if the budget is too small for anything."""
    tokens: int
    omitted: int
    """The live statements that did not fit."""
    omitted_by_file: dict[str, int]
    budget: int
    warnings: list[Finding]


def _spec_text(workspace: Workspace, spec: str) -> str:
    from memorybank.features.specs import spec_context
    from memorybank.git.repository import completed_phases

    phases = completed_phases(workspace, spec)
    blocks = [f"Completed phases: {', '.join(phases)}.\n"] if phases else []
    return "".join(block.removesuffix("\n") + "\n" for block in (*blocks, *spec_context(workspace, spec)))


def _about_files(
    workspace: Workspace, request: ContextRequest, budget: int, today: datetime.date
) -> ContextReport:
    """With a task or a spec, the notes on the files take up to half, and the usual context the rest."""
    from memorybank.features.by_path.notes import served

    corpus = open_corpus(workspace)
    shares = 2 if request.task or request.spec else 1
    wanted = make_filter(today, request.days, request.category)
    most_bytes = request.max_bytes and request.max_bytes // shares
    notes = served(corpus.bank, request.files, wanted, budget // shares, most_bytes)
    text, omitted = notes.text, notes.omitted_by_file
    if shares > 1:
        text += "\n" if text else ""
        rest = request._replace(
            files=(),
            budget=max(1, budget - corpus.bank.count(text)),
            max_bytes=request.max_bytes and request.max_bytes - len(text.encode()),
        )
        usual = context(workspace, rest, today)
        text, omitted = text + usual.text, usual.omitted_by_file
    tokens = corpus.bank.count(text)
    return ContextReport(
        text, tokens, sum(omitted.values()), omitted, budget, [*left_unread(corpus), *notes.warnings]
    )


def context(workspace: Workspace, request: ContextRequest, today: datetime.date) -> ContextReport:
    usual = workspace.config.context_budget
    budget = request.budget
    if budget is None:
        budget = min(usual, _SUMMARY_BUDGET) if request.summary else usual
    if budget < 1:
        raise MbError("The budget must be 1 token or more.", f"Leave it out to get {usual:,}.")
    if request.files:
        return _about_files(workspace, request, budget, today)

    # Other banks come on top of the usual budget, but within one that is asked for, and a host's limit.
    is_capped = request.budget is not None or request.summary
    corpus = open_corpus(workspace)
    added = from_other_banks(workspace, request._replace(budget=budget if is_capped else None), today)
    request = request._replace(max_bytes=request.max_bytes and request.max_bytes - len(added.text.encode()))
    own = _of_the_project(corpus, request, budget - added.tokens if is_capped else budget, today)
    warnings = [*own.warnings, *added.warnings]
    return replace(
        own, text=added.text + own.text, tokens=own.tokens + added.tokens, budget=budget, warnings=warnings
    )


def _of_the_project(
    corpus: Corpus, request: ContextRequest, budget: int, today: datetime.date
) -> ContextReport:
    workspace = corpus.bank.workspace
    spec = _spec_text(workspace, request.spec) if request.spec else ""

    def afresh() -> object:
        from memorybank.features.context.compose import compose

        return compose(corpus, request, budget, spec, today)

    # A hook, a task and a plain call alternate, so each keeps its own slot.
    kind = f"context-{bool(request.task):d}{bool(request.max_bytes):d}{request.summary:d}"
    text, tokens, omitted, pins = corpus.cached(kind, afresh, request, budget, spec, today)
    warnings = left_unread(corpus)
    if pins and not (request.task or request.summary):
        message = f"Pinned text does not fit in {budget:,} tokens: {', '.join(pins)}."
        too_much = Finding("over-budget", None, None, message, "raise --budget, or pin less")
        warnings += workspace.config.heeded([too_much])
    return ContextReport(text, tokens, sum(omitted.values()), omitted, budget, warnings)


def page_command(request: ContextRequest, bank: str | None, page: int) -> str:
    """The command that prints a page of the same context."""
    words = ["mb", "context", *(["--bank", bank] if bank else [])]
    for name in ("budget", "task", "spec", "category", "days", "reader"):
        if (value := getattr(request, name)) is not None:
            words += [f"--{name}", str(value)]
    words += ["--summary"] if request.summary else []
    words += ["--files", *request.files] if request.files else []
    return f"`{shlex.join([*words, '--page', str(page)])}`"


def paged(report: ContextReport, page: int, next_step: NextStep) -> ContextReport:
    """One page of the report. What it says was left out is left out of all its pages."""
    text = page_of(report.text, page, next_step)
    return report if text == report.text else replace(report, text=text, tokens=TokenCounter()(text))
