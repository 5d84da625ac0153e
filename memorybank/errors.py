"""The two ways to say that something is wrong: an `MbError` stops the command, and a `Finding` only warns."""

import dataclasses
from typing import NamedTuple

# The one error type, and the exit codes that it carries.

UNMET = 1
_BAD_INPUT = 2
CONFLICT = 3


class MbError(Exception):
    """A failure that the user can act on: what happened, what to do next, and the exit code."""

    def __init__(self, message: str, hint: str = "", exit_code: int = _BAD_INPUT) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.exit_code = exit_code


class NewerFormatError(MbError):
    """Something was stored by a later release."""


def from_os_error(error: OSError) -> MbError:
    """The operating system's refusal, as a message that names the path and the cause."""
    place = f"{error.filename}: " if error.filename else ""
    return MbError(
        f"{place}{error.strerror or error}.",
        "Check the path, its permissions and the free space on the disk.",
    )


def newer_format(what: str, version: object) -> MbError:
    """The refusal to read something that a later release stored."""
    return NewerFormatError(
        f"{what} has format version {version}, which is newer than this mb reads.", "Upgrade mb."
    )


# What the reports of all commands share: their warnings, and their form as plain data.

IGNORABLE = (
    "ambiguous-date",
    "broken-link",
    "commits-since-entry",
    "conflicted-copy",
    "credential",
    "exposed-archive",
    "fenced-file",
    "future-date",
    "ignored-archive",
    "impossible-date",
    "linked-folder",
    "needs-review",
    "non-english",
    "old-words",
    "over-budget",
    "second-bank",
    "standing-notes",
    "unfilled-template",
    "unmatched-closure",
    "wrong-space",
)
"""The codes that the config's `ignore` may name. The others tell of damage, loss or an incomplete result."""


class Finding(NamedTuple):
    """Something wrong with the bank: where it is, and the command that mends it."""

    code: str
    file: str | None
    line: int | None
    message: str
    fix: str

    @property
    def place(self) -> str:
        """Where it is, ready to stand before the message."""
        line = f":{self.line}" if self.line and self.line > 1 else ""
        return f"{self.file}{line}: " if self.file else ""


def plain_data(value: object) -> object:
    """A report as dictionaries and lists, which is what `--json` and the MCP tools give."""
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: plain_data(inner) for key, inner in value.items()}
    return [plain_data(inner) for inner in value] if isinstance(value, list | tuple) else value
