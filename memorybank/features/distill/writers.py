"""What a draft's writer is told, and the two that cannot reach its folder: a command, and an MCP client."""

import datetime
import fnmatch
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import PurePosixPath

from memorybank.bank.bank import Bank
from memorybank.bank.draft import draft_place
from memorybank.bank.files import read_text, refuse_large_file
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import locked
from memorybank.errors import MbError
from memorybank.features.distill.distill import (
    DistillReport,
    DistillRequest,
    Front,
    Step,
    distill,
    need_start,
)
from memorybank.features.distill.subject import read_draft
from memorybank.markdown.lines import with_line_end
from memorybank.memory.memory import Memory
from memorybank.words.display import shorten
from memorybank.words.pages import PAGE_BYTES, page_of
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact

_MOST_RETRIES = 2
_FILE = regex(r'^<file name="([^"\n]+)">[ \t]*\n(.*?)^</file>[ \t]*$', re.MULTILINE | re.DOTALL)
_OPENING = regex(r'^<file name="', re.MULTILINE)
_MOST_LISTED, _MOST_AFTERWARDS = 12, 8


def _checked_name(name: str) -> str:
    path = PurePosixPath(name)
    if (
        path.is_absolute()
        or ".." in path.parts
        or path.suffix.lower() != ".md"
        or re.search(r"[\\:\0]", name)
    ):
        raise MbError(
            f"'{shorten(name, 60)}' is not the name of a Markdown file in the bank.",
            "Use one like progress.md.",
        )
    return path.as_posix()


# The findings as a writer reads them.


def _blocking_lines(report: DistillReport) -> Iterator[str]:
    """Several findings in a row with one remedy give it once."""
    blocking = [each for each in report.findings if each.blocks]
    for each, following in zip(blocking, [*blocking[1:], None], strict=False):
        place = f"{each.file}{f':{each.line}' if each.line else ''}: " if each.file else ""
        quote = f"\n    {each.text}" if each.text else ""
        fix = f"\n  → {each.fix}" if not following or following.fix != each.fix else ""
        yield f"{place}{each.code}: {each.why}{quote}{fix}"


def _dropped_lines(report: DistillReport) -> Iterator[str]:
    dropped = [f"  {each.file}: {each.text}" for each in report.findings if not each.blocks]
    if dropped and report.applied:
        yield "\nAmong what seems to be left out, which `mb search` still finds:"
        yield from dropped[:_MOST_AFTERWARDS]
    elif dropped:
        yield (
            "\nWorth one more look, though it does not block: few words of these are in the draft.\n"
            "Add any that is true, matters, and is not there in other words."
        )
        yield from dropped


def _size_lines(report: DistillReport) -> Iterator[str]:
    kept = [file for file in report.files if file.tokens_after is not None]
    if kept[_MOST_LISTED:]:
        kept.sort(key=lambda file: -abs((file.tokens_before or 0) - (file.tokens_after or 0)))
    for path, before, after in kept[:_MOST_LISTED]:
        yield f"{path}: {'new,' if before is None else f'{before:,} →'} {after:,} tokens"
    if kept[_MOST_LISTED:]:
        yield f"and {len(kept) - _MOST_LISTED:,} more files, which changed less"
    if gone := [file.path for file in report.files if file.tokens_after is None]:
        more = f" and {len(gone) - _MOST_LISTED:,} more" if gone[_MOST_LISTED:] else ""
        yield f"No longer in the folder: {', '.join(gone[:_MOST_LISTED])}{more}"
    total = f"{report.tokens_before:,} → {report.tokens_after:,} tokens"
    yield f"In all: {total}, with a marker in each file that leads to its old text."
    if report.role_budget and not report.applied:
        yield f"Without markers, the role files have {report.role_tokens:,} of their {report.role_budget:,}."


def _verdict(report: DistillReport, request: DistillRequest) -> str:
    def step(name: str) -> str:
        return f"action={name}" if request.front is Front.TOOL else f"`{request.command} --{name}`"

    if not report.ok:
        blocking = sum(each.blocks for each in report.findings)
        return f"Findings that block: {blocking:,}. Mend the draft, then {step('check')}.\n"
    if not report.applied:
        proved = "the bank has each name and number. Only you can tell if all is true"
        return f"Nothing blocks: {proved}. Next: {step('apply')}.\n"
    where = request.command.removeprefix("mb distill")
    return (
        "The draft is now the bank. Read its files, then commit them with .mb/, which has the old text.\n"
        f"To take it back now: `mb undo{where}`. Later, keeping what is written since: `mb restore{where}`.\n"
    )


def as_page(report: DistillReport, request: DistillRequest) -> str:
    """A check's or an application's report, on one page, with what blocks first."""
    sizes = "\n".join([""] * (not report.ok) + list(_size_lines(report)))
    lines, room = [_verdict(report, request)], PAGE_BYTES - len(sizes.encode()) - 400
    for line in (*_blocking_lines(report), sizes, *_dropped_lines(report)):
        room -= 0 if line is sizes else len(line.encode()) + 1
        if room >= 0 or line is sizes:
            lines.append(line)
    more = ["There are more findings, which --json lists."] if room < 0 else []
    return "\n".join([*lines, *more]) + "\n"


# A client with no file tools.


def draft_file(workspace: Workspace, request: DistillRequest, name: str, text: str | None) -> str:
    """Read a file of the draft, write it, or with no words in `text` delete all that match the name."""
    with locked(workspace):
        start = need_start(workspace, request)
        place, draft = draft_place(workspace, is_private=start.is_private), read_draft(workspace, start)
        if text is None and name in draft:
            return page_of(draft[name], request.page or 1, lambda page: f"page={page}")
        if text is not None and text.strip():
            refuse_large_file(name, text.encode(errors="replace"))
            place.write(_checked_name(name), text)
        elif text is not None:
            for path in [name] if name in draft else fnmatch.filter(draft, name):
                place.write(path, None)
        return f"The draft has: {shorten(', '.join(read_draft(workspace, start)), 2000) or 'no files'}."


# A command that is given a prompt.


def _files_in(answer: str) -> dict[str, str]:
    files = _FILE.findall(with_line_end(answer))
    if not files:
        raise MbError(
            f"its answer has no file, but says: {shorten(' '.join(answer.split()), 120) or 'nothing'}"
        )
    if len(files) != len(_OPENING.findall(answer)):
        raise MbError("its answer breaks off inside a file")
    return {_checked_name(name): text.strip("\n") + "\n" for name, text in files}


def _prompt(report: DistillReport, sources: str, draft: Mapping[str, str], findings: str) -> str:
    escaped = {name: re.sub(r"(?m)^<(?=/?file\b)", "&lt;", redact(text)) for name, text in draft.items()}
    values = {"instructions": report.text, "sources": sources, "draft": escaped, "findings": findings}
    return render("prompts/distill-command.md.j2", values)


def distill_asking(
    workspace: Workspace, request: DistillRequest, today: datetime.date, ask: Callable[[str], str]
) -> DistillReport:
    """Have the command write the draft, with no lock held. It may leave out a file that is distilled."""
    asking = replace(request, step=Step.START, front=Front.PROMPT)
    started = distill(workspace, asking, today)
    start = need_start(workspace, request)
    place, marked = (
        draft_place(workspace, is_private=start.is_private),
        Memory(Bank(workspace)).distilled.marked,
    )
    draft = {path: text for path, text in read_draft(workspace, start).items() if path in marked}
    checking, findings = replace(request, step=Step.CHECK, files=()), ""
    for _ in range(1 + _MOST_RETRIES):
        try:
            draft |= _files_in(ask(_prompt(started, read_text(place.sources).text, draft, findings)))
        except MbError as error:
            raise MbError(
                f"The summarizer gave no draft: {error.message.rstrip('.')}. The bank is as it was.",
                f"Try again, write {started.draft} yourself, or run `{request.command} --discard`.",
            ) from None
        draft = {path: text for path, text in draft.items() if text.strip()}
        for path in read_draft(workspace, start) | draft:
            place.write(path, draft.get(path))
        if (report := distill(workspace, checking, today)).ok:
            break
        findings = "\n".join(_blocking_lines(report))
    if report.ok and request.step is Step.APPLY:
        return distill(workspace, replace(request, files=()), today)
    return report
