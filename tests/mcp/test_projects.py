"""Which project a call reaches."""

import asyncio

import pytest
from mcp import Client
from mcp.types import Implementation

from memorybank.mcp.server import Server
from memorybank.mcp.session import Projects, Session
from tests.support import Project


@pytest.fixture
def two(tmp_path):
    projects = Project(tmp_path / "one"), Project(tmp_path / "other")
    for project in projects:
        project.put("activeContext.md", "# Active Context\n")
    return projects


def call(session, tool, *, client="some-host", fails=False, **arguments):
    async def once():
        async with Client(Server(session), client_info=Implementation(name=client, version="1")) as connected:
            return await connected.call_tool(tool, arguments)

    result = asyncio.run(once())
    assert result.is_error == fails, result
    return result.content[0].text


def test_every_tool_takes_a_project_and_none_needs_it(project):
    tools = asyncio.run(Server(Session(Projects(project.root))).list_tools())
    assert {tool.input_schema["properties"]["project"]["type"] for tool in tools} == {"string"}
    assert not any("project" in tool.input_schema.get("required", ()) for tool in tools)


def test_calls_at_the_same_moment_each_reach_their_own_project(two):
    async def scenario():
        async with Client(Server(Session(Projects(two[0].root)))) as client:
            calls = [{"title": f"{p.root.name} {n}", "project": str(p.root)} for n in range(4) for p in two]
            await asyncio.gather(*(client.call_tool("update", arguments) for arguments in calls))
            await client.call_tool("update", {"title": "one 4"})

    asyncio.run(scenario())
    assert sorted(two[0].titles()) == [f"one {n}" for n in range(5)]
    assert sorted(two[1].titles()) == [f"other {n}" for n in range(4)]


@pytest.mark.parametrize(("flag", "client"), [(True, "some-host"), (False, "Cline"), (False, "@cline/core")])
def test_a_server_for_all_projects_asks_though_it_was_started_in_one(two, flag, client):
    one, other = two
    session = Session(Projects(one.root), ask_project=flag)
    assert "Call again with project" in call(session, "update", title="Lost", client=client, fails=True)
    call(session, "update", title="Found", project=str(other.root), client=client)
    assert (one.titles(), other.titles()) == ([], ["Found"])


def test_a_server_that_was_started_outside_any_project_asks(project):
    answer = call(Session(Projects(project.root)), "start_problem", title="Lost", fails=True)
    assert "Call again with project" in answer
    assert list(project.root.iterdir()) == []


def test_a_server_keeps_to_the_projects_that_it_was_started_for(two, project):
    project.put("activeContext.md", "# Active Context\n")
    session = Session(Projects(project.root, listed=tuple(p.root for p in two)))
    assert f"one of: {two[0].root}, {two[1].root}." in call(session, "update", title="Lost", fails=True)
    assert "not started for" in call(session, "update", title="Lost", project=str(project.root), fails=True)
    call(session, "update", title="Found", project=f"{two[1].root}/")
    assert [p.titles() for p in (project, *two)] == [[], [], ["Found"]]


def test_a_named_bank_is_not_taken_for_another_projects(two):
    one, other = two
    session = Session(Projects(one.root, bank="memory-bank"))
    assert "not started for" in call(session, "update", title="Lost", project=str(other.root), fails=True)
    call(session, "update", title="Found", project=str(one.root))
    assert (one.titles(), other.titles()) == (["Found"], [])


@pytest.mark.parametrize(
    ("given", "cause"),
    [(".", "not an absolute path"), ("${workspaceFolder}", "not an absolute path"), (1, "valid string")],
)
def test_a_project_that_is_no_path_is_refused(two, given, cause):
    assert cause in call(Session(Projects(two[0].root)), "update", title="Lost", project=given, fails=True)
    assert two[0].titles() == []


def test_the_problem_in_hand_is_remembered_for_each_project(two):
    session = Session(Projects(two[0].root))
    for project in two:
        project.mb("problem", "start", "Someone else's")
        call(session, "start_problem", title=f"Fault in {project.root.name}", project=str(project.root))
    for project in two:
        assert f"Fault in {project.root.name}" in call(session, "current_problem", project=str(project.root))
