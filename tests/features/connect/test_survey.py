"""`mb connect` with no name."""

import os
import shutil

import pytest


@pytest.fixture
def banked(repo, monkeypatch):
    """On a machine that has mb and no agent."""
    real_which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name: real_which(name) if name == "mb" else None)
    repo.put("activeContext.md", "# Active\n")
    return repo


def warnings(project):
    return [(found["code"], found["file"], found["fix"]) for found in project.json("connect")["warnings"]]


def test_it_lists_what_is_detected_and_what_is_connected_and_writes_nothing(banked, own_home):
    assert "No coding agent was detected" in banked.mb("connect").out
    banked.write(".cursorrules", "Ours\n")
    (own_home / ".codex").mkdir()
    banked.mb("connect", "claude", "--hooks", "--skill")
    banked.mb("connect", "gemini", "--scope", "user", "--mcp")
    before = banked.snapshot()
    result = banked.mb("connect")
    assert (result.out.splitlines(), result.err) == (
        [
            "claude    project  rule, hooks, skill",
            "codex     project  detected, not connected → mb connect codex --hooks --mcp --skill",
            "cursor    project  detected, not connected → mb connect cursor --hooks --mcp --skill",
            "gemini    project  detected, not connected → mb connect gemini --hooks --mcp --skill",
            "gemini    user     rule, mcp",
        ],
        "",
    )
    assert banked.snapshot() == before


@pytest.mark.parametrize("name", ["CLAUDE.md", ".mcp.json", "AGENTS.md"])
def test_a_missing_file_is_named_with_the_command_that_mends_it(banked, name):
    banked.mb("connect", "claude", "--hooks", "--mcp")
    whole = banked.snapshot()
    (banked.root / name).unlink()
    assert warnings(banked) == [("broken", name, "mb connect claude")]
    banked.mb("connect", "claude")
    assert banked.snapshot() == whole


def test_inits_rule_is_out_of_date_once_a_new_file_hides_it(banked):
    banked.mb("init")
    assert warnings(banked) == []
    banked.write("CLAUDE.md", "Ours\n")
    assert warnings(banked) == [
        ("outdated", name, "mb connect agents") for name in ("AGENTS.md", "CLAUDE.md")
    ]
    banked.mb("connect", "agents")
    assert warnings(banked) == []


def test_settings_that_cannot_be_parsed_are_named_and_hide_no_other_host(banked):
    for host in ("claude", "codex"):
        banked.mb("connect", host, "--hooks")
    banked.write(".claude/settings.json", banked.read(".claude/settings.json")[:-3])
    result = banked.mb("connect")
    assert ".claude/settings.json is not valid JSON" in result.err
    assert "claude    project  rule\n" in result.out and "codex     project  rule, hooks" in result.out


@pytest.mark.skipif(os.name == "nt", reason="there is no execute bit")
def test_a_script_that_cannot_run_is_named(banked):
    banked.mb("connect", "cline", "--hooks")
    (script := banked.root / ".clinerules/hooks/PreToolUse").chmod(0o644)
    assert warnings(banked) == [("broken", ".clinerules/hooks/PreToolUse", f"chmod +x {script}")]


def test_an_mb_that_agents_cannot_find_is_named(banked, monkeypatch):
    banked.mb("connect", "codex")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    assert "mb is not on the PATH" in banked.mb("connect").err


def test_flags_need_a_name(banked):
    assert "need the name of an agent" in banked.mb("connect", "--remove", code=2).err
