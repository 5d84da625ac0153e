"""Printing. Rich colours a terminal; a pipe gets plain text, unwrapped, and never pays for the import."""

import contextlib
import errno
import functools
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TextIO

from memorybank.errors import MbError
from memorybank.reports import plain_data
from memorybank.words.display import harmless

if TYPE_CHECKING:
    from rich.console import Console

    from memorybank.reports import Finding

Span = str | tuple[str, str]
"""Text, or text and a Rich style. The text is never read as markup."""

_PLAIN = str.maketrans({"█": "#", "░": ".", "→": "->", "·": "|", "✓": "+", "✗": "x", "…": "..."})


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
def console(stream: TextIO) -> "Console":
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


def _print(stream: TextIO, spans: Iterable[Span]) -> None:
    pairs = [(span, "") if isinstance(span, str) else span for span in spans]
    pairs = [
        (harmless(text if _is_unicode(stream) else text.translate(_PLAIN)), style) for text, style in pairs
    ]
    if stream.isatty():
        from rich.text import Text

        console(stream).print(Text.assemble(*pairs))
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


def say_json(report: object) -> None:
    escape = not _is_unicode(sys.stdout)
    indent = 2 if sys.stdout.isatty() else None
    _write(sys.stdout, json.dumps(plain_data(report), ensure_ascii=escape, indent=indent) + "\n")


def say_diff(diff: str | None) -> None:
    """What a dry run would have changed; nothing for a real run."""
    if diff is not None:
        for line in diff.split("\n")[:-1]:
            say((line, {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")))
        tell(("Dry run: nothing was written.", "dim"))


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"
