"""`mb serve` as a process of its own, driven by the SDK's client on both transports."""

import asyncio
import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support import MB, Project, tokens

WRITER, READER = "the-writer-token", "the-reader-token"
READS = [
    "context",
    "search",
    "show",
    "status",
    "compress_plan",
    "current_problem",
    "continue_problem",
    "recall_similar_experience",
]
WRITES = {
    "update": {"title": "Sneaked in"},
    "edit": {"target": "activeContext", "section": "Decided", "text": "Sneaked in"},
    "close": {"ids": ["0123abcd"]},
    "review": {"fix": True},
    "distill": {},
    "compress": {"budget": 1},
    "compress_apply": {"plan": "x", "summaries": {}},
    "resume_problem": {"problem_id": "x"},
    "start_problem": {"title": "Sneaked in"},
    "add_event": {"type": "FIX", "summary": "Sneaked in"},
    "add_verification": {"type": "USER_CONFIRMATION", "result": True, "summary": "Sneaked in"},
    "mark_fix_candidate": {},
    "close_problem": {"state": "PAUSED"},
}
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """One HTTP server for all the tests, since the SDK is slow to import."""
    project = Project(tmp_path_factory.mktemp("served"))
    project.put("activeContext.md", "# Active Context\n")
    with subprocess.Popen(
        [*MB, "serve", "--http", "--port", "0", "--bank", project.bank],
        env=os.environ | {"MB_TOKEN": WRITER, "MB_READ_TOKEN": READER},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            project.url = server.stderr.readline().removeprefix("Serving ").strip()
            assert project.url.startswith("http://127.0.0.1:")
            yield project
        finally:
            server.terminate()
            assert "Traceback" not in server.communicate()[1]


@contextlib.asynccontextmanager
async def connect(project, transport, token=WRITER, **options):
    async with httpx2.AsyncClient(
        headers={"Authorization": f"Bearer {token}"}, trust_env=False, timeout=60
    ) as web:
        if transport == "http":
            server = streamable_http_client(project.url, http_client=web)
        else:
            server = StdioServerParameters(
                command=MB[0], args=[*MB[1:], "serve"], cwd=project.root, env=dict(os.environ)
            )
        async with Client(server, **options) as client:
            yield client


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result
    return result.content[0].text


def post(project, headers):
    with contextlib.closing(
        http.client.HTTPConnection(urlsplit(project.url).netloc, timeout=60)
    ) as connection:
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        connection.request("POST", "/mcp", LIST_TOOLS, usual | headers)
        response = connection.getresponse()
        return response.status, b"start_problem" in response.read()


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_one_client_starts_a_problem_and_another_continues_it(served, transport):
    async def scenario():
        async with connect(served, transport) as first:
            id = (await call(first, "start_problem", title="Login fails", by="cline")).split()[4].rstrip(":")
            await call(
                first, "add_event", type="DEAD_END", summary="A longer timeout", problem_id=id, by="cline"
            )
            await call(first, "close_problem", state="PAUSED", problem_id=id)
        # The second speaks the older protocol, as some hosts still do.
        async with connect(served, transport, mode="legacy") as second:
            assert "- DEAD_END: A longer timeout (cline, " in await call(
                second, "continue_problem", problem_id=id
            )
            await call(second, "resume_problem", problem_id=id)
            await call(second, "add_event", type="FIX", summary="Allow for skew", problem_id=id)
            await call(second, "mark_fix_candidate", problem_id=id)
            await call(second, "close_problem", state="VERIFIED", problem_id=id, fails=True)
            served.mb("problem", "verify", id, "--", "git", "--version")
            await call(second, "close_problem", state="VERIFIED", problem_id=id)
            assert "Verified fix: Allow for skew" in await call(
                second, "recall_similar_experience", query="login"
            )
        return id

    report = served.json("problem", "show", asyncio.run(scenario()))
    assert (report["state"], report["reported"], len(report["events"])) == ("VERIFIED", False, 8)


@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_server_and_command_line_write_at_once_and_lose_nothing(served, transport):
    id = served.json("problem", "start", "Races")["id"]
    script = (
        "from memorybank.cli.main import run\n"
        "for n in range(10):\n"
        f"    assert run(['update', f'{transport} cli {{n}}']) == 0\n"
        f"    assert run(['problem', 'add', '{id}', 'ATTEMPT', f'{transport} cli {{n}}']) == 0\n"
    )

    async def scenario():
        async with connect(served, transport) as client:
            with subprocess.Popen(
                [sys.executable, "-uc", script], cwd=served.root, stdout=subprocess.PIPE
            ) as cli:
                cli.stdout.readline()  # it has begun
                texts = [f"{transport} mcp {n}" for n in range(10)]
                await asyncio.gather(
                    *(call(client, "update", title=text) for text in texts),
                    *(
                        call(client, "add_event", type="ATTEMPT", summary=text, problem_id=id)
                        for text in texts
                    ),
                )
                cli.communicate()
            assert cli.returncode == 0

    asyncio.run(scenario())
    wanted = [f"{transport} {writer} {n}" for writer in ("cli", "mcp") for n in range(10)]
    assert sorted(title for title in served.titles() if title.startswith(transport)) == wanted
    assert sorted(event["text"] for event in served.json("problem", "show", id)["events"][1:]) == wanted


def test_the_tool_list_is_small_and_hinted(served):
    async def scenario():
        async with connect(served, "http") as client:
            return (await client.list_tools()).model_dump(mode="json", by_alias=True, exclude_none=True)

    listed = asyncio.run(scenario())
    assert tokens(json.dumps({"tools": listed["tools"]}, separators=(",", ":"))) <= 2000
    hints = {tool["name"]: tool["annotations"] for tool in listed["tools"]}
    assert all(hint["openWorldHint"] is False for hint in hints.values())
    assert {name: hint.get("readOnlyHint", False) for name, hint in hints.items()} == {
        name: name in READS for name in [*READS, *WRITES]
    }
    destructive = [name for name, hint in hints.items() if name in WRITES and hint["destructiveHint"]]
    assert destructive == [
        "edit",
        "close",
        "review",
        "distill",
        "compress",
        "compress_apply",
        "close_problem",
    ]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Authorization": f"bearer {WRITER}"}, 200),
        ({"Authorization": f"Bearer {WRITER}", "Origin": "http://localhost:6274"}, 200),
        ({}, 401),
        ({"Authorization": "Bearer"}, 401),
        ({"Authorization": f"Bearer {WRITER[:-1]}"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Authorization": f"Basic {WRITER}"}, 401),
        ({"Authorization": f"Bearer {WRITER}", "Host": "example.invalid"}, 421),
        ({"Authorization": f"Bearer {READER}", "Host": "localhost.example.invalid"}, 421),
        ({"Authorization": f"Bearer {WRITER}", "Origin": "http://example.invalid"}, 403),
        ({"Authorization": f"Bearer {READER}", "Origin": "null"}, 403),
    ],
)
def test_token_host_and_origin_are_checked(served, headers, status):
    assert post(served, headers) == (status, status == 200)


def test_the_real_client_gets_nothing_with_a_wrong_token(served):
    async def scenario():
        async with connect(served, "http", "wrong") as client:
            await client.list_tools()

    with pytest.raises(ExceptionGroup) as raised:
        asyncio.run(scenario())
    assert raised.group_contains(MCPError)


def test_the_read_only_token_cannot_write(served):
    id = served.json("problem", "start", "For the reader")["id"]
    before = served.snapshot()

    async def scenario():
        async with connect(served, "http", READER) as client:
            assert sorted(tool.name for tool in (await client.list_tools()).tools) == sorted(READS)
            assert "For the reader" in await call(client, "continue_problem", problem_id=id)
            for tool, arguments in WRITES.items():
                assert "read-only" in await call(client, tool, fails=True, **arguments)

    asyncio.run(scenario())
    assert served.snapshot() == before


def test_http_takes_only_a_users_confirmation_and_remembers_no_choice(served):
    served.mb("problem", "start", "Another client's")

    async def scenario():
        async with connect(served, "http") as client:
            id = (await call(client, "start_problem", title="Mine")).split()[4].rstrip(":")
            assert "Give the id" in await call(client, "add_event", type="FIX", summary="x", fails=True)
            report = {"result": True, "summary": "It works", "problem_id": id}
            for kind in ("TEST", "test", "REAL_DEVICE", "BUILD", "API_RESULT", "DB_RESULT"):
                assert "not accepted over HTTP" in await call(
                    client, "add_verification", type=kind, fails=True, **report
                )
            await call(client, "add_verification", type="USER_CONFIRMATION", **report)
            for tool in ("search", "recall_similar_experience"):
                assert "this bank only" in await call(client, tool, query="x", all_projects=True, fails=True)
            return id

    events = served.json("problem", "show", asyncio.run(scenario()))["events"]
    assert [(event["kind"], event["reported"]) for event in events[1:]] == [("USER_CONFIRMATION", True)]


def test_http_reaches_no_project_but_its_own(served, project):
    project.put("activeContext.md", "# Active Context\n")

    async def scenario():
        async with connect(served, "http") as client:
            await call(client, "status", project=str(served.root))
            return await call(client, "update", title="Astray", project=str(project.root), fails=True)

    assert "not started for that project" in asyncio.run(scenario())
    assert project.titles() == []


def test_stdout_holds_only_protocol_and_the_server_ends_with_its_input(project):
    project.put("progress.md", b"\xff unreadable, which is a warning")
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "status"}},
    ]
    with subprocess.Popen(
        [*MB, "serve"], cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write("".join(json.dumps({"jsonrpc": "2.0"} | m) + "\n" for m in messages).encode())
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(2)]
        assert (server.communicate()[0], server.returncode) == (b"", 0)
    assert "not UTF-8" in replies[1]["result"]["content"][0]["text"]


@pytest.mark.parametrize(
    ("args", "environment", "cause"),
    [
        (["--bank", "${workspaceFolder}"], {}, "variable that was not expanded"),
        (["--bank", "nowhere"], {}, "There is no memory bank"),
        (["--project", "nowhere"], {}, "There is no folder"),
        (["--ask-project", "--http"], {}, "may reach any project"),
        (["--port", "0"], {}, "goes with --http"),
        (["--http", "--port", "0"], {"MB_TOKEN": " "}, "needs a bearer token in MB_TOKEN"),
        (["--http", "--port", "0"], {"MB_TOKEN": WRITER, "MB_READ_TOKEN": WRITER}, "so it could write"),
        (["--http", "--port", "0"], {"MB_TOKEN": "${TOKEN}"}, "variable that was not expanded"),
        (["--http", "--port", "0"], {"MB_TOKEN": "認証"}, "cannot carry"),
    ],
)
def test_a_bad_start_is_one_clear_error(project, monkeypatch, args, environment, cause):
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    result = project.mb("serve", *args, code=2)
    assert cause in result.err and WRITER not in result.err
    assert (result.out, list(project.root.iterdir())) == ("", [])


def test_a_port_in_use_is_named(project, monkeypatch):
    monkeypatch.setenv("MB_TOKEN", WRITER)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} cannot be opened" in project.mb("serve", "--http", "--port", port, code=2).err


def test_without_the_extra_it_says_what_to_install(project):
    script = "import sys; sys.modules['mcp'] = None; from memorybank.__main__ import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", script, "serve"], cwd=project.root, capture_output=True, check=False
    )
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"pip install '.[mcp]'" in done.stderr
