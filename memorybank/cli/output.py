"""Printing. A terminal gets colour, wrapping and a pager. A pipe gets plain lines, without Rich."""

import contextlib
import errno
import functools
import io
import json
import os
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, TextIO

from memorybank.cli.composing import program_words
from memorybank.errors import MbError, plain_data
from memorybank.words.display import harmless, line_breaks
from memorybank.words.secrets import masked, redact

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

    from memorybank.errors import Finding
    from memorybank.memory.related import Related
# Show long output in the user's pager.

_LESS = "FRX"
"""As git has it: quit if the text fits, pass colours on, and leave the text on the screen."""


def _pager() -> str:
    if os.environ.get("TERM") == "dumb":
        return ""
    return os.environ.get("MB_PAGER", os.environ.get("PAGER", "" if os.name == "nt" else "less")).strip()


def _page(text: bytes) -> bool:
    """Wait until the user has read the text. False if there is no pager, or it cannot be started."""
    import subprocess

    if not (pager := _pager()):
        return False
    try:
        process = subprocess.Popen(
            program_words(pager), stdin=subprocess.PIPE, env={"LESS": _LESS, **os.environ}
        )
    except (OSError, ValueError):
        return False
    # Ctrl-C is the pager's to handle. If mb ended on it, the pager and the shell would share the terminal.
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        process.communicate(text)
    finally:
        signal.signal(signal.SIGINT, usual)
    return True


# A progress bar on stderr, for a terminal that has been kept waiting.

_PATIENCE = 1.0
"""Seconds before the bar appears."""


Show = Callable[[str, int, int], None]
"""Is told the name of a step, how much of it is done, and how much there is."""


@contextlib.contextmanager
def _bar() -> Iterator[Show]:
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=_console(sys.stderr), transient=True)
    task = bar.add_task("Starting")
    timer = threading.Timer(_PATIENCE, bar.start)
    timer.start()
    try:
        # Never quite full, since a task that has once finished stops its clock.
        yield lambda step, done, total: bar.update(task, description=step, completed=done, total=total + 0.01)
    finally:
        timer.cancel()
        timer.join()
        if bar.live.is_started:
            bar.stop()


@contextlib.contextmanager
def progress_bar() -> Iterator[Show]:
    """Nothing is imported or drawn until there is progress to show."""
    with contextlib.ExitStack() as stack:
        bar = functools.cache(lambda: stack.enter_context(_bar()))
        yield lambda step, done, total: bar()(step, done, total) if sys.stderr.isatty() else None


# Printing. A terminal gets colour, wrapping and a pager. A pipe gets plain lines, without Rich.

Span = str | tuple[str, str]
"""Text, or text and a Rich style. The text is never read as markup."""

_PLAIN = str.maketrans({"█": "#", "░": ".", "→": "->", "·": "|", "✓": "+", "✗": "x", "…": "..."})


_AGENTS = ("CLINE_ACTIVE", "CURSOR_AGENT", "GEMINI_CLI")
"""Set by agents that run commands in a real terminal."""
_LEAD = r" *(?:(?:[-*+→]|\d+\.|[0-9a-f]{8}) )?"
"""What stands out to the left of a wrapped line: its indent, and a bullet, number or id."""


class _Rendered(NamedTuple):
    """Text for a terminal, coloured and wrapped."""

    stream: TextIO
    text: str


_held: list[list[_Rendered]] = []
"""While `paged` holds output back, its one item has all of that."""


class ReaderGone(Exception):
    """The other end of the pipe has closed. Not an OSError, which Typer would turn into exit 1."""


def prepare_streams() -> None:
    """Pipes carry UTF-8 and LF everywhere, and a console shows what it can without failing."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if stream.isatty() or os.environ.get("PYTHONIOENCODING"):
                stream.reconfigure(errors="replace")
            else:
                stream.reconfigure(encoding="utf-8", errors="replace", newline="\n")


def _is_unicode(stream: TextIO) -> bool:
    return (stream.encoding or "utf").lower().startswith("utf")


@functools.cache
def _console(stream: TextIO) -> "Console":
    from rich.console import Console

    return Console(file=stream, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextlib.contextmanager
def _to_a_reader() -> Iterator[None]:
    """Windows reports a closed pipe as an invalid argument."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EPIPE, errno.EINVAL):
            raise ReaderGone from None
        raise


def _write(stream: TextIO, text: str) -> None:
    with _to_a_reader():
        stream.write(text)


def flush() -> None:
    with _to_a_reader():
        sys.stdout.flush()


def _agent_reads() -> bool:
    """An agent would wait for ever on a pager, and would take a wrapped line for two."""
    return any(os.environ.get(name) for name in _AGENTS)


def _wrapped(text: "Text", width: int) -> "Text":
    """The text in rows that end between words, where a terminal would end them anywhere."""
    from rich.text import Text

    rows = []
    for line in text.split(allow_blank=True):
        lead = re.match(_LEAD, line.plain)
        indent = min(lead.end() if lead else 0, width // 3)
        first, *later = line.divide(line_breaks(line.plain, width, indent))
        for row in (first, *later):
            row.rstrip()
        rows += [first, *(Text(" " * indent) + row for row in later)]
    return Text("\n").join(rows)


def _to_terminal(stream: TextIO, text: "Text") -> None:
    terminal = _console(stream)
    if not _agent_reads():
        text = _wrapped(text, terminal.width)
    if not _held:
        terminal.print(text)
        return
    with terminal.capture() as captured:
        terminal.print(text)
    _held[0].append(_Rendered(stream, captured.get()))


def _release(held: list[_Rendered]) -> None:
    """Results go to the pager if the screen cannot hold them. Warnings then follow, to stay in sight."""
    results = "".join(text for stream, text in held if stream is sys.stdout)
    is_long = results.count("\n") >= _console(sys.stdout).height
    if is_long and _page(results.encode(sys.stdout.encoding, "replace")):
        held = [each for each in held if each.stream is not sys.stdout]
    for stream, text in held:
        _write(stream, text)


@contextlib.contextmanager
def paged() -> Iterator[None]:
    """Send what is said meanwhile through the pager, if it is long and a person is there to read it."""
    if _held or _agent_reads() or not (sys.stdout.isatty() and sys.stdin and sys.stdin.isatty()):
        yield
        return
    _held.append([])
    try:
        yield
    finally:
        _release(_held.pop())


def _print(stream: TextIO, spans: Iterable[Span]) -> None:
    pairs = [(span, "") if isinstance(span, str) else span for span in spans]
    pairs = [(harmless(redact(text)), style) for text, style in pairs]
    if not _is_unicode(stream):
        pairs = [(text.translate(_PLAIN), style) for text, style in pairs]
    if stream.isatty():
        from rich.text import Text

        _to_terminal(stream, Text.assemble(*pairs))
    else:
        _write(stream, "".join(text for text, _ in pairs) + "\n")


def say(*spans: Span) -> None:
    """One line of results."""
    _print(sys.stdout, spans)


def tell(*spans: Span) -> None:
    """One line of diagnostics."""
    _print(sys.stderr, spans)


def complain(error: MbError) -> None:
    tell(("error: ", "bold red"), error.message)
    if error.hint:
        tell(("  → ", "dim"), error.hint)


def warn(findings: Iterable["Finding"]) -> None:
    """Print warnings. Several in a row with one remedy give it once."""
    found = list(findings)
    for finding, following in zip(found, [*found[1:], None], strict=False):
        tell(("warning: ", "yellow"), finding.place, finding.message)
        if finding.fix and (following is None or following.fix != finding.fix):
            tell(("  → ", "dim"), finding.fix)


def say_related(related: Sequence["Related"]) -> None:
    if related:
        say(("On the same subject. If one is no longer true, mb edit ID -m TEXT or mb close ID:", "yellow"))
    for each in related:
        say("  ", (each.id, "cyan"), (f" {each.file}:{each.line} ", "dim"), each.text)


def say_json(report: object) -> None:
    escape = not _is_unicode(sys.stdout)
    indent = 2 if sys.stdout.isatty() else None
    _write(sys.stdout, json.dumps(plain_data(masked(report)), ensure_ascii=escape, indent=indent) + "\n")


def say_diff(diff: str | None) -> None:
    """What a dry run would have changed; nothing for a real run."""
    if diff is not None:
        with paged():
            for line in diff.split("\n")[:-1]:
                say((line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")))
        tell(("Dry run: nothing was written.", "dim"))


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
