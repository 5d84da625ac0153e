"""`mb compress`: move text to the archive until the bank fits, leaving digests and markers in its place."""

import datetime
import gc
from collections.abc import Sequence
from dataclasses import replace

from memorybank.archive.folding import Sharing, store_folded
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding
from memorybank.features.compress.jobs import Answer, Job, Overlay
from memorybank.features.compress.layout import FileLayout
from memorybank.features.compress.report import (
    HOW_TO_KEEP,
    Compressed,
    CompressReport,
    Departures,
    GivenUp,
    StillLive,
)
from memorybank.features.compress.summariser import Summariser
from memorybank.features.compress.workload import (
    CompressRequest,
    Fitted,
    GoneFile,
    Outcome,
    Progress,
    Summarise,
    Workload,
    filled,
    fit_history,
    quietly,
)


def rejection(job: Job, why: str) -> Finding:
    message = f"The summary for job {job.id} is rejected: {why}. The built-in summary is used."
    return Finding("summary-rejected", job.file, 1, message, "")


def decide(work: Workload, summarise: Summarise | None) -> Outcome:
    """What each file keeps. With no summariser the digests are empty, with room left for a model's."""
    if not work.request.fit:
        return fit_history(work, summarise)
    from memorybank.features.compress.fit import fit_whole

    return fit_whole(work, summarise)


class _Changes:
    """Gathers what is to be written, and the report on it."""

    def __init__(self, work: Workload) -> None:
        self._work, self._bank = work, work.bank
        self._archives: dict[Change, str] = {}
        """Each with the path of the file that its text is from."""
        self._rewrites: list[Change] = []
        self._removals: list[Change] = []
        self._files = {path: Compressed(path, tokens, tokens) for path, tokens in work.before.items()}
        self._texts = {file.path: file.text for file in work.bank.live_files}
        self._still_live = StillLive()
        self._given_up: list[GivenUp] = []
        self.warnings = list(work.warnings)

    def _note(self, path: str, kept: list[int], text: str, layout: FileLayout | None, tokens: int) -> None:
        history = self._work.histories.pop(path)  # its last use
        departures = Departures(self._bank.files[path], history, kept, layout)
        reasons = departures.reasons(self._bank.count)
        self._files[path] = Compressed(path, self._work.before[path], tokens, departures.entries(), reasons)
        self._texts[path] = text
        self._still_live.add(path, history, kept, text)
        if self._work.request.fit:
            self._given_up += departures.given_up(text)

    def rewrite(self, path: str, fitted: Fitted) -> bool:
        """False if the file is left alone after all."""
        file, folded = self._bank.files[path], fitted.layout.folded(fitted.summary)
        stored = store_folded(self._bank, self._work.memory.archives, file, folded, fitted.layout.cuts)
        if not stored:
            message = "Its digests would not restore to the same text, so it is left alone."
            self.warnings.append(
                Finding("not-restorable", path, 1, message, "mb status shows what is odd in it")
            )
            return False
        self._archives[stored.archive] = path
        self._rewrites.append(file.content.changed_to(stored.file.text))
        self._note(path, folded.kept, stored.file.text, fitted.layout, self._bank.tokens([stored.file])[path])
        return True

    def remove(self, gone: GoneFile) -> None:
        content = self._bank.files[gone.path].content
        self._archives[gone.stored] = gone.path
        self._removals.append(Change(content.path, content.data, None))
        self._note(gone.path, [], "", None, 0)
        self._files[gone.path] = self._files[gone.path]._replace(archive=gone.archive)

    def finish(self, outcome: Outcome, model_written: int) -> tuple[list[Change], CompressReport]:
        work = self._work
        sharing = Sharing(
            self._bank.workspace, {change.path: path for change, path in self._archives.items()}
        )
        after = {path: file.tokens_after for path, file in self._files.items()}
        is_met = not work.over(after)
        thins_reference = any({"reference", "side"} & file.reasons.keys() for file in self._files.values())
        report = CompressReport(
            tokens_before=sum(work.before.values()),
            tokens_after=sum(after.values()),
            budget=work.budget or sum(limit or 0 for limit in work.limits.values()),
            met=is_met,
            files=list(self._files.values()),
            kept=self._still_live.result(self._texts.values()),
            model_written=model_written,
            warnings=[
                *self.warnings,
                *self._bank.workspace.config.heeded(sharing.gaps()),
                *(() if is_met else outcome.warnings),
            ],
            given_up=sorted(self._given_up, key=lambda each: ("note", "state", "task").index(each.kind)),
            floor=outcome.floor,
            advice=HOW_TO_KEEP if work.request.fit and thins_reference else "",
        )
        # In this order, whenever a crash comes, no digest points at what is not there and no text is nowhere.
        files = [*self._rewrites, *self._removals]
        return [*sharing.keeping_private(), *self._archives, *files], report


def changes_for(work: Workload, answers: Sequence[Answer] = ()) -> tuple[list[Change], CompressReport]:
    """`answers` are accepted summaries, each used if its entries are still to be archived.

    This uses up the workload.
    """
    outcome = decide(work, None if answers else work.summariser)
    work.summariser.forget()
    changes = _Changes(work)
    used: set[str] = set()
    listed: set[str] = set()
    for path in list(outcome.fitted):
        # Each file's text is let go once it is stored, which makes room for the next one's archive.
        fitted, summariser = outcome.fitted.pop(path), Summariser(work.bank.count)
        overlay = Overlay([each for each in answers if each.job.file == path], summariser, work.bank.count)
        if answers:
            fitted = filled(fitted.layout, fitted.moved, fitted.tokens, overlay, work.bank.count)
        if changes.rewrite(path, fitted):
            used |= overlay.used if fitted.summary else set()
            listed.update(fitted.layout.listed_files)
    for gone in outcome.gone:
        if gone.archive in listed:
            changes.remove(gone)
    changes.warnings += [
        rejection(job, "it no longer fits the file") for job, _ in answers if job.id not in used
    ]
    return changes.finish(outcome, len(used))


def remove_emptied_folders(workspace: Workspace, report: CompressReport) -> None:
    if report.diff is None:
        workspace.remove_emptied_folders(file.path for file in report.files if file.archive)


def compress(
    workspace: Workspace,
    request: CompressRequest,
    today: datetime.date,
    *,
    dry_run: bool = False,
    progress: Progress = quietly,
    answers: Sequence[Answer] = (),
) -> CompressReport:
    def plan_for(bank: Bank) -> tuple[str, tuple[list[Change], CompressReport]]:
        return bank.key, changes_for(Workload(bank, request, today, progress), answers)

    # Worked out before the lock is taken, so that other writers wait only if one got in between.
    key, planned = plan_for(Bank(workspace, dry_run=dry_run))
    gc.collect()  # blocks and archives point at each other, and the writer needs their memory

    def plan() -> tuple[list[Change], CompressReport]:
        bank = Bank(workspace, dry_run=dry_run)
        return planned if bank.key == key else plan_for(bank)[1]

    report, diff = write(workspace, plan, dry_run=dry_run, deed=Deed("compress"))
    report = replace(report, diff=diff)
    remove_emptied_folders(workspace, report)
    return report
