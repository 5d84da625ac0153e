"""The steps of `mb distill`: start a draft, check it, and apply or discard it."""

import contextlib
import datetime
import enum
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.bank import Bank
from memorybank.bank.checkout import current_branch
from memorybank.bank.draft import Start, draft_place, has_draft, read_start, remove_draft, save_start
from memorybank.bank.files import Change, confine, read_text
from memorybank.bank.roles import LAYOUTS, ROLES
from memorybank.bank.templates import render
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, locked, write
from memorybank.errors import CONFLICT, Finding, MbError
from memorybank.features.distill.applying import Application
from memorybank.features.distill.checking import (
    Checker,
    Objection,
    needed_files,
    room_for_roles,
    standing_notes,
    worth_keeping,
)
from memorybank.features.distill.sources import THINNED, sources_of
from memorybank.features.distill.subject import (
    CaughtUp,
    Subject,
    catch_up,
    names_in_bank,
    read_draft,
    refuse_misplaced,
)
from memorybank.git.repository import ignored_files
from memorybank.markdown.digests import markers_in
from memorybank.markdown.pins import pinned
from memorybank.memory.health import unread
from memorybank.memory.memory import Memory
from memorybank.words.pages import NextStep, page_of, pages_of
from memorybank.words.secrets import redact


class Step(enum.StrEnum):
    START = "start"
    """Or go on with the draft that there is."""
    CHECK = "check"
    APPLY = "apply"
    DISCARD = "discard"


class Front(enum.StrEnum):
    """How the writer reaches the draft, which its instructions must say."""

    SHELL = "shell"
    TOOL = "tool"
    PROMPT = "prompt"


@dataclass(frozen=True)
class DistillRequest:
    step: Step = Step.START
    files: Sequence[str] = ()
    budget: int | None = None
    page: int | None = None
    allow_secret: bool = False
    front: Front = Front.SHELL
    command: str = "mb distill"
    """With any flag that names the bank."""


class FileTokens(NamedTuple):
    path: str
    tokens_before: int | None
    """In the bank. None for a new file."""
    tokens_after: int | None
    """In the draft. None for a file that goes."""


@dataclass(frozen=True)
class DistillReport:
    draft: str | None
    """Its folder. None once it is applied or discarded, or if there was none."""
    sources: str | None = None
    text: str = ""
    """The instructions, or the page of the sources that was asked for."""
    ok: bool = True
    """False if a finding blocks."""
    applied: bool = False
    findings: list[Objection] = field(default_factory=list)
    files: list[FileTokens] = field(default_factory=list)
    tokens_before: int = 0
    tokens_after: int = 0
    role_tokens: int = 0
    role_budget: int | None = None
    """The most with which the role files come out whole in `mb context`, where that is the aim."""
    warnings: list[Finding] = field(default_factory=list)
    diff: str | None = None


def _shown(workspace: Workspace, path: Path) -> str:
    """A path that works both from the root and from the working directory."""
    return workspace.name_of(path) if workspace.cwd == workspace.root else str(path)


def _read_bank(workspace: Workspace, *, dry_run: bool) -> Memory:
    return Memory(Bank(workspace, dry_run=dry_run), commits=True)


# Starting.


def _chosen(bank: Bank, names: Sequence[str]) -> tuple[list[str], bool]:
    """The files to copy, and whether git ignores them."""
    paths = list(dict.fromkeys(bank.resolve(name).path for name in names)) or [
        f.path for f in bank.live_files
    ]
    if not paths:
        raise MbError("The bank has no files to distil.", "Run `mb init` to start some.")
    ignored = ignored_files(bank.workspace, paths)
    tracked = [path for path in paths if path not in ignored]
    if names and ignored and tracked:
        raise MbError(
            f"Git ignores {min(ignored)} and tracks {tracked[0]}, and the two kinds never share a draft.",
            "Distil one, and then the other.",
        )
    return tracked or paths, not tracked


def _notes_taken_in(subject: Subject, *, is_whole: bool) -> list[str]:
    """Those in commit messages: all of them, or the copies of the notes in the named files."""
    copies = {
        id for record in subject.records for id in subject.memory.commit_copies.get(record.entry.id, ())
    }
    others = (record.entry.id for record in subject.memory.records if record.entry.form == "commit")
    return sorted(copies.union(others) if is_whole else copies)


def _from_here_on(start: Start, subject: Subject) -> Start:
    """The start, with the files as they are now."""
    keys = {path: subject.key(path) for path in subject.files}
    return start._replace(keys=keys, blocks={path: subject.hashes(path) for path in subject.files})


def _branch(workspace: Workspace) -> str:
    branch = current_branch(workspace.root)
    return f"{branch or 'no branch'} in {workspace.root}" if workspace.main else branch


def _subject_of(memory: Memory, start: Start) -> Subject:
    if start.branch != (branch := _branch(memory.bank.workspace)):
        raise MbError(
            f"The draft was started on {start.branch or 'no branch'}, and this is {branch or 'none'}.",
            "Finish it there. If nobody is working on it, run `mb distill --discard`.",
            CONFLICT,
        )
    ignored = ignored_files(memory.bank.workspace, start.keys.keys() & memory.bank.files.keys())
    if changed := [
        path for path in memory.bank.files if path in start.keys and (path in ignored) != start.is_private
    ]:
        raise MbError(
            f"Git now {'tracks' if start.is_private else 'ignores'} {changed[0]}, unlike at the start.",
            "Run `mb distill --discard`, and start again.",
        )
    return Subject(memory, start.keys)


def _new_draft(memory: Memory, request: DistillRequest) -> tuple[Subject, Start, dict[str, str]]:
    workspace, count = memory.bank.workspace, memory.bank.count
    paths, is_private = _chosen(memory.bank, request.files)
    subject, is_whole = Subject(memory, paths), not request.files
    texts = {path: subject.copy(path) for path in subject.live}
    count.learn(texts.values())
    start = Start(
        bank=workspace.bank_name,
        branch=_branch(workspace),
        is_private=is_private,
        is_whole=is_whole,
        tokens=sum(map(count, texts.values())),
        budget=request.budget,
        keys={},
        blocks={},
        notes=_notes_taken_in(subject, is_whole=is_whole and not is_private),
        dates=(),
    )
    return subject, _from_here_on(start, subject), texts


def _refuse_other_files(bank: Bank, start: Start, names: Sequence[str]) -> None:
    paths = {bank.resolve(name).path for name in names}
    if paths and paths != start.keys.keys() & bank.files.keys():
        raise MbError(
            "There is a draft of other files already.",
            "Go on with `mb distill`, or drop it with `mb distill --discard`.",
        )


def _changed_meanwhile(caught_up: CaughtUp) -> Iterator[Finding]:
    for path in caught_up.changed:
        if path in caught_up.overlaps:
            message = (
                "Some of its text was changed or deleted after the draft began. Any new text is in the draft."
            )
            yield Finding(
                "changed-meanwhile", path, 1, message, "take out of the draft what the change has made false"
            )
        else:
            yield Finding("changed-meanwhile", path, 1, "What was written since is now in the draft too.", "")


def instructions(subject: Subject, start: Start, request: DistillRequest, sources: str) -> str:
    bank, workspace = subject.bank, subject.bank.workspace
    place = draft_place(workspace, is_private=start.is_private)
    roles = {role: path for role, path in bank.roles.items() if path in subject.live}
    if start.is_whole and not subject.memory.distilled.marked:
        roles = {role: f"{role}.md" for role in LAYOUTS["core"] if role not in bank.roles} | roles
    values = {
        "front": request.front,
        "command": request.command,
        "draft": _shown(workspace, place.folder),
        "sources": _shown(workspace, place.sources),
        "source_tokens": bank.count(sources),
        "source_lines": sources.count("\n"),
        "pages": len(pages_of(sources, _next_page(request))),
        "is_thinned": THINNED in sources[:1000],
        "done": [path for path in subject.live if subject.unseen(path) is not None],
        "is_whole": start.is_whole,
        "paths": subject.live,
        "others": [path for path, file in bank.files.items() if start.is_whole and not file.live],
        "roles": {role: roles[role] for role in ROLES if role in roles},
        "needed": needed_files(subject),
        "notes": len(standing_notes(subject, start)),
        "has_pins": any(pinned(unfolded.tree) for unfolded in subject.files.values()),
        "budget": start.budget,
        "role_room": room_for_roles(subject, start),
        "file_budget": workspace.config.file_budget,
        "bank_budget": workspace.config.bank_budget,
    }
    return render("prompts/distill.md.j2", values)


def _next_page(request: DistillRequest) -> NextStep:
    if request.front is Front.TOOL:
        return lambda page: f"distill(page={page})"
    return lambda page: f"`{request.command} --page {page}`"


def _start(
    workspace: Workspace, request: DistillRequest, today: datetime.date, dry_run: bool
) -> DistillReport:
    """A draft that is there already is kept, and gains what was written to the bank since."""
    memory, warnings = _read_bank(workspace, dry_run=dry_run), []
    if start := _current_start(workspace, request, dry_run=dry_run):
        _refuse_other_files(memory.bank, start, request.files)
        subject, draft = _subject_of(memory, start), read_draft(workspace, start)
        caught_up = catch_up(subject, start, draft)
        in_draft = {name: path for path, name in names_in_bank(subject, draft).items()}
        texts = dict.fromkeys(draft, "") | {
            in_draft.get(name, name): text for name, text in caught_up.texts.items()
        }
        texts = {path: redact(text, by_line=True) for path, text in texts.items() if text != draft.get(path)}
        start, warnings = _from_here_on(start, subject), list(_changed_meanwhile(caught_up))
    else:
        subject, start, texts = _new_draft(memory, request)
    sources = sources_of(subject, start.notes, today)
    start = start._replace(dates=sorted({*start.dates, *sources.dates}))
    place = draft_place(workspace, is_private=start.is_private)
    if not dry_run:
        worth_keeping(subject)  # into the cache, so that each check is quick
        save_start(workspace, start)
        place.write_all(texts)
        place.write_sources(sources.text)
    return DistillReport(
        _shown(workspace, place.folder),
        _shown(workspace, place.sources),
        instructions(subject, start, request, sources.text),
        warnings=[*unread(memory), *warnings],
        diff="" if dry_run else None,
    )


def _page(
    workspace: Workspace, request: DistillRequest, today: datetime.date, dry_run: bool
) -> DistillReport:
    """The sources are not made again, so that the pages do not shift while they are read."""
    start = _current_start(workspace, request, dry_run=dry_run)
    if not (start and draft_place(workspace, is_private=start.is_private).sources.is_file()):
        if dry_run:
            raise MbError("There are no sources to read yet.", "Run `mb distill` first.")
        _start(workspace, request, today, dry_run)
    place = draft_place(workspace, is_private=need_start(workspace, request).is_private)
    sources = read_text(confine(place.sources, place.sources.parent)).text
    text = page_of(sources, request.page or 1, _next_page(request))
    return DistillReport(_shown(workspace, place.folder), _shown(workspace, place.sources), text)


def _current_start(workspace: Workspace, request: DistillRequest, *, dry_run: bool) -> Start | None:
    """With the budget that is asked for now, which then stays the draft's."""
    start = read_start(workspace)
    if start and start.applied and start.applied in _markers(workspace):
        if not dry_run:
            remove_draft(workspace)
        return None
    if start and request.budget not in (None, start.budget):
        start = start._replace(budget=request.budget)
        if not dry_run:
            save_start(workspace, start)
    return start


def _markers(workspace: Workspace) -> set[str]:
    return {name for file in Bank(workspace, dry_run=True).files.values() for name in markers_in(file.text)}


def need_start(workspace: Workspace, request: DistillRequest, *, dry_run: bool = False) -> Start:
    if start := _current_start(workspace, request, dry_run=dry_run):
        return start
    raise MbError("There is no draft.", f"Start one with `{request.command}`.")


# Checking and applying.


def _with_sizes(report: DistillReport, subject: Subject, after: Mapping[str, int]) -> DistillReport:
    before = subject.bank.tokens([subject.bank.files[path] for path in subject.live])
    paths = sorted(before | dict(after), key=lambda path: path not in after)
    files = [FileTokens(path, before.get(path), after.get(path)) for path in paths]
    return replace(report, files=files, tokens_before=sum(before.values()), tokens_after=sum(after.values()))


def _checked(subject: Subject, start: Start, request: DistillRequest) -> tuple[DistillReport, dict[str, str]]:
    """The report, and the texts as they would be applied."""
    workspace = subject.bank.workspace
    draft = read_draft(workspace, start)
    names = names_in_bank(subject, draft)
    refuse_misplaced(subject, start, names.values())
    caught_up = catch_up(subject, start, draft)
    if caught_up.overlaps:
        raise MbError(
            f"Text in {', '.join(caught_up.overlaps[:5])} was changed after the draft began, and the draft "
            "may still have it in other words. The draft is kept.",
            f"Run `{request.command}`, which brings the change into the draft.",
            CONFLICT,
        )
    checker = Checker(subject, start, draft, caught_up.texts)
    findings = [
        each for each in checker.objections() if not (request.allow_secret and each.code == "credential")
    ]
    folder = _shown(workspace, draft_place(workspace, is_private=start.is_private).folder)
    report = DistillReport(folder, ok=not any(each.blocks for each in findings), findings=findings)
    role_tokens = sum(checker.role_tokens.values())
    report = replace(report, role_tokens=role_tokens, role_budget=room_for_roles(subject, start))
    tokens = {names[path]: count for path, count in checker.tokens.items()}
    return _with_sizes(report, subject, tokens), caught_up.texts


def _check(workspace: Workspace, request: DistillRequest, dry_run: bool) -> DistillReport:
    start = need_start(workspace, request, dry_run=dry_run)
    return _checked(_subject_of(_read_bank(workspace, dry_run=dry_run), start), start, request)[0]


def _apply(
    workspace: Workspace, request: DistillRequest, today: datetime.date, dry_run: bool
) -> DistillReport:
    def plan() -> tuple[list[Change], DistillReport]:
        start = need_start(workspace, request, dry_run=dry_run)
        subject = _subject_of(_read_bank(workspace, dry_run=dry_run), start)
        report, texts = _checked(subject, start, request)
        if not report.ok:
            return [], report
        application = Application(subject, start, texts, today)
        changes = application.changes()
        files = [application.files.get(path) or subject.bank.files[path] for path in texts]
        report = _with_sizes(report, subject, subject.bank.tokens(files))
        if dry_run:
            return changes, report
        names = [name for file in application.files.values() for name in markers_in(file.text)]
        save_start(workspace, start._replace(applied=names[0] if names else ""))
        return changes, replace(report, draft=None, applied=True)

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("distill --apply"))
    if report.applied:
        remove_draft(workspace)
        workspace.remove_emptied_folders(file.path for file in report.files if file.tokens_after is None)
    return replace(report, diff=diff)


def _discard(workspace: Workspace, dry_run: bool) -> DistillReport:
    text = "There is no draft."
    if has_draft(workspace):
        text = f"The draft {'would be' if dry_run else 'is'} discarded. The bank is as it was."
    if not dry_run:
        remove_draft(workspace)
    return DistillReport(None, text=text, diff="" if dry_run else None)


def distill(
    workspace: Workspace, request: DistillRequest, today: datetime.date, *, dry_run: bool = False
) -> DistillReport:
    if request.budget is not None and request.budget < 1:
        raise MbError("--budget must be 1 or more.", "Pass a larger number.")
    if request.step is not Step.START and (request.files or request.page is not None):
        raise MbError(f"--{request.step} is for the whole draft.", "Leave out the files and --page.")
    if request.step is Step.APPLY:
        return _apply(workspace, request, today, dry_run)
    with contextlib.nullcontext() if dry_run else locked(workspace):
        if request.step is Step.DISCARD:
            return _discard(workspace, dry_run)
        if request.step is Step.CHECK:
            return _check(workspace, request, dry_run)
        return (_start if request.page is None else _page)(workspace, request, today, dry_run)


def one_step(check: bool, apply: bool, discard: bool) -> Step:
    steps = [step for step, asked in zip(list(Step)[1:], (check, apply, discard), strict=True) if asked]
    if len(steps) > 1:
        raise MbError(f"--{steps[0]} and --{steps[1]} do not go together.", "Pass one of them.")
    return steps[0] if steps else Step.START
