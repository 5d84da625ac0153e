"""Where hosts differ: what they load, what hides what, their shells, folders and skills."""

import json
import os
import shutil
import subprocess

import frontmatter
import pytest

import memorybank
from memorybank.features.connect import hosts as host_hooks
from memorybank.features.connect.hosts import HOSTS, lines_in
from memorybank.features.connect.parts import HEADER, skill_text
from tests.support import REPOSITORY, tokens

STEP = "Before a task"
LOADED = {
    "cline": ["AGENTS.md", ".clinerules/memory-bank.md"],
    "copilot": ["AGENTS.md", ".github/copilot-instructions.md", "CLAUDE.md", "GEMINI.md"],
    "cursor": ["AGENTS.md", ".cursor/rules/memory-bank.mdc", "CLAUDE.md"],
    "kiro": ["AGENTS.md", ".kiro/steering/memory-bank.md"],
    "roo": ["AGENTS.md", ".roo/rules/memory-bank.md"],
}
FIRST_RELEASE = json.loads((REPOSITORY / "tests/frozen/connections-0.1.0.json").read_bytes())


@pytest.fixture
def banked(repo):
    repo.put("activeContext.md", "# Active\n\nTides are in metres.\n")
    return repo


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize("host", LOADED)
def test_a_host_gets_the_rule_once_whoever_else_comes_and_goes(banked, host, order):
    def copies():
        return sum(banked.snapshot().get(name, b"").count(STEP.encode()) for name in LOADED[host])

    others = ["gemini", "claude"]
    for name in order([host, *others]):
        banked.mb("connect", name)
        assert copies() == 1
    for name in others:
        banked.mb("connect", name, "--remove")
        assert copies() == 1
    assert STEP in banked.read(LOADED[host][1])


def test_a_hosts_own_steps_stay_in_its_own_file(repo):
    repo.mb("init", "--agent", "cline")
    own = repo.read(".clinerules/memory-bank.md")
    assert "`AGENTS.md`" in own and "### Plan and Act" in own and STEP not in own
    assert "Plan and Act" not in repo.read("AGENTS.md")


@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENT.md"])
def test_a_new_agents_file_names_the_file_that_it_hides(repo, name):
    repo.write(name, "Use tabs.\n")
    assert f"skip a project's {name}" in repo.mb("init").out
    repo.write("AGENTS.md", repo.read("AGENTS.md") + "\nOurs\n")
    repo.mb("init")
    assert f"rules in `{name}`, read them" in repo.read("AGENTS.md")


def test_an_agents_file_that_was_there_hides_nothing_new(repo):
    repo.write("AGENTS.md", "Ours\n")
    repo.write("AGENT.md", "Old\n")
    repo.mb("init")
    assert "`AGENT.md`" not in repo.read("AGENTS.md")


def test_roos_user_rule_names_the_project_rules_that_it_hides(project, own_home):
    assert ".roorules or .clinerules" in project.mb("connect", "roo", "--scope", "user").out
    assert "`.roorules` or `.clinerules`" in (own_home / ".roo/rules/memory-bank.md").read_text()


def test_roos_folder_goes_when_it_would_hide_a_later_file(banked):
    banked.mb("connect", "roo")
    banked.write(".kilocoderules", "Ours\n")
    banked.mb("connect", "roo")
    assert not (banked.root / ".roo").exists() and STEP in banked.read("AGENTS.md")


@pytest.mark.parametrize(
    ("host", "variable", "value", "file"),
    [
        ("cline", "CLINE_DIR", "a", "a/data/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_DATA_DIR", "a", "a/settings/cline_mcp_settings.json"),
        ("cline", "CLINE_MCP_SETTINGS_PATH", "a.json", "a.json"),
        ("gemini", "GEMINI_CLI_HOME", "a", "a/.gemini/settings.json"),
    ],
)
def test_the_environment_moves_a_hosts_files(project, monkeypatch, host, variable, value, file):
    monkeypatch.setenv(variable, str(project.root / value))
    project.mb("connect", host, "--scope", "user", "--mcp")
    assert json.loads(project.read(file))["mcpServers"]["mb"]["command"] == "mb"
    project.mb("connect", host, "--scope", "user", "--remove")
    assert project.snapshot() == {}


def test_clines_server_asks_for_the_project_and_an_older_entry_is_mended(project, own_home):
    settings = own_home / ".cline/data/settings/cline_mcp_settings.json"
    project.mb("connect", "cline", "--scope", "user", "--mcp")
    wanted = {"command": "mb", "args": ["serve", "--ask-project"]}
    assert json.loads(settings.read_text()) == {"mcpServers": {"mb": wanted}}
    settings.write_text('{"mcpServers": {"mb": {"command": "mb", "args": ["serve"], "timeout": 9}}}')
    assert project.json("connect", "cline", "--scope", "user")["notes"] == []
    assert json.loads(settings.read_text()) == {"mcpServers": {"mb": wanted | {"timeout": 9}}}


def test_opencodes_server_goes_into_the_settings_that_it_has(banked):
    banked.write(".opencode/opencode.json", "{}")
    banked.mb("connect", "opencode", "--mcp")
    server = {"type": "local", "command": ["mb", "serve"]}
    assert json.loads(banked.read(".opencode/opencode.json")) == {"mcp": {"mb": server}}


def test_clines_scripts_are_executable_and_leave_the_users_alone(banked):
    banked.write(".clinerules/hooks/PostToolUse", "#!/bin/sh\nlint\n")
    assert (
        "Have it pass its input to: mb hook cline after-tool" in banked.mb("connect", "cline", "--hooks").out
    )
    assert os.access(banked.root / ".clinerules/hooks/PreToolUse", os.X_OK)
    banked.mb("connect", "cline", "--remove")
    assert banked.snapshot(".clinerules") == {".clinerules/hooks/PostToolUse": b"#!/bin/sh\nlint\n"}


@pytest.mark.parametrize("shell", [["sh", "-c"], ["pwsh", "-NoProfile", "-Command"]], ids=["sh", "pwsh"])
@pytest.mark.parametrize("bank", ["memory-bank", "my notes"])
def test_one_line_runs_in_either_shell_and_is_silent_without_mb(banked, shell, bank):
    program = shutil.which(shell[0])
    if not program or shutil.which("mb", path=os.defpath):
        pytest.skip(f"it needs {shell[0]}, and a system path without mb")
    banked.bank.rename(banked.root / bank)
    banked.mb("connect", "gemini", "--hooks", "--bank", bank)
    (line,) = lines_in(json.loads(banked.read(".gemini/settings.json"))["hooks"]["SessionStart"])

    def run(**env):
        how = {"cwd": banked.root, "env": os.environ | env, "input": "{}", "text": True}
        done = subprocess.run([program, *shell[1:], line], check=True, capture_output=True, **how)
        return done.stdout + done.stderr

    assert "Tides" in json.loads(run())["hookSpecificOutput"]["additionalContext"]
    assert run(PATH=os.defpath) == ""


@pytest.mark.parametrize("host", FIRST_RELEASE)
@pytest.mark.parametrize("upgrade", [False, True])
def test_what_the_first_release_wrote_is_upgraded_and_removed_exactly(banked, host, upgrade):
    theirs = {".claude/settings.json": b'{"hooks": {"Stop": [ ]}}\n'} if host == "claude" else {}
    before = banked.snapshot() | theirs
    for name, text in FIRST_RELEASE[host].items():
        banked.write(name, text)
    if upgrade:
        assert {warning["fix"] for warning in banked.json("connect")["warnings"]} == {f"mb connect {host}"}
        banked.mb("connect", host)
        assert banked.json("connect")["warnings"] == []
        if hooks := HOSTS[host].scopes["project"].hooks:
            lines = list(lines_in(json.loads(banked.read(hooks.path))["hooks"]))
            wanted = [hooks.handler(event, f"mb hook {host} {event.name}") for event in hooks.events]
            assert sorted(lines) == sorted(lines_in(wanted))
    banked.mb("connect", host, "--remove")
    assert banked.snapshot() == before


def test_the_skill_is_in_the_standard_form_and_goes_with_its_last_host(banked):
    path = ".agents/skills/memory-bank/SKILL.md"
    for host in ("codex", "cursor"):
        banked.mb("connect", host, "--skill")
    skill = frontmatter.loads(banked.read(path))
    assert skill["name"] == "memory-bank" and 0 < len(skill["description"]) <= 1024
    assert "mb review" in skill.content and tokens(skill.content) < 5000
    banked.mb("connect", "codex", "--skill", "--remove")
    assert "mb review" in banked.read(path) and STEP in banked.read("AGENTS.md")
    banked.mb("connect", "cursor", "--remove")
    assert not (banked.root / ".agents").exists()


def test_the_plugin_has_what_connect_would_write(banked):
    def stored(path):
        return json.loads((REPOSITORY / path).read_bytes())

    (listed,) = stored(".claude-plugin/marketplace.json")["plugins"]
    manifest = stored(f"{listed['source']}/.claude-plugin/plugin.json")
    assert (manifest["name"], manifest["version"]) == (listed["name"], memorybank.__version__)
    banked.mb("connect", "claude", "--mcp")
    assert stored("plugin/.mcp.json") == json.loads(banked.read(".mcp.json"))
    assert stored("plugin/hooks/hooks.json")["hooks"] == {
        event.keys[-1]: [host_hooks.CLAUDE.handler(event, f"mb hook claude {event.name} --plugin")]
        for event in host_hooks.CLAUDE.events
    }
    skill = REPOSITORY / "plugin/skills/memory-bank/SKILL.md"
    assert skill.read_text(encoding="utf-8") == f"{HEADER}\n{skill_text()}"
