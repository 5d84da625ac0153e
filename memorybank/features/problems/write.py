"""`mb problem start`, `add`, `set` and `verify`: each appends one event."""

import datetime
import itertools
import json
import os
import re
import shlex
import shutil
import subprocess
import threading
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from memorybank.bank.cache import Cache
from memorybank.bank.checkout import ask_git
from memorybank.bank.files import MB, Change
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import write
from memorybank.errors import CONFLICT, Finding, MbError
from memorybank.features.problems.problem import (
    KINDS,
    MOVES,
    NOTE_TYPES,
    START,
    STATE,
    USER_CONFIRMATION,
    VERIFICATION,
    VERIFIED,
    Event,
    Problem,
    one_of,
)
from memorybank.features.problems.show import ProblemReport, find_problem, recall, report_on
from memorybank.features.problems.store import new_id, read_problems, stage_event
from memorybank.git.repository import head
from memorybank.markdown.lines import fenced
from memorybank.words.display import harmless, shorten
from memorybank.words.patterns import regex
from memorybank.words.secrets import REDACTED, is_secret_name, redact, refuse_secrets, secret_values

# `mb problem start`, `add` and `set`: each appends one event.

_LONGEST_NAME = 200


@dataclass(frozen=True)
class WriteOptions:
    """What every write has: when, by whom, and under which guards."""

    now: datetime.datetime
    by: str | None = None
    key: str | None = None
    expect: str | None = None
    allow_secret: bool = False
    dry_run: bool = False

    def event(self, type: str, text: str) -> Event:
        """An event of typed text, which is checked here."""
        by = _one_line_name(self.by)
        key = _one_line_name(self.key)
        try:
            size = len(f"{text}{by}{key}".encode())
        except UnicodeEncodeError:
            raise MbError("The text is not valid Unicode.", "Pass it as UTF-8.") from None
        if size > MB:
            raise MbError("The text is over the limit of 1 MB.", "Keep it in a file and link to that.")
        if not self.allow_secret:
            refuse_secrets(text, by, key)
        return Event(type, harmless(text).strip(), self.now.isoformat(timespec="seconds"), by, key)


def _one_line_name(typed: str | None) -> str | None:
    name = " ".join(harmless(typed or "").split())
    if len(name) > _LONGEST_NAME:
        raise MbError(f"--by and --key take at most {_LONGEST_NAME} characters.", "Use a shorter one.")
    return name or None


def _is_retry_of(first: Event, event: Event) -> bool:
    """A retry may be worded anew, but a fix or a failure must never pass for a retry of something else."""
    if event.result and event.result != first.result:  # a command that has yet to run has none
        return False
    return all(getattr(first, name) == getattr(event, name) for name in ("type", "state", "kind", "command"))


def _replay(problem: Problem, event: Event) -> ProblemReport | None:
    """The answer to a retry, if the problem already has an event with this key."""
    first = next((old for old in problem.events if event.key and old.key == event.key), None)
    if not first:
        return None
    if not _is_retry_of(first, event):
        raise MbError(
            f"The key '{event.key}' already belongs to a different {first.type} event.", "Use a new key."
        )
    report = replace(report_on(problem), event=first, replayed=True)
    if first.text != event.text and not event.command:
        message = f"The key '{event.key}' was first used with other text, which stays."
        report.warnings.append(Finding("key-reused", None, None, message, "use a new key for a new event"))
    return report


def _check_writable(problem: Problem, expect: str | None) -> None:
    """Raise if a later release has written to the problem, or it is not at the version in `--expect`."""
    for file in problem.unreadable:
        if file.newer:
            raise MbError(file.message, file.hint)
    if expect is not None and expect.strip() != problem.version:
        raise MbError(
            f"Problem {problem.id} has changed to version {problem.version}, so nothing was written.",
            f"Read it again with `mb problem show {problem.id}`, then retry with that version.",
            CONFLICT,
        )


def _problem_to_start(workspace: Workspace, cache: Cache, key: str | None) -> Problem:
    """The problem that was started with this key, or else a new and empty one."""
    if key:
        for problem in read_problems(workspace, cache):
            if any(start.key == key for start in problem.of_type(START)):
                return problem
    return Problem(new_id(), [])


def append(
    workspace: Workspace,
    id: str | None,
    event: Event,
    options: WriteOptions,
    place: Callable[[Problem, Event], Event] = Problem.following,
) -> ProblemReport:
    """Under the lock, check the guards and store what `place` makes of the event. No id starts a problem."""

    def plan() -> tuple[list[Change], ProblemReport]:
        cache = Cache(workspace, writable=not options.dry_run)
        if id is None:
            problem = _problem_to_start(workspace, cache, event.key)
        else:
            problem = find_problem(workspace, cache, id)
        if replayed := _replay(problem, event):
            return [], replayed
        _check_writable(problem, options.expect)
        staged = stage_event(workspace, problem, place(problem, event))
        return [staged.change], replace(report_on(staged.problem), event=staged.event)

    report, diff = write(workspace, plan, dry_run=options.dry_run)
    return replace(report, diff=diff)


def start_problem(
    workspace: Workspace, title: str, description: str, options: WriteOptions, *, all_projects: bool = False
) -> ProblemReport:
    """Open a problem. The report names similar earlier ones."""
    if not (title := " ".join(title.split())):
        raise MbError("The problem has no title.", "Say in one line what goes wrong.")
    event = options.event(START, f"{title}\n\n{description}")
    report = append(workspace, None, event, options)
    earlier = recall(
        workspace, event.text, all_projects=all_projects, except_id=report.id, dry_run=options.dry_run
    )
    return replace(report, similar=earlier.similar, warnings=[*report.warnings, *earlier.warnings])


def add_event(workspace: Workspace, id: str, type: str, text: str, options: WriteOptions) -> ProblemReport:
    """Record what was supposed, tried, found or fixed."""
    event = options.event(one_of(type, NOTE_TYPES, "type of event"), text)
    if not event.text:
        raise MbError(f"The {event.type} has no text.", "Say what it was, and why.")
    return append(workspace, id, event, options)


def set_state(
    workspace: Workspace,
    id: str,
    state: str,
    options: WriteOptions,
    *,
    reason: str = "",
    accept_reported: bool = False,
) -> ProblemReport:
    """Move a problem to another state. VERIFIED needs a pass after the latest FIX, with no failure since."""
    state = one_of(state, list(MOVES), "state")
    event = options.event(STATE, reason.strip() or state)._replace(state=state)

    def place(problem: Problem, event: Event) -> Event:
        problem.check_move(state, reported=accept_reported)
        rests_on_report = state == VERIFIED and not problem.evidence()
        return problem.following(event._replace(reported=rests_on_report))

    return append(workspace, id, event, options, place)


# What may be kept of a command that mb ran: its line and the end of its output, with no credential.

_MOST_LINES = 40
_MOST_CHARACTERS = 4000
_LONGEST_COMMAND = 1000
_SHORTEST_SECRET = 4
_SWITCHES = ("true", "false", "none", "null")
"""As in `USE_AUTH=true`."""
_TERMINAL_ESCAPE = regex(
    r"""\x1b (?:
        \[ [0-?]* [ -/]* [@-~]                # a colour or a move of the cursor: ESC [31m
      | \] [^\x07\x1b\n]* (?:\x07|\x1b\\)     # a window title or a link: ESC ]0;title BEL
      | \(B                                   # back to the usual character set
    )""",
    re.VERBOSE,
)


def _secrets_given(command: Sequence[str], environment: Mapping[str, str]) -> list[str]:
    """The credentials in a command's environment and arguments, the longest first.

    In the output they have no label and need not look like one, so they are found by their values.
    """
    settings = list(environment.items())
    for previous, word in itertools.pairwise(["", *command]):
        name, _, value = word.partition("=")  # DB_PASS=… or --token=…
        settings.append(
            (previous, word) if previous.startswith("-") and "=" not in previous else (name, value)
        )
    secrets: set[str] = set()
    for name, value in settings:
        if is_secret_name(name) and not value.startswith("--"):
            secrets.update(line.strip() for line in value.splitlines())
        if name in ("-u", "--user"):
            secrets.add(value.partition(":")[2])
        secrets.update(secret_values(f"{name}={value}"))
    telling = (
        value for value in secrets if len(value) >= _SHORTEST_SECRET and value.lower() not in _SWITCHES
    )
    return sorted(telling, key=len, reverse=True)


def _spellings(secret: str) -> list[str]:
    """As it is, in an address, out of one, and in a traceback or JSON."""
    quoted = urllib.parse.quote(secret, safe="", errors="replace")
    return [secret, quoted, urllib.parse.unquote(secret), repr(secret)[1:-1], json.dumps(secret)[1:-1]]


def _clean(text: str, secrets: Sequence[str]) -> str:
    text = harmless(_TERMINAL_ESCAPE.sub("", text))
    for secret in secrets:
        for spelling in _spellings(secret):
            text = text.replace(spelling, REDACTED)
    return redact(text)


def _command_line(command: Sequence[str], secrets: Sequence[str]) -> str:
    """The command as a shell would take it, with its credentials masked."""
    words = [_clean(word, secrets) for word in command]
    # Once more as a whole, since a credential and what marks it as one can be two words.
    line = redact(shlex.join(words)).encode("utf-8", "replace").decode()
    return shorten(line, _LONGEST_COMMAND)


def _output_tail(output: str, secrets: Sequence[str]) -> str:
    """The end of the output. It is cleaned first, since a cut could take away what marks a credential."""
    lines = _clean(output, secrets).rstrip().split("\n")
    tail = "\n".join(line.rstrip() for line in lines[-_MOST_LINES:])
    return tail[-_MOST_CHARACTERS:].lstrip("\n")


# Run a command that the user typed, keeping its exit status and the last of its output.

_KEPT_BYTES = 2**18
_DRAIN_SECONDS = 2


class CommandResult(NamedTuple):
    exit_status: int
    output: str
    """stdout and stderr, in the order written."""


def run_command(
    command: Sequence[str], cwd: Path, watch: Callable[[bytes], object] | None = None
) -> CommandResult:
    """Run it to its end, with no shell and no input. `watch` is given the output as it comes."""
    # Windows finds `npm.cmd` only by its whole name.
    program = (os.name == "nt" and shutil.which(command[0])) or command[0]
    reading, writing = os.pipe()
    try:
        process = subprocess.Popen(
            [program, *command[1:]], cwd=cwd, stdin=subprocess.DEVNULL, stdout=writing, stderr=writing
        )
    except OSError as error:
        os.close(reading)
        raise MbError(
            f"The command could not be started: {error.strerror}. Nothing was recorded.",
            "Give the program and each argument as separate words. For pipes or &&, use `sh -c '…'`.",
        ) from None
    finally:
        os.close(writing)
    kept = bytearray()

    def collect() -> None:
        with open(reading, "rb", buffering=0) as pipe:
            while chunk := pipe.read(2**16):
                kept.extend(chunk)
                del kept[:-_KEPT_BYTES]
                if watch:
                    watch(chunk)

    # In a thread, since a server that the command leaves running can hold the pipe open for ever.
    collector = threading.Thread(target=collect, daemon=True)
    collector.start()
    with process:
        exit_status = process.wait()
    collector.join(_DRAIN_SECONDS)
    return CommandResult(exit_status, bytes(kept).decode("utf-8", "replace"))


# `mb problem verify`: run a check and record how it went, or record someone's report of one.


def _with_git_state(workspace: Workspace, event: Event) -> Event:
    """The event with the commit that was checked, and whether the code differed from it."""
    if not (commit := head(workspace.root)):
        return event
    # Recording an event or a note changes no code.
    memory = [path for path in (".mb", workspace.bank_name) if not path.startswith("..")]
    paths = [".", *(f":(exclude,literal){path}" for path in memory)]
    changes = ask_git(workspace.root, "status", "--porcelain", "--untracked-files=normal", "--", *paths)
    return event._replace(commit=commit, dirty=changes != "")


def verify(
    workspace: Workspace,
    id: str,
    command: Sequence[str],
    options: WriteOptions,
    *,
    kind: str = "TEST",
    note: str = "",
    watch: Callable[[bytes], object] | None = None,
) -> ProblemReport:
    """Run a check and record its result. A dry run does not run it, and so has no event to show."""
    kind = one_of(kind, KINDS, "kind of verification")
    if kind == USER_CONFIRMATION:
        raise MbError(f"No command can give a {kind}.", "Record it with --reported pass -m TEXT.")
    event = options.event(VERIFICATION, " ".join(note.split()))
    secrets = _secrets_given(command, os.environ)
    event = event._replace(kind=kind, command=_command_line(command, secrets))
    problem = find_problem(workspace, Cache(workspace, writable=not options.dry_run), id)
    if replayed := _replay(problem, event):
        return replayed
    _check_writable(problem, options.expect)
    # The command runs without the lock. Its parents are fixed first, so that a FIX that arrives meanwhile
    # is not covered by it, and a failure still counts against a VERIFIED that arrives meanwhile.
    event = problem.following(event)
    if options.dry_run:
        return replace(report_on(problem), diff="")
    event = _with_git_state(workspace, event)
    status, output = run_command(command, workspace.cwd, watch)
    text = f"`{event.command}` exited with {status}. {event.text}".rstrip()
    if tail := _output_tail(output, secrets):
        text += "\n\n" + fenced(f"{tail}\n")
    event = event._replace(text=text, result="fail" if status else "pass", exit_status=status)
    return append(workspace, id, event, options, place=lambda _problem, placed: placed)


def report_verification(
    workspace: Workspace, id: str, passed: bool, text: str, options: WriteOptions, *, kind: str = "TEST"
) -> ProblemReport:
    """Record the result of a check that mb did not run. It is marked as reported wherever it is shown."""
    kind = one_of(kind, KINDS, "kind of verification")
    event = options.event(VERIFICATION, text)._replace(
        kind=kind, result="pass" if passed else "fail", reported=True
    )
    if not event.text:
        raise MbError("The report has no text.", "Say who checked what, with -m TEXT.")
    return append(workspace, id, _with_git_state(workspace, event), options)
