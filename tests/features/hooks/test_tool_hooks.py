"""The hooks before and after a tool: the overwrite guard, and notes on a file."""

import json
import re
import shutil

import pytest

from tests.support import chores, tokens

NOTE = "- 2025/03/17 - Decision: Tides are stored in metres, since the gauges report them so\n"
ACTIVE = (
    f"# Active\n\n## Current Focus\n\nThe importer.\n\n## Decided\n\n{NOTE}\n## Recent Changes\n\n{chores(4)}"
)
HALF = ACTIVE.removesuffix(chores(2, first=2))
FILE = "memory-bank/activeContext.md"


@pytest.fixture
def work(repo):
    """Nothing is committed: the guard must not depend on that."""
    repo.put("activeContext.md", ACTIVE)
    repo.write("src/app.py", "")
    return repo


def hook(project, event, tool, arguments, host="claude", *, flags=(), **more):
    payload = {"session_id": "one", "tool_name": tool, "tool_input": arguments} | more
    if host == "cline":
        encoded = {key: v if isinstance(v, str) else json.dumps(v) for key, v in arguments.items()}
        key = "preToolUse" if event == "before" else "postToolUse"
        payload = {"taskId": "one", key: {"toolName": tool, "parameters": encoded}}
    result = project.mb("hook", host, f"{event}-tool", *flags, stdin=json.dumps(payload))
    assert result.err == ""
    return json.loads(result.out) if result.out else None


def patch(*lines):
    return {"command": "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])}


def added(text):
    return [f"+{line}" for line in text.splitlines()]


@pytest.mark.parametrize(
    ("host", "tool", "decision", "reason"),
    [
        (
            "claude",
            "Write",
            "hookSpecificOutput.permissionDecision",
            "hookSpecificOutput.permissionDecisionReason",
        ),
        ("gemini", "write_file", "decision", "reason"),
        ("copilot", "create", "permissionDecision", "permissionDecisionReason"),
        ("copilot", "create_file", "hookSpecificOutput.permissionDecision", "permissionDecisionReason"),
        ("cursor", "Write", "permission", "agent_message"),
    ],
)
def test_a_rewrite_that_drops_entries_is_refused_in_the_hosts_shape(work, host, tool, decision, reason):
    answer = hook(work, "before", tool, {"file_path": str(work.root / FILE), "content": HALF}, host)

    def at(keys):
        outer, _, inner = keys.partition(".")
        return answer[outer][inner] if inner else answer[outer]

    ids = {entry["title"]: entry["id"] for entry in work.json("log")["entries"]}
    assert at(decision) == "deny"
    assert re.findall(r"(?m)^- (\w+)", at(reason)) == [ids["Chore 2"], ids["Chore 3"]]
    assert "mb edit" in at(reason) and "mb close" in at(reason)
    assert work.read(FILE) == ACTIVE


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": FILE, "old_string": NOTE, "new_string": ""}),
        ("replace", {"file_path": FILE, "old_string": f"   {NOTE}", "new_string": ""}),
        ("MultiEdit", {"file_path": FILE, "edits": [{"old_string": NOTE, "new_string": ""}]}),
        ("edit", json.dumps({"path": FILE, "old_str": NOTE, "new_str": ""})),
        (
            "Write",
            {"file_path": f"src/../{FILE}", "content": "# Active\n\n[Previous content continues...]\n"},
        ),
        ("Delete", {"file_path": FILE}),
        ("apply_patch", patch(f"*** Update File: {FILE}", "@@ ## Decided", "", f"-{NOTE}")),
        ("apply_patch", patch(f"*** Delete File: {FILE}")),
        ("apply_patch", patch(f"*** Add File: {FILE}", "+# Active")),
        ("apply_patch", patch(f"*** Update File: {FILE}", "*** Move to: docs/old.md")),
    ],
)
@pytest.mark.parametrize("saved", [ACTIVE, "\ufeff" + ACTIVE.replace("\n", "\r\n")], ids=["plain", "windows"])
def test_every_way_to_drop_a_note_is_refused(work, tool, arguments, saved):
    work.write(FILE, saved)
    answer = hook(work, "before", tool, arguments)["hookSpecificOutput"]
    assert answer["permissionDecision"] == "deny"
    assert re.search("Tides are stored|Active", answer["permissionDecisionReason"])


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Write", {"file_path": FILE, "content": ACTIVE + chores(1, first=9)}),
        ("Write", {"file_path": FILE, "content": ACTIVE.replace("The importer.", "Exports to CSV.")}),
        ("Write", {"file_path": "memory-bank/new.md", "content": "# New\n"}),
        ("Write", {"file_path": "src/app.py", "content": ""}),
        ("Edit", {"file_path": FILE, "old_string": "gauges report", "new_string": "gauges all report"}),
        ("Edit", {"file_path": FILE, "old_string": "not in the file", "new_string": ""}),
        ("apply_patch", patch(f"*** Update File: {FILE}", "@@", "-The importer.", "+Exports.")),
        ("apply_patch", patch(f"*** Update File: {FILE}", "*** Move to: memory-bank/active.md")),
        ("apply_patch", patch(f"*** Delete File: {FILE}", "*** Add File: memory-bank/a.md", *added(ACTIVE))),
        ("Bash", {"command": "ls 'unclosed"}),
        ("mcp__other__write", {"path": FILE, "content": ""}),
    ],
)
def test_an_ordinary_edit_gets_no_answer(work, tool, arguments):
    assert hook(work, "before", tool, arguments) is None


def test_text_that_has_been_copied_to_another_file_may_go(work):
    work.put("progress.md", "# Progress\n\n" + chores(2, first=2))
    assert hook(work, "before", "Write", {"file_path": FILE, "content": HALF}) is None


def test_a_digest_may_not_be_dropped(work):
    work.put("progress.md", "# Progress\n\n" + chores(40, first=10))
    work.mb("compress", "progress", "--budget", 600)
    without = re.sub(r"(?m)^<!-- /?mb:digest.*\n", "", work.get("progress.md"))
    assert hook(work, "before", "Write", {"file_path": "memory-bank/progress.md", "content": without})


def test_paths_are_from_the_conversations_folder_also_with_a_named_bank(work):
    work.bank.rename(work.root / "notes")
    arguments = patch("*** Delete File: ../notes/activeContext.md")
    how = {"flags": ("--bank", "notes"), "cwd": str(work.root / "src")}
    assert "Add --bank" in str(hook(work, "before", "apply_patch", arguments, "codex", **how))


def test_cline_is_told_afterwards_and_can_get_the_text_back(work):
    arguments = {"path": str(work.root / FILE), "old_text": NOTE, "new_text": ""}
    assert hook(work, "before", "editor", arguments, "cline") is None
    work.write(FILE, ACTIVE.replace(NOTE, ""))
    answer = hook(work, "after", "editor", arguments, "cline")
    assert answer["cancel"] is False and "Tides are stored" in answer["contextModification"]
    # The same call again must not replace the copy.
    assert hook(work, "before", "editor", arguments, "cline") is None
    assert hook(work, "after", "editor", arguments, "cline") is None
    shutil.copy(*re.search(r"copy (\S+) over (\S+),", answer["contextModification"]).groups())
    assert work.read(FILE) == ACTIVE


def test_clines_copy_goes_when_nothing_was_dropped_or_something_is_forgotten(work):
    arguments = {"path": FILE, "old_text": "The importer.", "new_text": "Exports."}
    hook(work, "before", "editor", arguments, "cline")
    work.write(FILE, ACTIVE.replace("The importer.", "Exports."))
    assert hook(work, "after", "editor", arguments, "cline") is None
    assert list(work.root.glob(".mb/local/overwritten/*")) == []
    hook(work, "before", "editor", arguments, "cline")
    work.mb("forget", work.json("log")["entries"][0]["id"])
    assert list(work.root.glob(".mb/local/overwritten/*")) == []


@pytest.mark.parametrize("event", ["before-tool", "after-tool", "stop"])
@pytest.mark.parametrize("stdin", ["{", "[1]", b"\xff", "[" * 9999], ids=range(4))
def test_malformed_input_is_named_and_blocks_and_changes_nothing(work, event, stdin):
    result = work.mb("hook", "claude", event, stdin=stdin)
    assert result.out == "" and "The hook's input is not" in result.err
    assert not (work.root / ".mb").exists()


@pytest.mark.parametrize(
    ("payload", "cause"),
    [({}, "names no tool"), ({"tool_name": "Write", "tool_input": 7}, "names no file for Write")],
)
def test_input_that_lacks_something_is_named(work, payload, cause):
    result = work.spawn("hook", "claude", "before-tool", stdin=json.dumps(payload))
    assert result.out == "" and cause in result.err


def test_where_the_hook_fails_the_write_goes_ahead(work):
    work.write(FILE, b"\xff not text")
    payload = {"tool_name": "Write", "tool_input": {"file_path": FILE, "content": ""}}
    result = work.mb("hook", "claude", "before-tool", stdin=json.dumps(payload))
    assert result.out == "" and "not UTF-8" in result.err


def test_the_plugins_hook_gives_way_to_the_one_in_the_settings(work):
    arguments = {"file_path": FILE, "content": HALF}
    assert hook(work, "before", "Write", arguments, flags=["--plugin"])
    work.mb("connect", "claude", "--hooks")
    assert hook(work, "before", "Write", arguments, flags=["--plugin"]) is None
    assert hook(work, "before", "Write", arguments)


@pytest.mark.parametrize(
    ("host", "event", "tool", "arguments"),
    [
        ("claude", "after", "Read", {"file_path": "src/app.py"}),
        ("claude", "before", "Edit", {"file_path": "src/app.py", "old_string": "a", "new_string": "b"}),
        ("codex", "before", "apply_patch", patch("*** Update File: src/app.py", "@@", "+pass")),
        ("codex", "after", "Bash", {"command": "git status && sed -n '1,80p' src/app.py | head"}),
        ("gemini", "after", "read_file", {"file_path": "src/app.py"}),
        ("cline", "after", "read_files", {"files": [{"path": "src/app.py"}]}),
        ("copilot", "after", "view", {"path": "src/app.py"}),
        ("cursor", "after", "Read", {"file_path": "src/app.py"}),
    ],
)
def test_a_files_pitfalls_are_told_once(work, host, event, tool, arguments):
    assert hook(work, event, tool, arguments, host) is None
    work.mb("update", "--gotcha", "It is imported twice", "--done", "Tidied it", "--files", "src/*.py")
    told = str(hook(work, event, tool, arguments, host))
    assert "Gotcha: It is imported twice" in told and "Tidied" not in told and "deny" not in told
    assert hook(work, event, tool, arguments, host) is None


def test_each_conversation_and_subagent_is_told_in_at_most_300_tokens(work):
    notes = "".join(
        f"- 2025/03/17 - Gotcha: `src/app.py` の認証{n}は{chr(0x4E00 + n) * 9}で失敗\n" for n in range(60)
    )
    work.put("metaLearning.md", notes)
    for who in ({}, {"session_id": "two"}, {"agent_id": "helper"}):
        answer = hook(work, "after", "Read", {"file_path": "src/app.py"}, **who)
        assert 250 < tokens(answer["hookSpecificOutput"]["additionalContext"]) <= 300


def test_what_is_said_of_a_folder_is_not_repeated_for_each_file(work):
    work.write("src/other.py", "")
    work.mb("update", "--gotcha", "All of `src/` is generated")
    assert "generated" in str(hook(work, "after", "Read", {"file_path": "src/app.py"}))
    assert hook(work, "after", "Read", {"file_path": "src/other.py"}) is None


@pytest.mark.parametrize(
    ("event", "tool", "arguments"),
    [
        ("after-tool", "Read", {"file_path": "src/app.py"}),
        ("before-tool", "Write", {"file_path": FILE, "content": ACTIVE + "More.\n"}),
    ],
)
def test_a_hook_with_nothing_to_say_imports_nothing_heavy(work, event, tool, arguments):
    stdin = json.dumps({"tool_name": tool, "tool_input": arguments})
    work.mb("hook", "claude", event, stdin=stdin)
    result = work.spawn("hook", "claude", event, stdin=stdin, env={"PYTHONPROFILEIMPORTTIME": "1"})
    modules = {line.split()[-1] for line in result.err.splitlines()}
    assert result.out == "" and "json" in modules
    assert modules & {"typer", "markdown_it", "tiktoken", "subprocess"} == set()


QUEUE = "### 2023-11-05 - Queue\n\nWe chose Postgres — it’s the only one where orders survive a restart.\n"


def is_refused(project, tool, arguments, cwd="."):
    call = json.dumps({"session_id": "s", "tool_name": tool, "tool_input": arguments})
    return "deny" in project.mb("hook", "claude", "before-tool", stdin=call, cwd=cwd).out


@pytest.mark.parametrize(
    "slip", [("’", "'"), ("—", "-"), ("the only one", "the one"), ("restart", "restrat"), ("\n\n", " ")]
)
def test_an_edit_that_a_host_matches_loosely_is_judged(repo, slip):
    path = str(repo.put("progress.md", f"# Progress\n\n{chores(3)}{QUEUE}"))
    old = QUEUE.replace(*slip)
    patch = "".join(f"-{line}\n" for line in old.splitlines())
    assert is_refused(repo, "Edit", {"file_path": path, "old_string": old, "new_string": ""})
    assert is_refused(
        repo, "apply_patch", {"command": f"*** Begin Patch\n*** Update File: {path}\n@@\n{patch}"}
    )
    assert not is_refused(
        repo, "Edit", {"file_path": path, "old_string": old, "new_string": f"{QUEUE}More.\n"}
    )


@pytest.mark.parametrize("cwd", [".", "packages/api", "packages"])
@pytest.mark.parametrize("bank", ["memory-bank", "cline_docs", "packages/api/memory-bank"])
def test_any_bank_that_the_path_is_in_is_guarded(repo, bank, cwd):
    repo.write("packages/api/memory-bank/projectbrief.md", "# Brief\n")
    path = repo.write(f"{bank}/progress.md", f"# Progress\n\n{QUEUE}")
    assert is_refused(repo, "Write", {"file_path": str(path), "content": "# Progress\n"}, cwd)
    elsewhere = repo.write("docs/progress.md", f"# Progress\n\n{QUEUE}")
    assert not is_refused(repo, "Write", {"file_path": str(elsewhere), "content": "# Progress\n"}, cwd)


def test_a_copy_that_git_ignores_does_not_excuse_a_loss(repo):
    repo.write(".gitignore", "*.local.md\n")
    path, _ = (repo.put(name, f"# Progress\n\n{QUEUE}") for name in ("progress.md", "mine.local.md"))
    repo.commit()
    assert is_refused(repo, "Write", {"file_path": str(path), "content": "# Progress\n"})
    repo.put("progress.md", "# Progress\n")
    repo.mb("check", "--only", "loss", code=1)
