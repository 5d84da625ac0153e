"""`mb compress` with summaries that a model writes: `--plan`, `--apply` and `--summarizer`."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import Change
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import CONFLICT, MbError, newer_format
from memorybank.features.compress.by_model.jobs import Answer, Job, jobs_for
from memorybank.features.compress.by_model.plan_name import VERSION, read_ticket, ticket
from memorybank.features.compress.by_model.vetting import fault_in, plain_lines
from memorybank.features.compress.compress import CompressReport, changes_for, compress, rejection
from memorybank.features.compress.summary import Count
from memorybank.features.compress.workload import CompressRequest, Progress, Workload, quietly
from memorybank.reports import Finding

Ask = Callable[[str], str]
"""Gives a model's answer to a prompt, or raises MbError."""

_MOST_FAILURES = 2
"""A command that has failed so many times in a row is not run again."""
_HOW = (
    "Write a summary of each job's `text`, which is the history, in at most its `max_tokens` tokens (about "
    "half as many words). Put them in `answer` and pass that object to `mb compress --apply FILE`, or to "
    "the tool that gave you this plan. Do not edit the bank in between."
)
_SHAPE = 'It should be {"plan": "…", "summaries": {"JOB ID": "…"}}, like `answer` in `mb compress --plan`.'


class Assignment(NamedTuple):
    id: str
    file: str
    max_tokens: int
    text: str


@dataclass(frozen=True)
class Plan:
    version: int
    plan: str
    """Holds the request and the state of the files, so that an answer needs nothing else."""
    instructions: str
    jobs: list[Assignment]
    answer: dict[str, object]
    """The answer to give, with its summaries left empty."""
    warnings: list[Finding]


def _jobs(work: Workload) -> list[Job]:
    reserved = dict(work.fit(reserve=True))
    return [
        job
        for path in work.histories
        if path in reserved
        for job in jobs_for(path, reserved[path], work.summariser, work.bank.count)
    ]


def _state(bank: Bank, jobs: Sequence[Job]) -> str:
    return content_key(*(f"{job.id} {job.max_tokens} {bank.files[job.file].key}" for job in jobs))[:12]


def _fields(bank: Bank, request: CompressRequest) -> dict[str, object]:
    """What differs from the defaults, with paths from the bank, so that it holds in any folder."""
    fields = vars(request) | {"files": [bank.resolve(name).path for name in request.files] or ()}
    return {name: value for name, value in fields.items() if value != getattr(CompressRequest, name)}


def _vet(
    jobs: Sequence[Job], answers: Mapping[str, str], failures: Mapping[str, str], count: Count
) -> tuple[list[Answer], list[Finding]]:
    accepted, rejected = [], []
    for job in jobs:
        answer = answers.get(job.id, "")
        if why := failures.get(job.id) or fault_in(answer, job, count):
            rejected.append(rejection(job, why))
        else:
            accepted.append(Answer(job, plain_lines(answer)))
    return accepted, rejected


def plan_summaries(workspace: Workspace, request: CompressRequest, today: datetime.date) -> Plan:
    """The summaries that this compress needs, for the caller to write. Nothing is changed."""
    bank = Bank(workspace, dry_run=True)
    work = Workload(bank, request, today)
    jobs = _jobs(work)
    name = ticket(_state(bank, jobs), _fields(bank, request))
    return Plan(
        VERSION,
        name,
        f"{_HOW} {render('prompts/rules.md.j2', {}).strip()}" if jobs else "No summary is needed.",
        [Assignment(job.id, job.file, job.max_tokens, job.text) for job in jobs],
        {"plan": name, "summaries": {job.id: "" for job in jobs}},
        work.warnings,
    )


def _as_text(summary: object) -> str:
    if isinstance(summary, dict):
        summary = summary.get("summary", summary.get("text"))
    if isinstance(summary, list):
        return "\n".join(line for line in summary if isinstance(line, str))
    return summary if isinstance(summary, str) else ""


def _read_answers(data: Any) -> tuple[str, dict[str, str]]:
    """The plan's name and the summaries: from its `answer`, or from the whole plan with either filled in."""
    if not isinstance(data, dict):
        raise MbError("The answer is not a JSON object.", _SHAPE)
    if isinstance(version := data.get("version"), int) and version > VERSION:
        raise newer_format("The plan", version)
    name = None
    summaries: dict[str, str] = {}
    for holder in (data, data.get("answer")):
        if isinstance(holder, dict):
            name = name or holder.get("plan")
            for key in ("jobs", "summaries", "answers"):
                given = holder.get(key)
                if isinstance(given, list):
                    rows = (row for row in given if isinstance(row, dict))
                    # A job's own `text` is its source, not its summary.
                    given = {row.get("id"): row.get("summary") if key == "jobs" else row for row in rows}
                if isinstance(given, dict):
                    summaries |= {str(id): text for id, value in given.items() if (text := _as_text(value))}
    if not isinstance(name, str):
        raise MbError("The answer does not name its plan.", _SHAPE)
    return name, summaries


def apply_summaries(
    workspace: Workspace,
    answers: object,
    today: datetime.date,
    *,
    dry_run: bool = False,
    request: CompressRequest | None = None,
) -> CompressReport:
    """Compress as planned, with the summaries in `answers`, which is parsed JSON.

    The plan holds its request. A `request` may repeat any of that, but not differ from it.
    """
    name, summaries = _read_answers(answers)
    state, fields = read_ticket(name)

    def plan() -> tuple[list[Change], CompressReport]:
        bank = Bank(workspace, dry_run=dry_run)
        if request and any(fields.get(flag) != value for flag, value in _fields(bank, request).items()):
            raise MbError("The plan was made with other files or flags.", "Pass --apply alone.")
        work = Workload(bank, CompressRequest(**fields), today)
        jobs = _jobs(work)
        if _state(work.bank, jobs) != state:
            message = "The plan is stale: the bank has changed since it was made. Nothing was written."
            raise MbError(message, "Ask for a new plan with `mb compress --plan`.", CONFLICT)
        if unknown := sorted(summaries.keys() - {job.id for job in jobs}):
            raise MbError(f"The plan has no job '{unknown[0]}'.", _SHAPE)
        written, rejected = _vet(jobs, summaries, {}, work.bank.count)
        changes, report = changes_for(work, written)
        return changes, replace(report, warnings=rejected + report.warnings)

    report, diff = write(workspace, plan, dry_run=dry_run)
    return replace(report, diff=diff)


def compress_asking(
    workspace: Workspace,
    request: CompressRequest,
    today: datetime.date,
    ask: Ask,
    *,
    dry_run: bool = False,
    progress: Progress = quietly,
) -> CompressReport:
    """Ask for each summary with no lock held, then compress the bank as it is by then."""
    work = Workload(Bank(workspace, dry_run=dry_run), request, today, progress)
    jobs = _jobs(work)
    answers, failures, in_a_row = {}, {}, 0
    for done, job in enumerate(jobs):
        progress("Asking the summariser", done, len(jobs))
        if in_a_row == _MOST_FAILURES:
            failures[job.id] = "the command kept failing, so it was not run again"
            continue
        values = {"file": job.file, "text": job.text, "max_tokens": job.max_tokens}
        prompt = render("prompts/summarise.md.j2", values)
        try:
            answers[job.id], in_a_row = ask(prompt), 0
        except MbError as error:
            failures[job.id], in_a_row = error.message, in_a_row + 1
    written, rejected = _vet(jobs, answers, failures, work.bank.count)
    report = compress(workspace, request, today, dry_run=dry_run, progress=progress, written=written)
    return replace(report, warnings=rejected + report.warnings)
