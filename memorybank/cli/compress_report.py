"""How `mb compress` tells a person what it did."""

import shlex
from collections.abc import Sequence

from memorybank.cli import output
from memorybank.features.compress.report import Compressed, CompressReport, GivenUp
from memorybank.words.display import shorten

_REASONS = {
    "closed": "closed entries",
    "duplicates": "duplicates",
    "history": "history",
    "side": "details",
    "reference": "details",
    "state": "current state",
}
_MOST_THINNED, _MOST_FILES, _MOST_GIVEN_UP = 16, 10, 10


def _what_went(file: Compressed) -> str:
    """It gives no tokens for each reason. They would not add up, since digests take room too."""
    if not file.reasons:
        has_grown = file.tokens_after > file.tokens_before
        return "now lists the moved files" if has_grown else "digest shortened"
    if file.reasons.keys() == {"history"}:
        return f"{output.counted(file.archived, 'entry', 'entries')} archived"
    *others, last = (_REASONS[reason] for reason in file.reasons)
    return f"{', '.join(others)} and {last} archived" if others else f"{last} archived"


def _files(changed: Sequence[Compressed]) -> None:
    gone = sorted((file for file in changed if file.archive), key=lambda file: -file.tokens_before)
    thinned = [file for file in changed if not file.archive]
    for file in thinned[:_MOST_THINNED]:
        output.say(f"{file.path}: {file.tokens_before:,} → {file.tokens_after:,} tokens, {_what_went(file)}")
    _and_more(len(thinned) - _MOST_THINNED)
    if gone:
        files = output.counted(len(gone), "whole file")
        output.say((f"{files} moved out of the folder, to the archive:", "yellow"))
    for file in gone[:_MOST_FILES]:
        output.say((f"  {file.archive}", "cyan"), f" {file.path}: {file.tokens_before:,} tokens")
    _and_more(len(gone) - _MOST_FILES)


def _and_more(count: int) -> None:
    if count > 0:
        output.say((f"  and {count:,} more, which --json lists", "dim"))


def _given_up(given_up: Sequence[GivenUp]) -> None:
    """Every standing note is named. Live state and tasks may be hundreds."""
    if any(each.kind != "state" for each in given_up):
        output.say(("Archived for lack of room. mb context still gives the tasks and notes:", "yellow"))
    elif given_up:
        output.say(("Archived for lack of room. mb search still finds them:", "yellow"))
    most = max(_MOST_GIVEN_UP, sum(each.kind == "note" for each in given_up))
    for each in given_up[:most]:
        output.say(
            (f"  {each.id}", "cyan"), f" {each.kind:<5} {shorten(each.text, 70)}", (f"  {each.file}", "dim")
        )
    _and_more(len(given_up) - most)


def _ways_back(bank: str | None) -> None:
    where = f" --bank {shlex.quote(bank)}" if bank else ""
    output.say(
        ("To undo: ", "dim"),
        f"mb undo{where}",
        (" · To bring everything back: ", "dim"),
        f"mb restore{where}",
    )


def present(report: CompressReport, bank: str | None) -> None:
    output.say_diff(report.diff)
    changed = [file for file in report.files if file.tokens_after != file.tokens_before or file.reasons]
    if not changed:
        verdict = "Nothing to compress" if report.met else "Nothing more can be archived"
        if report.floor is None:
            output.say(f"{verdict}: {report.tokens_after:,} tokens, for a budget of {report.budget:,}.")
        return
    _files(changed)
    output.say(
        f"{report.tokens_before:,} → {report.tokens_after:,} tokens, for a budget of {report.budget:,}."
    )
    kept = [
        f"{n.live:,} of {n.total:,} {kind.replace('_', ' ')}" for kind, n in report.kept.items() if n.total
    ]
    if kept:
        output.say(f"Still in the files, word for word: {', '.join(kept)}.")
    if report.model_written:
        output.say(f"Model-written summaries used: {report.model_written:,}.")
    _given_up(report.given_up)
    if report.diff is None:  # after a dry run, `mb undo` would take back some other write
        _ways_back(bank)
