"""`mb forget`."""

from typing import Annotated

import typer

from memorybank.cli import completion, options, output


def command(
    ids: Annotated[
        list[str],
        typer.Argument(
            metavar="ID...", help="From `mb log`, `search` or `check`.", autocompletion=completion.ids
        ),
    ],
    base: Annotated[
        str | None,
        typer.Option(metavar="REV", help="Also know the ids that this commit has. Default: HEAD."),
    ] = None,
    bank: options.Bank = None,
    as_json: options.Json = False,
    dry_run: options.DryRun = False,
) -> None:
    """Delete an entry or any other block for good: from the files, digests, archive and index.

    mb forget ab12cd34

    Only its id stays, so that `mb check` does not take it for lost. Git history still has the text.
    """
    from memorybank.bank.bank import open_workspace
    from memorybank.features.forget.forget import forget

    report = forget(open_workspace(bank, dry_run=dry_run), ids, base=base, dry_run=dry_run)
    if as_json:
        output.say_json(report)
        return
    output.say_diff(report.diff)
    archives = [output.counted(len(report.archives), "archive")] if report.archives else []
    places = ", ".join([*report.files, *archives])
    verb = "Would forget " if dry_run else "Forgot "
    output.say((verb, "green"), ", ".join(report.forgotten), f" in {places}." if places else ".")
    output.say("Git history still has any text that was committed. If it was a secret, revoke it.")
    output.warn(report.warnings)
