"""What each tool does, through the SDK's client with the server in this process."""

import asyncio
import json
import threading

import pytest
from mcp import Client
from mcp.types import Implementation

from memorybank.bank.bank import open_workspace
from memorybank.bank.writer import locked
from memorybank.mcp.server import Server
from memorybank.mcp.session import Projects, Session
from tests.support import chores, today

KEY = "AKIA" + "Q7" * 8


@pytest.fixture
def server(project):
    project.put("activeContext.md", "# Active Context\n")
    return Server(Session(Projects(project.root)))


@pytest.fixture
def call(server):
    def call(tool, *, fails=False, **arguments):
        async def once():
            async with Client(server, client_info=Implementation(name="some-host", version="1")) as client:
                return await client.call_tool(tool, arguments)

        result = asyncio.run(once())
        assert result.is_error == fails, result
        return result.content[0].text

    return call


def start(call, title):
    return call("start_problem", title=title).split()[4].rstrip(":")


def test_the_bank_tools_are_twins_of_the_commands(project, call):
    notes = {"decision": "EdDSA over RSA", "Next": ["Rotate keys"]}
    written = json.loads(call("update", title="Token refresh", body="They rotate.", notes=notes))["written"]
    assert [item["category"] for item in written] == [None, "Decision", "Next"]
    assert f"- {today('/')} - Decision: EdDSA over RSA\n" in project.get("activeContext.md")
    assert call("show", id=written[0]["id"]) == project.json("show", written[0]["id"])["text"]
    assert call("context", budget=500) == project.json("context", "--budget", 500)["text"]
    assert json.loads(call("status")) == project.json("status")
    assert json.loads(call("search", query="eddsa"))["results"][0]["id"] == written[1]["id"]
    call("update", closes=[written[1]["id"]])
    assert "EdDSA" not in call("context")


def test_notes_by_path(call):
    call("update", notes={"gotcha": "Amounts are in cents"}, files=["billing/**"])
    assert "Amounts are in cents" in call("context", files=["billing/tax.py"])
    assert "says nothing" in call("context", files=["README.md"])


def test_status_counts_the_rows_that_it_leaves_out(project, call):
    for number in range(44):
        project.put(f"note{number}.md", "A note.\n")
    report = json.loads(call("status"))
    assert (len(report["files"]), report["omitted"]) == (40, {"files": 5})


def test_compress(project, call):
    original = project.put("progress.md", "# Progress\n\n" + chores(40)).read_bytes()
    request = {"files": ["progress"], "budget": 800}
    assert json.loads(call("compress", dry_run=True, **request))["met"]
    assert project.get("progress.md").encode() == original
    assert json.loads(call("compress", **request))["tokens_after"] <= 800
    project.mb("restore")
    assert project.get("progress.md").encode() == original


def test_compress_can_fit_what_has_no_dates(project, call):
    project.put("techContext.md", "# Tech\n\n" + "".join(f"- Screen {n} looks nice.\n" for n in range(200)))
    report = json.loads(call("compress", files=["techContext"], budget=300, fit=True))
    assert report["met"] and 200 < report["tokens_after"] <= 300


def test_compress_by_plan_and_apply(project, call):
    project.put("progress.md", "# Progress\n\n" + chores(40))
    plan = json.loads(call("compress_plan", files=["progress"], budget=800))
    summaries = {job["id"]: "Moved each queue to a shard because retries piled up." for job in plan["jobs"]}
    assert json.loads(call("compress_apply", plan=plan["plan"], summaries=summaries))["met"]
    assert "Moved each queue to a shard" in project.get("progress.md")


def test_the_bank_is_found_anew_for_each_call(project, call):
    project.bank.rename(project.root / "elsewhere")
    assert "Run `mb init`" in call("status", fails=True)
    (project.root / "elsewhere").rename(project.root / "cline_docs")
    assert json.loads(call("status"))["bank"] == str(project.root / "cline_docs")


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("update", {}, "There is nothing to record."),
        (
            "update",
            {"title": "x", "decision": "y"},
            "no argument 'decision', so nothing was done. It takes: title",
        ),
        ("update", {"notes": {"idea": "y"}}, "Use one of: Decision"),
        ("update", {"title": KEY}, "looks like an AWS access key"),
        ("update", {"title": [KEY]}, "title: Input should be a valid string."),
        ("update", {"title": "x", "to": "../README.md"}, "no file or role"),
        ("compress_plan", {"files": ["../README.md"]}, "no file or role"),
        ("context", {"budget": 0}, "must be 1 token or more"),
        ("add_event", {"type": "FIX"}, "summary: Field required."),
        ("add_event", {"type": "FIX", "summary": "x"}, "None is open."),
        ("close_problem", {"state": "FIX_CANDIDATE"}, "Use one of: VERIFIED, CLOSED_UNRESOLVED, PAUSED."),
        ("verify", {}, "The tools are: context, update"),
    ],
)
def test_errors_say_what_to_do(project, call, tool, arguments, cause):
    project.write("README.md", "# Not the bank\n")
    before = project.snapshot()
    text = call(tool, fails=True, **arguments)
    assert cause in text and KEY not in text
    assert project.snapshot() == before


def test_a_verification_is_only_ever_a_report(project, call):
    start(call, "Login fails")
    call("add_event", type="fix", summary="Allow for skew")
    call("mark_fix_candidate")
    call("add_verification", type="TEST", result=True, summary="pytest passed")
    assert "only reported" in call("close_problem", state="VERIFIED", fails=True)
    assert "on a report that mb did not check" in call(
        "close_problem", state="VERIFIED", accept_reported=True
    )
    assert "None is open." in call("current_problem")


def test_keys_versions_and_authors(project, call):
    id = start(call, "Login fails")
    stale = project.json("problem", "show")["version"]
    for verb in ("Recorded", "Already recorded"):
        assert call("add_event", type="ATTEMPT", summary="Retry", key="k", by="kiro").startswith(verb)
    report = project.json("problem", "show", id)
    assert [event["by"] for event in report["events"]] == ["some-host", "kiro"]
    assert report["version"] in call("mark_fix_candidate", expected_version=stale, fails=True)
    call("mark_fix_candidate", expected_version=report["version"])


def test_the_chosen_problem_is_a_hint_that_is_checked_each_time(project, call):
    one, other = (project.json("problem", "start", title)["id"] for title in ("One", "Other"))
    asked = call("add_event", type="ATTEMPT", summary="Lost", fails=True)
    assert one in asked and other in asked and asked == call("current_problem")
    call("continue_problem", problem_id=one)
    assert f"in problem {one}" in call("add_event", type="ATTEMPT", summary="Meant for one")
    project.mb("problem", "set", one, "CLOSED_UNRESOLVED")
    assert "no longer open" in call("add_event", type="ATTEMPT", summary="Meant for one", fails=True)
    assert len(project.json("problem", "show", other)["events"]) == 1


def test_a_call_that_waits_for_the_lock_holds_up_no_other(project, server, monkeypatch):
    waiting = threading.Event()
    monkeypatch.setattr("memorybank.bank.writer.locked", lambda place: waiting.set() or locked(place))
    monkeypatch.setenv("MB_LOCK_TIMEOUT", "20")

    async def scenario():
        async with Client(server) as client:
            with locked(open_workspace(cwd=project.root)):
                writing = asyncio.ensure_future(client.call_tool("update", {"title": "Late"}))
                assert await asyncio.to_thread(waiting.wait, 20)
                assert not (await client.call_tool("status", {})).is_error
                assert not writing.done()
            await writing

    asyncio.run(scenario())
    assert project.titles() == ["Late"]


def test_a_list_sent_as_a_json_string_is_unpacked(project, call):
    call("update", notes={"decision": json.dumps(["Use metres", "Use UTC"]), "risk": "[urgent] Silt"})
    assert sorted(project.titles()) == ["Use UTC", "Use metres", "[urgent] Silt"]


def test_a_typed_backslash_n_is_a_line_break(project, call):
    call("update", title="Parser", body=r"Done.\n\n- Quotes")
    assert "Done.\n\n- Quotes\n" in project.get("activeContext.md")


def test_no_tool_serves_a_credential_that_was_typed_by_hand(project, call):
    project.put("activeContext.md", f"## Next Steps\n\n- 2025-03-17 - Next: Deploy with {KEY} soon\n")
    id = project.json("log")["entries"][0]["id"]
    for answer in (call("context"), call("search", query="deploy"), call("show", id=id), call("status")):
        assert "Deploy with [REDACTED] soon" in answer and KEY not in answer


def test_a_client_with_no_file_tools_distils(project, call):
    project.put("techContext.md", "# Tech\n\n- The port was 80.\n- The port is now 81.\n")
    assert "page=1" in call("distill")
    assert "The port was 80." in call("distill", page=1)
    assert call("distill", file="*", text="").startswith("The draft has: no files.")
    call("distill", file="../out.md", text="# Out", fails=True)
    assert "'82'" in call(
        "distill", action="apply", file="techContext.md", text="# Tech\n\n- The port is 82."
    )
    call("distill", file="techContext.md", text="# Tech\n\n- The port is 81.")
    assert call("distill", file="techContext.md").endswith("is 81.")
    assert "now the bank" in call("distill", action="apply")
    assert "was 80" not in project.get("techContext.md")


@pytest.mark.parametrize(("host", "is_paged"), [("Cline", True), ("claude-code", False)])
def test_a_host_that_cuts_long_answers_gets_the_context_in_pages(project, server, call, host, is_paged):
    async def unasked():
        async with Client(server, client_info=Implementation(name=host, version="1")) as client:
            return (await client.call_tool("context", {"project": str(project.root)})).content[0].text

    project.put("progress.md", chores(80))
    first = call("context", page=1)
    assert len(first.encode()) <= 7000 and first.endswith("page=2\n")
    assert (asyncio.run(unasked()) == first) == is_paged


def test_each_write_names_its_root(project, call):
    assert json.loads(call("update", title="Seeds"))["root"] == str(project.root)
    assert call("start_problem", title="No sprouts").endswith(f"\nroot: {project.root}")


def test_the_personal_bank_is_for_local_clients_only(project, call, server, monkeypatch):
    habit = {"pref": "Never mock the ledger"}
    id = json.loads(call("update", notes=habit, personal=True))["written"][0]["id"]
    assert "ledger" in call("context") and "ledger" in call("show", id=id, personal=True)
    monkeypatch.setattr(server.session, "remote", True)
    answers = [call("context"), call("status"), call("show", id=id, fails=True)]
    assert not any(word in answer for answer in answers for word in ("ledger", "--personal"))
    assert "this bank only" in call("search", query="ledger", personal=True, fails=True)
