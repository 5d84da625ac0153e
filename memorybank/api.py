"""The Python API: a function for each main command, whose result has the fields of its `--json`.

`bank` is the bank's folder. Without it the bank is found as the command line finds it.
"""

import datetime
import functools
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import ParamSpec, TypeVar

from memorybank.bank.bank import open_workspace
from memorybank.errors import MbError
from memorybank.features import browse as _browse
from memorybank.features import diff as _diff
from memorybank.features import init as _init
from memorybank.features import restore as _restore
from memorybank.features import review as _review
from memorybank.features import status as _status
from memorybank.features import undo as _undo
from memorybank.features.check import check as _check
from memorybank.features.compress import compress as _compress
from memorybank.features.compress.report import CompressReport
from memorybank.features.compress.workload import CompressRequest
from memorybank.features.context import context as _context
from memorybank.features.context.request import ContextRequest
from memorybank.features.distill import distill as _distill
from memorybank.features.edit import close as _close
from memorybank.features.edit import edit as _edit
from memorybank.features.search import search as _search
from memorybank.features.update import update as _update
from memorybank.features.update.request import UpdateRequest
from memorybank.markdown.notes import notes_by_category
from memorybank.memory.filters import make_filter
from memorybank.words.secrets import masked, redact

_Path = str | os.PathLike[str]
_Arguments = ParamSpec("_Arguments")
_Report = TypeVar("_Report")


def _masking(function: Callable[_Arguments, _Report]) -> Callable[_Arguments, _Report]:
    """A program gets no more credentials than the command line prints."""

    @functools.wraps(function)
    def call(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Report:
        try:
            return masked(function(*args, **kwargs))
        except MbError as error:
            raise MbError(redact(error.message), redact(error.hint), error.exit_code) from None

    return call


def _several(values: str | Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values


@_masking
def init(
    *,
    name: str | None = None,
    brief: str | None = None,
    layout: str = "full",
    templates: _Path | None = None,
    agents: str | Sequence[str] = (),
    language: str | None = None,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _init.InitReport:
    """Start a bank, or add the files that one lacks."""
    folder = Path(templates) if templates else None
    request = _init.InitRequest(name, brief, layout, folder, _several(agents), language=language)
    workspace = open_workspace(bank, create=True, dry_run=dry_run)
    return _init.init(workspace, request, datetime.date.today(), dry_run=dry_run)


@_masking
def update(
    title: str = "",
    body: str = "",
    *,
    phase: str = "act",
    notes: Mapping[str, str | Sequence[str]] | None = None,
    closes: str | Sequence[str] = (),
    to: str | None = None,
    section: str | None = None,
    date: datetime.date | str | None = None,
    spec: str | None = None,
    by: str | None = None,
    files: str | Sequence[str] = (),
    rank: int | None = None,
    allow_secret: bool = False,
    personal: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _update.UpdateReport:
    """Record an entry, notes and closures, all or none. `notes` is like `{"decision": "EdDSA"}`."""
    listed, day = notes_by_category(notes or {}), None if date is None else str(date)
    request = UpdateRequest(
        title,
        body,
        phase,
        to,
        section,
        listed,
        _several(closes),
        day,
        spec,
        by,
        allow_secret,
        _several(files),
        rank,
    )
    return _update.update(
        open_workspace(bank, personal=personal, create=personal, dry_run=dry_run),
        request,
        datetime.date.today(),
        dry_run=dry_run,
    )


@_masking
def edit(
    target: str,
    text: str | None = None,
    *,
    section: str | None = None,
    old: str | None = None,
    new: str | None = None,
    reason: str = "",
    by: str | None = None,
    allow_secret: bool = False,
    personal: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _edit.EditReport:
    """Replace a block, a file's `section`, or the `old` text in either. `target` is an id or a file."""
    request = _edit.EditRequest(target, text, section, old, new, reason, by, allow_secret)
    return _edit.edit(
        open_workspace(bank, personal=personal, dry_run=dry_run),
        request,
        datetime.date.today(),
        dry_run=dry_run,
    )


@_masking
def close(
    *ids: str,
    reason: str = "",
    dropped: bool = False,
    by: str | None = None,
    allow_secret: bool = False,
    personal: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _close.CloseReport:
    """Tick open tasks, unless they are `dropped`, and move any other blocks to the archive."""
    workspace, today = open_workspace(bank, personal=personal, dry_run=dry_run), datetime.date.today()
    return _close.close(
        workspace,
        ids,
        today,
        reason=reason,
        dropped=dropped,
        by=by,
        allow_secret=allow_secret,
        dry_run=dry_run,
    )


@_masking
def review(
    *files: str,
    limit: int = 20,
    fix: bool = False,
    dismiss: str | Sequence[str] = (),
    personal: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _review.ReviewReport:
    """What is closed, repeated or overtaken in git. `fix` archives what is closed, and exact copies."""
    request = _review.ReviewRequest(files, limit, fix, _several(dismiss))
    return _review.review(
        open_workspace(bank, personal=personal, dry_run=dry_run),
        request,
        datetime.date.today(),
        dry_run=dry_run,
    )


@_masking
def diff(
    revision: str = "HEAD", *, since: datetime.date | str | None = None, bank: _Path | None = None
) -> _diff.DiffReport:
    """What the memory has gained, changed, closed, archived and lost since a commit or a day."""
    return _diff.diff(open_workspace(bank, required=False), revision, None if since is None else str(since))


@_masking
def check(
    *,
    base: str | None = None,
    repair: bool = False,
    accept: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _check.CheckReport:
    """Whether the bank is within budget, undamaged and whole. `accept` archives what is lost."""
    workspace, today = open_workspace(bank, create=True, dry_run=dry_run), datetime.date.today()
    return _check.check(workspace, today, base=base, repair=repair, accept=accept, dry_run=dry_run)


@_masking
def undo(*, personal: bool = False, bank: _Path | None = None, dry_run: bool = False) -> _undo.UndoReport:
    """Take back the last write to the bank in this checkout."""
    return _undo.undo(
        open_workspace(bank, personal=personal, dry_run=dry_run), datetime.date.today(), dry_run=dry_run
    )


@_masking
def status(*, bank: _Path | None = None) -> _status.StatusReport:
    """The bank's size, what is open in it, and what needs mending."""
    return _status.status(open_workspace(bank), datetime.date.today())


@_masking
def compress(
    *files: str,
    budget: int | None = None,
    keep: int = 1,
    before: datetime.date | str | None = None,
    undated: bool = False,
    fit: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> CompressReport:
    """Fit the bank to its budget. One that cannot be met is no error: see `met` and `warnings`."""
    request = CompressRequest(files, budget, keep, None if before is None else str(before), undated, fit)
    return _compress.compress(
        open_workspace(bank, dry_run=dry_run), request, datetime.date.today(), dry_run=dry_run
    )


@_masking
def distill(
    *files: str,
    budget: int | None = None,
    page: int | None = None,
    check: bool = False,
    apply: bool = False,
    discard: bool = False,
    allow_secret: bool = False,
    bank: _Path | None = None,
    dry_run: bool = False,
) -> _distill.DistillReport:
    """Start a draft for a model to write, or check, apply or discard it. A refusal is no error: see `ok`."""
    request = _distill.DistillRequest(
        _distill.one_step(check, apply, discard), files, budget, page, allow_secret
    )
    return _distill.distill(
        open_workspace(bank, dry_run=dry_run), request, datetime.date.today(), dry_run=dry_run
    )


@_masking
def restore(*files: str, bank: _Path | None = None, dry_run: bool = False) -> _restore.RestoreReport:
    """Put originals back: all, or those of these files. An id brings back one block, digest or file."""
    return _restore.restore(open_workspace(bank, dry_run=dry_run), files, dry_run=dry_run)


@_masking
def log(
    *files: str,
    days: int | None = None,
    category: str | None = None,
    spec: str | None = None,
    archived: bool = False,
    limit: int | None = None,
    since: datetime.date | str | None = None,
    by: str | None = None,
    open: bool = False,
    personal: bool = False,
    bank: _Path | None = None,
) -> _browse.LogReport:
    """The entries and notes, newest first."""
    workspace = open_workspace(bank, personal=personal, required=False)
    order = workspace.config.conventions.date_order
    wanted = make_filter(datetime.date.today(), days, category, spec, since=since, by=by, date_order=order)
    return _browse.log(workspace, wanted, files, archived=archived, only_open=open, limit=limit)


@_masking
def show(id: str, *, personal: bool = False, bank: _Path | None = None) -> _browse.ShowReport:
    """A block by its id, a file with its blocks' ids, or the originals behind a digest."""
    return _browse.show(open_workspace(bank, personal=personal, required=False), id)


@_masking
def context(
    *,
    budget: int | None = None,
    task: str | None = None,
    spec: str | None = None,
    category: str | None = None,
    days: int | None = None,
    summary: bool = False,
    reader: str | None = None,
    files: str | Sequence[str] = (),
    page: int | None = None,
    bank: _Path | None = None,
) -> _context.ContextReport:
    """As much of the memory as fits a budget, as Markdown."""
    request = ContextRequest(
        budget, task, spec, category, days, summary, reader, files=tuple(_several(files))
    )
    report = _context.context(open_workspace(bank, required=False), request, datetime.date.today())
    return report if page is None else _context.paged(report, page, lambda number: f"page={number}")


@_masking
def search(
    query: str,
    *,
    limit: int = 10,
    semantic: bool = False,
    category: str | None = None,
    since: datetime.date | str | None = None,
    live: bool = False,
    personal: bool = False,
    bank: _Path | None = None,
) -> _search.SearchReport:
    """The passages that best match the query, live or archived."""
    workspace = open_workspace(bank, personal=personal, required=False)
    order = workspace.config.conventions.date_order
    wanted = make_filter(datetime.date.today(), category=category, since=since, date_order=order)
    return _search.search(workspace, _search.SearchRequest(query, limit, semantic, wanted=wanted, live=live))
