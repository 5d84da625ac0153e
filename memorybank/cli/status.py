"""`mb status`."""

import datetime
import itertools
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memorybank.cli import options, output
from memorybank.cli.output import Span, counted, say
from memorybank.words.display import columns, shorten

if TYPE_CHECKING:
    from memorybank.errors import Finding
    from memorybank.features.connect.connections import Connection
    from memorybank.features.status import FileStatus, Item, OpenProblem, StatusReport

_BAR = 12
_NAME = 23
_FILE_ROWS, _OTHER_ROWS = 12, 3
_ITEMS, _PROBLEMS = 3, 2
_WARNING_KINDS = 6
_WIDTH = 80


def _fit(text: str, width: int) -> str:
    """The text in at most this many terminal cells."""
    text = shorten(text, width)
    while columns(text) > width:
        text = text[:-2] + "…"
    return text


def _bar(tokens: int, budget: int) -> list[Span]:
    share = tokens / budget
    filled = min(_BAR, max(round(share * _BAR), tokens > 0))
    colour = "red" if share > 1 else "yellow" if share > 0.8 else "green"
    count = (f" {tokens:>7,}", "bold red" if share > 1 else "")
    return [("█" * filled, colour), ("░" * (_BAR - filled), "bright_black"), count, (f"/{budget:,}", "dim")]


def _row(layer: str, name: str, *rest: Span) -> None:
    while columns(name) > _NAME:
        name = "…" + name[2:]
    say((f"{layer:<11}", "dim"), name + " " * (_NAME + 1 - columns(name)), *rest)


def _files(files: Sequence["FileStatus"]) -> None:
    with_role = [file for file in files if file.role and file.live]
    others = sorted((file for file in files if file.live and not file.role), key=lambda file: -file.tokens)
    room = max(_OTHER_ROWS, _FILE_ROWS - len(with_role))
    shown, rest = (others, []) if len(others) <= room else (others[: room - 1], others[room - 1 :])
    layer = ""
    for file in with_role + shown:
        width = 12 - len(f"{file.budget:,}")
        history = (
            f"{file.entries:>{width},}  {file.last_update or ''}".rstrip()
            if file.entries or file.last_update
            else ""
        )
        _row(
            file.layer if file.layer != layer else "",
            file.path,
            *_bar(file.tokens, file.budget or 1),
            history,
        )
        layer = file.layer
    on_demand = [file for file in files if file.on_demand]
    archives = [file for file in files if not file.live and not file.on_demand]
    for label, group in (("", rest), ("on demand", on_demand), ("archive", archives)):
        if group:
            name = counted(len(group), "file" if label else "more file")
            _row(
                label,
                name,
                " " * _BAR,
                f" {sum(file.tokens for file in group):>7,}",
                ("  not loaded" * bool(label), "dim"),
            )


def _heading(title: str, count: int, most: int) -> None:
    if count:
        say()
        say((title, "bold"), (f"  {most} of {count}" if count > most else "", "dim"))


def _line(label: str, style: str, text: str) -> None:
    say((label, style), _fit(text, _WIDTH - len(label)))


def _items(title: str, items: Sequence["Item"]) -> None:
    _heading(title, len(items), _ITEMS)
    for item in items[:_ITEMS]:
        _line(f"  {item.id or '-'} ", "cyan", item.text)


def _problems(problems: Sequence["OpenProblem"]) -> None:
    _heading("Open problems", len(problems), _PROBLEMS)
    for problem in problems[:_PROBLEMS]:
        _line(f"  {problem.id} ", "cyan", f"{problem.state}: {problem.title}")
        if ends := problem.dead_ends:
            _line(f"    {counted(len(ends), 'dead end')}: ", "dim", "; ".join(reversed(ends)))


def _cost_to_load(report: "StatusReport") -> None:
    """What reading every file costs, beside what mb would make of that. Nothing if it would save nothing."""
    savings: list[Span] = []
    if report.context_tokens < report.tokens:
        savings += [" · ", ("mb context", "cyan"), f" ~{report.context_tokens:,}"]
    if report.fitted_tokens < report.tokens:
        savings += [" · ", ("mb compress --fit", "cyan"), f" ~{report.fitted_tokens:,}"]
    if savings:
        say((f"{'to load':<11}", "dim"), f"{report.tokens:,} tokens now", *savings)


def _hosts(hosts: Sequence["Connection"]) -> None:
    """What each connected agent loads into every conversation, a scope to a line."""
    for at, (scope, found) in enumerate(itertools.groupby(hosts, key=lambda host: host.scope)):
        costs = ", ".join(f"{host.host} {host.tokens:,}" for host in found)
        say((f"{'' if at else 'rules':<11}", "dim"), f"{scope}: {costs} tokens")


def _warnings(warnings: Sequence["Finding"]) -> None:
    """One of each kind, with the count of the rest."""
    kinds: dict[str, list[Finding]] = {}
    for finding in warnings:
        kinds.setdefault(finding.code, []).append(finding)
    say()
    if not warnings:
        say(("✓ No warnings", "green"))
        return
    say(("Warnings", "bold yellow"))
    for first, *rest in list(kinds.values())[:_WARNING_KINDS]:
        say("  ", (f"{first.file}:{first.line} " if first.file else "", "yellow"), first.message)
        say(
            ("    → ", "dim"),
            (first.fix, "cyan"),
            (f"  (+{len(rest)} like it)" if rest else "", "dim"),
        )
    if hidden := list(kinds)[_WARNING_KINDS:]:
        say((f"  Also {', '.join(hidden)}: mb status --json lists all.", "dim"))


def _present(report: "StatusReport") -> None:
    archived = f" and {report.archived:,} archived" if report.archived else ""
    last = f" · last update {report.last_update}" if report.last_update else ""
    say(
        (f"{os.path.basename(report.bank)}/", "bold"),
        f" · {counted(report.entries, 'entry', 'entries')}{archived}{last}",
    )
    if report.shared:
        say(("shared with the main checkout: ", "dim"), report.bank)
    for other in report.other_banks:
        say((f"with {'your personal bank' if other.personal else 'the bank above'}: ", "dim"), other.flag)
    say()
    _row("", "", (f"{'tokens/budget':>{_BAR + 15}} entries   latest", "dim"))
    _files(report.files)
    _row("total", "", *_bar(report.tokens, report.budget))
    _cost_to_load(report)
    _hosts(report.hosts)
    _items("Open questions", report.open_questions)
    _items("Next steps", report.next_steps)
    _problems(report.problems)
    _warnings(report.warnings)


def status_command(bank: options.BankPath = None, as_json: options.Json = False) -> None:
    """Show the bank's size, what is open, and what needs mending.

    mb status

    It exits 0 whatever it finds; mb check is the gate for CI.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.status import status

    report = status(open_workspace(bank), datetime.date.today())
    if as_json:
        output.say_json(report)
    else:
        _present(report)
