"""`mb compress` with summaries that a model writes: `--plan`, `--apply` and `--summarizer`."""

import base64
import contextlib
import datetime
import itertools
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import IO, Any, NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.cache import content_key
from memorybank.bank.files import MB, Change
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import CONFLICT, Finding, MbError, newer_format, plain_data
from memorybank.features.compress.compress import (
    changes_for,
    compress,
    decide,
    rejection,
    remove_emptied_folders,
)
from memorybank.features.compress.jobs import Answer, Job, fault_in, jobs_for, plain_lines
from memorybank.features.compress.layout import Count
from memorybank.features.compress.report import CompressReport
from memorybank.features.compress.workload import CompressRequest, Outcome, Progress, Workload, quietly
from memorybank.words.display import shorten
from memorybank.words.pages import PAGE_BYTES, parts_of
from memorybank.words.secrets import redact

# A plan's name, which carries its request and the state that it was made in, so that none is stored.

_VERSION = 1

_FIELDS = {"files": list, "budget": int, "keep": int, "before": str, "undated": bool, "fit": bool}


def _ticket(state: str, request: Mapping[str, object]) -> str:
    fields = json.dumps(request, separators=(",", ":"))
    return f"{_VERSION}.{state}.{base64.urlsafe_b64encode(fields.encode()).decode().rstrip('=')}"


def _read_ticket(name: str) -> tuple[str, dict[str, Any]]:
    """The state and the request's fields."""
    try:
        version, _, rest = name.partition(".")
        if int(version) > _VERSION:
            raise newer_format("The plan", version)
        state, packed = rest.split(".")
        fields = json.loads(base64.urlsafe_b64decode(packed + "=="))
        typed = all(isinstance(value, _FIELDS[field]) for field, value in fields.items())
        if typed and all(isinstance(file, str) for file in fields.get("files", ())):
            return state, fields
    except (AttributeError, KeyError, RecursionError, ValueError):
        pass
    raise MbError("The answer's `plan` is not the name of a plan.", "Copy it exactly from the plan.")


# `mb compress` with summaries that a model writes: `--plan`, `--apply` and `--summarizer`.

Ask = Callable[[str], str]
"""Gives a model's answer to a prompt, or raises MbError."""

_MOST_FAILURES = 2
"""A command that has failed so many times in a row is not run again."""
_HOW = (
    "Write a summary of each job's `text`, which is the history, in at most its `max_tokens` tokens (about "
    "half as many words). Put them in `answer` and pass that object to `mb compress --apply FILE`, or to "
    "the tool that gave you this plan. Do not edit the bank in between."
)
_MORE = (
    "These jobs save most, and mb summarises the rest itself. To write more, ask for this plan's "
    "page {next_page}, and put all of your summaries in one answer."
)
_GOES_ON = "\n[The next page has more of this job's text. Read it, and write one summary of it all.]"
_AROUND_THE_JOBS = 500
"""The bytes of a plan that are neither its jobs nor its instructions."""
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
    page: int
    pages: int


def _jobs(work: Workload) -> tuple[list[Job], Outcome]:
    """All of the jobs, those that save most first."""
    outcome, count = decide(work, None), work.bank.count
    jobs = [
        job
        for path, fitted in outcome.fitted.items()
        for job in jobs_for(path, fitted, work.summariser, count)
    ]
    return sorted(jobs, key=lambda job: (-job.saves, job.id)), outcome


def _instructions(next_page: int | None) -> str:
    how = f"{_HOW} {render('prompts/rules.md.j2', {}).strip()}"
    return f"{how} {_MORE.format(next_page=next_page)}" if next_page else how


def _assignments(job: Job, room: int) -> Iterator[Assignment]:
    """The job, in several parts if its text needs more than the room of one page."""
    room -= _json_bytes(Assignment(job.id, job.file, job.max_tokens, _GOES_ON)) + _json_bytes({job.id: ""})
    # The quotes around a string are counted once, and not for each of its blocks.
    *earlier, last = parts_of(job.text, room, size=lambda text: _json_bytes(text) - len('""'))
    for text in (*(part + _GOES_ON for part in earlier), last):
        yield Assignment(job.id, job.file, job.max_tokens, text)


def _json_bytes(value: object) -> int:
    return len(json.dumps(plain_data(value), ensure_ascii=False).encode())


def _pages(jobs: Sequence[Job]) -> list[list[Assignment]]:
    """The jobs in their order, in lots that every host keeps whole."""
    room = PAGE_BYTES - _AROUND_THE_JOBS - _json_bytes(_instructions(next_page=2))
    pages: list[list[Assignment]] = [[]]
    left = room
    for job in jobs:
        for assignment in _assignments(job, room):
            size = _json_bytes(assignment) + _json_bytes({job.id: ""})
            if pages[-1] and (size > left or pages[-1][-1].id == job.id):
                pages.append([])
                left = room
            pages[-1].append(assignment)
            left -= size
    return pages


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


def plan_summaries(
    workspace: Workspace, request: CompressRequest, today: datetime.date, page: int = 1
) -> Plan:
    """One page of the summaries that this compress can use, for the caller to write. Nothing is changed."""
    bank = Bank(workspace, dry_run=True)
    work = Workload(bank, request, today)
    every_job, outcome = _jobs(work)
    pages = _pages(every_job)
    if not 1 <= page <= len(pages):
        raise MbError(f"The plan has no page {page}.", f"It has pages 1 to {len(pages)}.")
    jobs, name = pages[page - 1], _ticket(_state(bank, every_job), _fields(bank, request))
    next_page = page + 1 if page < len(pages) else None
    return Plan(
        _VERSION,
        name,
        _instructions(next_page) if jobs else "No summary is needed.",
        jobs,
        {"plan": name, "summaries": {job.id: "" for job in jobs}},
        [*work.warnings, *(outcome.warnings if outcome.floor else ())],
        page,
        len(pages),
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
    if isinstance(version := data.get("version"), int) and version > _VERSION:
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
    state, fields = _read_ticket(name)

    def plan() -> tuple[list[Change], CompressReport]:
        bank = Bank(workspace, dry_run=dry_run)
        if request and any(fields.get(flag) != value for flag, value in _fields(bank, request).items()):
            raise MbError("The plan was made with other files or flags.", "Pass --apply alone.")
        work = Workload(bank, CompressRequest(**fields), today)
        jobs, _ = _jobs(work)
        if _state(work.bank, jobs) != state:
            message = "The plan is stale: the bank has changed since it was made. Nothing was written."
            raise MbError(message, "Ask for a new plan with `mb compress --plan`.", CONFLICT)
        if unknown := sorted(summaries.keys() - {job.id for job in jobs}):
            raise MbError(f"The plan has no job '{unknown[0]}'.", _SHAPE)
        # A job on a later page need never have been seen, so it is no fault to leave it out.
        first_page = {assignment.id for assignment in _pages(jobs)[0]}
        asked = [job for job in jobs if job.id in first_page or job.id in summaries]
        written, rejected = _vet(asked, summaries, {}, work.bank.count)
        changes, report = changes_for(work, written)
        return changes, replace(report, warnings=rejected + report.warnings)

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("compress --apply"))
    report = replace(report, diff=diff)
    remove_emptied_folders(workspace, report)
    return report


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
    jobs, _ = _jobs(work)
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
    report = compress(workspace, request, today, dry_run=dry_run, progress=progress, answers=written)
    return replace(report, warnings=rejected + report.warnings)


# Send a prompt to the user's own command and read its answer.

_GLANCE = 0.05
"""Seconds between looks at how much the command has printed."""


def split_command(command: str) -> list[str]:
    """The command's words, split as a shell would, though no shell is run."""
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise MbError(f"--summarizer cannot be read: {error}.", "Check its quotes.") from None
    if not words:
        raise MbError("--summarizer is empty.", "Name a command, such as 'ollama run MODEL'.")
    return [word.strip('"') for word in words] if os.name == "nt" else words


def _stop(process: subprocess.Popen[bytes]) -> None:
    """With whatever it has started, where the system has process groups."""
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _wait(process: subprocess.Popen[bytes], outputs: list[IO[bytes]], timeout: float) -> int:
    deadline = time.monotonic() + timeout
    try:
        while time.monotonic() < deadline:
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(_GLANCE)
            if sum(os.fstat(output.fileno()).st_size for output in outputs) > 10 * MB:
                raise MbError("the command printed over 10 MB")
        raise MbError(f"the command timed out after {timeout:g} s")
    finally:
        if process.poll() is None:
            _stop(process)


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MB).decode("utf-8-sig", "replace")


def _from_here(words: list[str]) -> list[str]:
    """The command with whole paths for the files that it names, since it runs in another folder."""
    program = shutil.which(words[0])  # finds `claude.cmd` on Windows
    arguments = (os.path.abspath(word) if os.path.isfile(word) else word for word in words[1:])
    return [os.path.abspath(program) if program else words[0], *arguments]


def _run(words: list[str], timeout: float, prompt: str) -> str:
    """In an empty folder, where an agent finds none of the project's hooks, servers or files."""
    environment = {**os.environ, "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    # Files and not pipes: a command that reads nothing, or leaves a child behind, cannot hang mb.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        tempfile.TemporaryFile() as source,
        tempfile.TemporaryFile() as out,
        tempfile.TemporaryFile() as err,
    ):
        source.write(prompt.encode("utf-8", "replace"))
        source.seek(0)
        try:
            process = subprocess.Popen(
                _from_here(words),
                stdin=source,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environment | {"PWD": folder},
                start_new_session=True,
            )
        except OSError as error:
            raise MbError(f"the command '{words[0]}' cannot be run ({error.strerror})") from None
        if code := _wait(process, [out, err], timeout):
            last = shorten(redact(_read(err).strip().rpartition("\n")[2]), 200)
            raise MbError(f"the command failed with exit code {code}" + (f" ({last})" if last else ""))
        return _read(out)


def ask(words: list[str], timeout: float, prompt: str) -> str:
    """What the command prints. A failure's message is a clause, to follow "rejected: ".

    Agents attach the file that an `@path` in their prompt names, so the command sees no `@`.
    """
    signs = itertools.chain("＠﹫", map(chr, itertools.count(0xE000)))
    stand_in = next(sign for sign in signs if sign not in prompt)
    return _run(words, timeout, prompt.replace("@", stand_in)).replace(stand_in, "@")
