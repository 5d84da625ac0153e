"""Present what `mb diff` has found, for a terminal or for a pull request."""

import itertools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from memorybank.cli import output
from memorybank.markdown.lines import shared_start
from memorybank.words.display import one_line, shorten
from memorybank.words.languages import SPACELESS
from memorybank.words.patterns import regex

if TYPE_CHECKING:
    from memorybank.features.diff import BlockChange, DiffReport, FileChange

_STYLES = {"added": "green", "edited": "yellow", "closed": "magenta", "archived": "dim", "lost": "bold red"}
_MOST_ARCHIVED = 10
"""One compress can archive thousands of blocks, and loses none."""
_MOST_IN_MARKDOWN = 40
"""Of each kind, since a pull request's comment has a limit."""
_WIDTH, _WIDTH_IN_MARKDOWN = 100, 200


# The words that an edit has changed, with a few around them.

_WORD = regex(rf"\s*(?:[^\s{SPACELESS}-\U0010ffff]+|\S)")
"""With the space before it. In a script that has no spaces, one character."""
_WORDS_AROUND = 6
_MOST_COMPARED = 1000


class Run(NamedTuple):
    """Some words of an edited block."""

    kind: Literal["kept", "old", "new"]
    text: str


def _changed_words(was: str, text: str, width: int) -> list[Run]:
    """`… then it retries`, `three`, `seven`, `times`."""
    import difflib

    old, new = _WORD.findall(f" {was}"), _WORD.findall(f" {text}")
    start = max(0, shared_start(old, new) - _WORDS_AROUND - 1)
    old, new = old[start : start + _MOST_COMPARED], new[start : start + _MOST_COMPARED]
    runs: list[Run] = []
    for tag, first, last, new_first, new_last in difflib.SequenceMatcher(a=old, b=new).get_opcodes():
        if tag == "equal":
            head = _WORDS_AROUND if runs else 0
            tail = _WORDS_AROUND if last < len(old) or new_last < len(new) or not runs else 0
            words = old[first:last]
            if len(words) > head + tail:
                words[head : len(words) - tail] = [" …"]
            runs.append(Run("kept", "".join(words).strip()))
        else:
            runs.append(Run("old", shorten("".join(old[first:last]), width)))
            runs.append(Run("new", shorten("".join(new[new_first:new_last]), width)))
    return [run for run in runs if run.text]


def _runs(change: "BlockChange", width: int) -> list[Run]:
    if change.was is None:
        return [Run("kept", shorten(change.text, width))]
    return _changed_words(change.was, change.text, width)


def _by_kind(report: "DiffReport") -> dict[str, list["BlockChange"]]:
    return {kind: list(group) for kind, group in itertools.groupby(report.changes, lambda each: each.kind)}


def _sizes(file: "FileChange") -> str:
    return f"{file.tokens_before:,} → {file.tokens_after:,} tokens"


# For a terminal. The marks are those of `git diff --word-diff`.

_IN_A_TERMINAL = {"kept": (" {}", ""), "old": (" [-{}-]", "red"), "new": (" {{+{}+}}", "green")}


def say_for_a_terminal(report: "DiffReport") -> None:
    for file in report.files:
        output.say((f"{file.kind.capitalize()}: ", "blue"), f"{file.file}, {_sizes(file)}")
    for kind, changes in _by_kind(report).items():
        shown = changes[:_MOST_ARCHIVED] if kind == "archived" else changes
        output.say((f"{kind.capitalize()}: {output.counted(len(changes), 'block')}", _STYLES[kind]))
        for change in shown:
            spans = []
            for run in _runs(change, _WIDTH):
                form, style = _IN_A_TERMINAL[run.kind]
                spans.append((form.format(run.text), style))
            output.say("  ", (change.id, "cyan"), (f"  {change.file} ", "dim"), *spans)
        if len(shown) < len(changes):
            output.say((f"  and {len(changes) - len(shown):,} more, which --json lists", "dim"))


# For a pull request.

_IN_MARKDOWN = {"kept": "{}", "old": "~~{}~~", "new": "**{}**"}


def _as_code(text: str) -> str:
    """Only in a code span does text make no image, link or mention. A backslash stops no `@name`."""
    text = one_line(text)
    ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def markdown_lines(report: "DiffReport") -> Iterator[str]:
    yield "## Memory bank"
    if not (report.changes or report.files):
        yield "\nNothing has changed."
    if report.files:
        yield "\n### Distilled\n"
    for file in report.files:
        yield f"- {_as_code(file.file)}: {file.kind}, {_sizes(file)}"
    for kind, changes in _by_kind(report).items():
        shown = changes[: _MOST_ARCHIVED if kind == "archived" else _MOST_IN_MARKDOWN]
        yield f"\n### {kind.capitalize()}: {output.counted(len(changes), 'block')}\n"
        for path, in_file in itertools.groupby(shown, lambda each: each.file):
            yield f"- {_as_code(path)}"
            for change in in_file:
                runs = _runs(change, _WIDTH_IN_MARKDOWN)
                yield "  - " + " ".join(_IN_MARKDOWN[run.kind].format(_as_code(run.text)) for run in runs)
        if len(shown) < len(changes):
            yield f"- and {len(changes) - len(shown):,} more"
