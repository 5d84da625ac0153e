"""`mb problem verify`: run a check and record how it went, or record someone's report of one."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace

from memorybank.bank.cache import Cache
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.features.problems.captured_output import command_line, fenced, output_tail, secrets_given
from memorybank.features.problems.events import KINDS, USER_CONFIRMATION, VERIFICATION, Event, one_of
from memorybank.features.problems.run_command import run_command
from memorybank.features.problems.show import ProblemReport, find_problem, report_on
from memorybank.features.problems.write import WriteOptions, append, check_writable, replay
from memorybank.git.repository import ask_git, head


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
    secrets = secrets_given(command, os.environ)
    event = event._replace(kind=kind, command=command_line(command, secrets))
    problem = find_problem(workspace, Cache(workspace, writable=not options.dry_run), id)
    if replayed := replay(problem, event):
        return replayed
    check_writable(problem, options.expect)
    # The command runs without the lock. Its parents are fixed first, so that a FIX that arrives meanwhile
    # is not covered by it, and a failure still counts against a VERIFIED that arrives meanwhile.
    event = problem.following(event)
    if options.dry_run:
        return replace(report_on(problem), diff="")
    event = _with_git_state(workspace, event)
    status, output = run_command(command, workspace.cwd, watch)
    text = f"`{event.command}` exited with {status}. {event.text}".rstrip()
    if tail := output_tail(output, secrets):
        text += f"\n\n{fenced(tail)}"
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
