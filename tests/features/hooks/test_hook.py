import json
import os
import shutil
import subprocess

import pytest

SESSION = {"session_id": "one"}


@pytest.fixture
def work(repo):
    repo.put("activeContext.md", "# Active\n\n## Decided\n\n- 2025/03/17 - Decision: Tides in metres\n")
    repo.write("src/app.py", "")
    repo.commit()
    return repo


def call(project, event, host="claude", payload=SESSION, **how):
    out = project.mb("hook", host, event, stdin=json.dumps(payload), **how).out
    return json.loads(out) if out.startswith("{") else out


def edit(project):
    project.write("src/app.py", project.read("src/app.py") + "pass\n")


@pytest.mark.parametrize(
    ("host", "start", "stop"),
    [
        ("claude", ("hookSpecificOutput", "additionalContext"), ("hookSpecificOutput", "additionalContext")),
        ("codex", ("hookSpecificOutput", "additionalContext"), ("reason",)),
        ("gemini", ("hookSpecificOutput", "additionalContext"), ("reason",)),
        ("copilot", ("additionalContext",), ("reason",)),
        ("cursor", ("additional_context",), ("followup_message",)),
        ("copilot", ("hookSpecificOutput", "additionalContext"), ("hookSpecificOutput", "reason")),
        ("kiro", (), ("reason",)),
    ],
)
def test_each_host_is_answered_in_its_shape(work, host, start, stop):
    for event, keys, wanted in (("start", start, "Tides in metres"), ("stop", stop, "mb update")):
        answer = call(work, event, host)
        assert "reason" not in keys or answer["decision"] == "block"
        for key in keys:
            answer = answer[key]
        assert isinstance(answer, str) and wanted in answer
        edit(work)
    assert work.git("status", "--porcelain") == " M src/app.py\n"


def test_the_context_of_a_large_japanese_bank_fits_the_hosts_cap(work):
    notes = "".join(f"- 2025/03/17 - Decision: 認証{n}は{chr(0x4E00 + n) * 20}で行う\n" for n in range(600))
    work.put("techContext.md", f"# 技術\n\n{notes}")
    text = call(work, "start")["hookSpecificOutput"]["additionalContext"]
    assert 5_000 < len(text.encode()) < 10_000


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "copilot"])
def test_a_resumed_conversation_is_given_the_bank_only_if_it_changed(work, host):
    resumed = SESSION | {"source": "resume"}
    assert "Tides" in str(call(work, "start", host, SESSION | {"source": "startup"}))
    edit(work)
    assert call(work, "start", host, resumed) == ""
    work.mb("update", "--decision", "Depths in fathoms")
    assert "fathoms" in str(call(work, "start", host, resumed))
    assert call(work, "start", host, resumed) == ""


@pytest.mark.parametrize(
    "change",
    [
        {"source": "compact"},
        {"source": "clear"},
        {"source": "startup"},
        {},
        {"source": "resume", "session_id": "two"},
    ],
)
def test_a_conversation_that_may_lack_the_bank_is_given_it_again(work, change):
    call(work, "start")
    assert "Tides" in str(call(work, "start", payload=SESSION | change))


def test_a_resumed_conversation_with_no_id_is_given_the_bank(work):
    for _ in range(2):
        assert "Tides" in str(call(work, "start", payload={"source": "resume"}))


def test_a_resumed_conversation_hears_of_a_new_problem_and_its_work_still_counts(work):
    call(work, "start")
    edit(work)
    work.mb("problem", "start", "The gauge drifts")
    assert "The gauge drifts" in str(call(work, "start", payload=SESSION | {"source": "resume"}))
    assert call(work, "stop")


def test_stop_reminds_once_until_the_bank_is_written(work):
    call(work, "start")
    assert not call(work, "stop")
    edit(work)
    assert call(work, "stop")
    edit(work)
    assert not call(work, "stop")
    work.mb("update", "Edited the app")
    assert not call(work, "stop")
    work.commit()
    assert not call(work, "stop")
    edit(work)
    assert call(work, "stop")


def test_work_counts_though_it_was_committed_or_the_conversation_compacted(work):
    call(work, "start")
    edit(work)
    work.commit()
    call(work, "start", payload=SESSION | {"source": "compact"})
    assert call(work, "stop")


def test_what_a_pull_brings_does_not_count(work):
    work.git("checkout", "--quiet", "-b", "theirs")
    work.write("src/door.py", "")
    work.commit()
    work.git("checkout", "--quiet", "main")
    call(work, "start")
    work.git("pull", "--quiet", "--ff-only", ".", "theirs")
    assert not call(work, "stop")
    edit(work)
    assert call(work, "stop")


def test_what_was_uncommitted_before_the_conversation_does_not_count(work):
    edit(work)
    call(work, "start")
    work.commit()
    work.mb("connect", "claude", "--hooks", "--mcp")
    assert not call(work, "stop")


def test_with_no_start_on_record_uncommitted_work_counts(work):
    work.write("src/new.py", "")
    assert call(work, "stop")
    assert call(work, "stop", payload={"session_id": "two"})
    work.mb("update", "Added a module")
    assert not call(work, "stop", payload={"session_id": "three"})


def test_a_repository_with_no_commit_is_watched_too(repo):
    repo.put("activeContext.md", "# Active\n")
    call(repo, "start")
    repo.write("app.py", "")
    assert call(repo, "stop")


@pytest.mark.parametrize(
    "payload",
    [{"stop_hook_active": True}, {"loop_count": 1}, {"status": "aborted"}, {"permission_mode": "plan"}],
)
def test_stop_lets_a_continued_cancelled_or_read_only_turn_end(work, payload):
    edit(work)
    assert not call(work, "stop", payload=SESSION | payload)
    assert call(work, "stop")


def test_with_nowhere_to_note_a_reminder_there_is_context_but_no_reminder(work):
    work.write(".mb/local", "Not a folder")
    assert "Tides" in str(call(work, "start"))
    edit(work)
    assert not call(work, "stop")


@pytest.mark.parametrize(
    ("host", "sign", "key"),
    [("copilot", "timestamp", "additionalContext"), ("cursor", "cursor_version", "additional_context")],
)
def test_a_host_that_also_runs_claudes_hooks_gets_the_bank_once(work, host, sign, key):
    assert "Tides" in call(work, "start", payload={sign: "1"})[key]
    work.mb("connect", host, "--hooks")
    assert not call(work, "start", payload={sign: "1"})
    assert call(work, "start", host, {sign: "1"})


def test_the_bank_is_found_from_the_conversations_folder(work):
    assert "Tides" in str(call(work, "start", "cursor", {"workspace_roots": [str(work.root)]}, cwd=".."))
    work.bank.rename(work.root / "notes")
    assert "Tides" in work.mb("hook", "claude", "start", "--bank", "notes", cwd="src").out


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[1]", "null", b"\xff", '{"cwd": "\\u0000", "session_id": 1}', "[" * 9999],
    ids=range(7),
)
def test_any_input_is_taken(work, stdin):
    assert "Tides" in work.mb("hook", "claude", "start", stdin=stdin).out


@pytest.mark.parametrize(
    "args", [[], ["claude"], ["roo", "start"], ["claude", "later", "x"], ["--bank"], ["--help=1", "-z"]]
)
def test_wrong_arguments_exit_0(work, args):
    result = work.mb("hook", *args)
    assert result.out == "" and "start or stop" in result.err


@pytest.mark.parametrize("event", ["start", "stop"])
def test_no_bank_or_a_broken_one_exits_0(project, event):
    result = project.mb("hook", "claude", event)
    assert (result.out, result.err, list(project.root.iterdir())) == ("", "", [])
    project.write(".mb/config.toml", "[broken")
    result = project.mb("hook", "claude", event)
    assert result.out == "" and "config.toml" in result.err


@pytest.mark.skipif(not shutil.which("sh"), reason="the line is for a POSIX shell")
def test_the_installed_line_runs_without_the_sdk_and_is_silent_without_mb(work):
    work.mb("connect", "claude", "--hooks")
    line = json.loads(work.read(".claude/settings.json"))["hooks"]["SessionStart"][0]["hooks"][0]["command"]

    def run(**env):
        how = {"cwd": work.root, "env": os.environ | env, "input": "{}", "capture_output": True, "text": True}
        return subprocess.run([shutil.which("sh"), "-c", line], check=True, **how)

    done = run(PYTHONPROFILEIMPORTTIME="1")
    modules = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "Tides" in done.stdout and "json" in modules and not {"mcp", "typer"} & modules
    done = run(PATH=str(work.root))
    assert (done.stdout, done.stderr) == ("", "")
