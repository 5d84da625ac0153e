"""`mb serve`."""

import contextlib
import os
from pathlib import Path
from typing import Annotated

import typer

from memorybank.cli import options, output
from memorybank.errors import MbError

_PORT = 8765


def command(
    http: Annotated[
        bool,
        typer.Option(
            "--http", help="Serve on loopback, to holders of $MB_TOKEN or the read-only $MB_READ_TOKEN."
        ),
    ] = False,
    port: Annotated[
        int | None,
        typer.Option(
            min=0, max=65535, metavar="N", help=f"For --http; 0 takes a free one. Default: {_PORT}."
        ),
    ] = None,
    project: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Serve this project and no unnamed one. Can be repeated."),
    ] = None,
    ask_project: Annotated[
        bool,
        typer.Option("--ask-project", help="Ignore the working directory: each call must name its project."),
    ] = False,
    bank: options.Bank = None,
) -> None:
    """Offer the bank and its problems to agents, over MCP.

    mb serve

    It speaks on stdin and stdout, for a host to start: mb connect NAME --mcp registers it.
    """
    from memorybank.bank.bank import open_workspace

    if port is not None and not http:
        raise MbError("--port goes with --http.", "Pass both, or neither.")
    if ask_project and (http or project or bank):
        raise MbError(
            "--ask-project is for a server that may reach any project.",
            "Leave it out, and list the projects with --project.",
        )
    # Left in the environment, it would be taken for the bank of every project.
    bank_from_environment = os.environ.pop("MB_BANK", None)
    bank = bank or bank_from_environment
    if bank:  # it must be there. Otherwise `mb init` may yet be run while the server is up.
        open_workspace(bank)
    try:
        from memorybank.mcp.http import serve_http
        from memorybank.mcp.projects import Projects, root_of
        from memorybank.mcp.server import Server
        from memorybank.mcp.session import Session
    except ImportError as error:
        if (error.name or "").startswith("memorybank"):
            raise
        raise MbError(
            "mb serve needs the MCP SDK, version 2, which is an extra.",
            "In mb's checkout, run: pip install '.[mcp]'",
        ) from None
    projects = Projects(Path.cwd(), bank, tuple(map(root_of, project or ())), closed=http)
    session = Session(projects, remote=http, ask_project=ask_project)
    with contextlib.suppress(KeyboardInterrupt):
        if http:
            port = _PORT if port is None else port
            serve_http(session, port, os.environ, lambda url: output.tell(f"Serving {url}"))
        else:
            Server(session).run()
