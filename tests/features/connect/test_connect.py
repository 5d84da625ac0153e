import json
import os
import tomllib

import pytest

from memorybank.bank.bank import Bank, open_workspace
from memorybank.features.connect.connections import connections
from memorybank.features.connect.hosts import HOSTS
from tests.support import Project, tokens

SERVER = {"command": "mb", "args": ["serve"]}
RULES = {
    "agents": "AGENTS.md",
    "claude": "AGENTS.md",
    "cline": ".clinerules/memory-bank.md",
    "codex": "AGENTS.md",
    "copilot": ".github/copilot-instructions.md",
    "cursor": ".cursor/rules/memory-bank.mdc",
    "gemini": "AGENTS.md",
    "opencode": "AGENTS.md",
    "kiro": ".kiro/steering/memory-bank.md",
    "roo": ".roo/rules/memory-bank.md",
}
THEIRS = {
    "AGENTS.md": b"\xef\xbb\xbf# Ours\r\n\r\nNo last line end",
    "CLAUDE.md": "Ours\n".encode("utf-16"),
    "GEMINI.md": "",
    ".clinerules": "Ours\n\n\n",
    ".mcp.json": '{"mcpServers":{"other":{"command":"x"}}}',
    ".claude/settings.json": '{\n\t"hooks": {\n\t\t"Stop": [{"hooks": [{"command": "lint"}]}]\n\t}\n}\n',
    ".codex/config.toml": '# Ours\r\nmodel = "m" # why\r\n',
    ".codex/hooks.json": "{}",
    ".cursor/hooks.json": '{"version": 1}',
    ".cursor/mcp.json": '{\n  "mcpServers": { }\n}',
    ".gemini/settings.json": '// Ours\r\n{\r\n  "theme": "dark", // why\r\n}\r\n',
    ".vscode/mcp.json": '{\n  "servers": {\n    // none yet\n  }\n}\n',
    ".roo/mcp.json": "",
    "opencode.jsonc": '{\n  // Ours\n  "mcp": {}\n}\n',
}


@pytest.fixture(autouse=True)
def org(tmp_path, monkeypatch):
    monkeypatch.setenv("MB_ORG_DIR", str(tmp_path / "org"))
    return tmp_path / "org"


@pytest.fixture
def banked(repo):
    repo.put("activeContext.md", "# Active\n\nA fact of the bank.\n")
    return repo


def tree(project):
    """Every file's bytes, and every folder."""
    folders = {p.relative_to(project.root).as_posix() for p in project.root.rglob("*") if p.is_dir()}
    return project.snapshot(), {name for name in folders if name.split("/")[0] not in (".git", ".mb")}


def listed(project):
    return connections(Bank(open_workspace(cwd=project.root)))


def test_init_teaches_the_whole_routine_within_500_tokens(repo):
    assert repo.json("init")["rules"] == [{"path": "AGENTS.md", "outcome": "created"}]
    rule = repo.read("AGENTS.md")
    assert tokens(rule) <= 500
    for step in ("mb context", "--phase plan", "--closes", "English", "context --task", "not installed"):
        assert step in rule
    for step in ("mb edit", "mb close", "--dropped", "--phase partial", "mb distill", "mb problem", "--next"):
        assert step in rule
    assert '"update memory bank"' in rule and '"compress memory bank"' in rule
    assert not (repo.root / "CLAUDE.md").exists()


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.local.md"])
def test_init_imports_the_rule_into_a_claude_file_that_would_hide_it(repo, name):
    repo.write(name, "Ours\n")
    repo.mb("init")
    assert repo.read(name) == "Ours\n\n<!-- mb:import v1 init -->\n\n@AGENTS.md\n\n<!-- /mb:import -->\n"


def test_init_connects_several_agents_and_a_repeat_changes_nothing(repo):
    flags = [word for name in reversed(HOSTS) for word in ("--agent", name)]
    repo.mb("init", *flags)
    once = tree(repo)
    assert {row.host for row in listed(repo)} == set(HOSTS)
    repo.mb("init", *flags)
    assert tree(repo) == once


def test_init_with_no_agent_writes_only_the_bank(repo):
    repo.mb("init", "--agent", "none")
    assert {name.split("/")[0] for name in repo.snapshot()} == {"memory-bank"}


@pytest.mark.parametrize(
    ("flags", "agents", "message"),
    [
        (["--agent", "clin"], "", "Unknown agent 'clin'"),
        (["--agent", "none", "--agent", "cline"], "", "cannot go with"),
        ([], b"\xff\xff", "AGENTS.md is not UTF-8"),
        ([], "<!-- mb:rule v1 init -->\nOurs\n", "exactly one"),
        ([], "<!-- mb:rule v2 init -->\n<!-- /mb:rule -->\n", "format version 2"),
    ],
)
def test_init_writes_nothing_if_it_cannot_write_the_rule(repo, flags, agents, message):
    repo.write("AGENTS.md", agents)
    before = tree(repo)
    assert message in repo.mb("init", *flags, code=2).err
    assert tree(repo) == before


@pytest.mark.parametrize("host", HOSTS)
def test_the_rule_points_at_the_bank_and_copies_none_of_it(repo, host):
    repo.write("cline_docs/active-context.md", "A fact of the bank.\n")
    repo.write("src/a.py", "")
    repo.mb("connect", host, cwd="src")
    rule = repo.read(RULES[host])
    assert "`cline_docs/`" in rule and "`active-context.md`" in rule
    assert "A fact" not in rule and "--bank" not in rule


@pytest.mark.parametrize("theirs", [{}, THEIRS], ids=["bare", "lived-in"])
@pytest.mark.parametrize("host", HOSTS)
def test_connect_twice_then_remove(banked, own_home, host, theirs):
    for name, content in theirs.items():
        banked.write(name, content)
    if theirs:
        (banked.root / ".github").mkdir()
    before = tree(banked)
    assert "\n+" in banked.mb("connect", host, "--hooks", "--mcp", "--skill", "--dry-run").out
    assert tree(banked) == before
    banked.mb("connect", host, "--hooks", "--mcp", "--skill")
    once = tree(banked)
    assert [row.host for row in listed(banked)] == [host]
    again = banked.json("connect", host, "--hooks", "--mcp", "--skill")
    assert {file["outcome"] for file in again["files"]} == {"unchanged"}
    banked.mb("connect", host, "--remove", "--dry-run")
    assert tree(banked) == once
    banked.mb("connect", host, "--remove")
    assert tree(banked) == before
    assert banked.mb("connect", host, "--remove").out == "There is nothing to remove.\n"
    assert list(own_home.iterdir()) == []


@pytest.mark.parametrize("order", [list, reversed])
def test_all_hosts_come_out_of_a_fresh_clone_in_any_order(banked, tmp_path, order):
    for name, content in THEIRS.items():
        banked.write(name, content)
    before = tree(banked)
    for host in HOSTS:
        banked.mb("connect", host, "--hooks", "--mcp", "--skill")
    banked.commit()
    banked.git("clone", "--quiet", "-c", "core.autocrlf=false", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    left = set(HOSTS)
    for host in order(HOSTS):
        assert {row.host for row in listed(clone)} == left
        clone.mb("connect", host, "--remove")
        left.remove(host)
    assert tree(clone) == before


def test_a_block_shared_with_init_stays(repo):
    repo.mb("init")
    before = tree(repo)
    repo.mb("connect", "codex")
    assert repo.read("AGENTS.md").count("## Memory bank") == 1
    assert "The rule stays in AGENTS.md, for init." in repo.mb("connect", "codex", "--remove").out
    assert tree(repo) == before


def test_later_edits_around_what_was_added_survive_removal(banked):
    banked.mb("connect", "claude", "--hooks", "--mcp")
    banked.mb("connect", "codex", "--mcp")
    banked.write("CLAUDE.md", f"Above\n{banked.read('CLAUDE.md')}Below\n")
    settings = json.loads(banked.read(".claude/settings.json"))
    settings["hooks"]["Stop"][0]["hooks"].append({"command": "lint"})
    banked.write(".claude/settings.json", json.dumps(settings))
    banked.write(
        ".codex/config.toml", banked.read(".codex/config.toml") + "enabled = true\n[z] # why\na = 1\n"
    )
    banked.mb("connect", "claude", "--remove")
    banked.mb("connect", "codex", "--remove")
    assert banked.read("CLAUDE.md") == "Above\nBelow\n"
    assert json.loads(banked.read(".claude/settings.json")) == {
        "hooks": {"Stop": [{"hooks": [{"command": "lint"}]}]}
    }
    assert banked.read(".codex/config.toml") == "[z] # why\na = 1\n"


def test_remove_with_a_flag_takes_only_that(banked):
    banked.mb("connect", "gemini", "--mcp")
    before = tree(banked)
    banked.mb("connect", "gemini", "--hooks")
    banked.mb("connect", "gemini", "--hooks", "--remove")
    assert tree(banked) == before


@pytest.mark.parametrize("server", [SERVER, {"command": "mountebank"}])
def test_a_server_or_hook_that_the_user_wrote_is_theirs(banked, server):
    banked.write(".cursor/mcp.json", json.dumps({"mcpServers": {"mb": server}}))
    hooks = {
        "sessionStart": [{"command": "uvx mb hook cursor start"}],
        "stop": [{"command": "mb hook cursor stop"}],
        "preToolUse": [{"command": "mb hook cursor before-tool || true"}],
        "postToolUse": [{"command": "mb hook cursor after-tool"}],
    }
    banked.write(".cursor/hooks.json", json.dumps({"hooks": hooks}))
    before = tree(banked)
    report = banked.json("connect", "cursor", "--hooks", "--mcp")
    assert [file["outcome"] for file in report["files"]] == ["created", "unchanged", "unchanged"]
    assert any("different server" in note for note in report["notes"]) == (server != SERVER)
    banked.mb("connect", "cursor", "--remove")
    assert tree(banked) == before


def test_settings_have_each_hosts_shape(banked):
    for host in ("gemini", "codex", "copilot", "cursor", "kiro"):
        banked.mb("connect", host, "--hooks", "--mcp")
    gemini = json.loads(banked.read(".gemini/settings.json"))
    assert gemini["mcpServers"] == {"mb": SERVER}
    for name, event, tools in (
        ("SessionStart", "start", None),
        ("AfterAgent", "stop", None),
        ("BeforeTool", "before-tool", "write_file|replace"),
        ("AfterTool", "after-tool", "read_file|write_file|replace"),
    ):
        (group,) = gemini["hooks"][name]
        (hook,) = group["hooks"]
        assert (group.get("matcher"), hook["type"], hook["timeout"]) == (tools, "command", 30000)
        assert f"command -v mb >/dev/null 2>&1 && mb hook gemini {event} || true" in hook["command"]
    assert tomllib.loads(banked.read(".codex/config.toml")) == {"mcp_servers": {"mb": SERVER}}
    assert json.loads(banked.read(".vscode/mcp.json")) == {"servers": {"mb": SERVER}}
    assert json.loads(banked.read(".cursor/hooks.json"))["version"] == 1
    assert list(json.loads(banked.read(".github/hooks/memory-bank.json"))["hooks"]) == [
        "sessionStart",
        "agentStop",
        "preToolUse",
        "postToolUse",
    ]
    kiro = json.loads(banked.read(".kiro/hooks/memory-bank.json"))
    assert [hook["trigger"] for hook in kiro["hooks"]] == ["SessionStart", "Stop"]
    assert banked.read(RULES["kiro"]).startswith("---\ninclusion: always\n---\n")
    assert "\nalwaysApply: true\n---\n" in banked.read(RULES["cursor"])


def test_comments_stay_on_their_lines(banked):
    banked.write(".roo/mcp.json", '{\n\t"mcpServers": {\n\t\t"a": {} // why\n\t}\n}')
    banked.mb("connect", "roo", "--mcp")
    assert banked.read(".roo/mcp.json").startswith(
        '{\n\t"mcpServers": {\n\t\t"a": {}, // why\n\t\t"mb": {\n\t\t\t"'
    )


@pytest.mark.parametrize(
    ("host", "name", "text", "message"),
    [
        (
            "claude",
            ".mcp.json",
            '{\n"a": 1\n"b": 2}',
            ".mcp.json is not valid JSON: expected a comma or } (line 3)",
        ),
        ("claude", ".mcp.json", "[]", "its top level is not an object"),
        ("claude", ".mcp.json", '{"mcpServers": []}', "`mcpServers` is not an object"),
        ("claude", ".mcp.json", "[" * 5000, "not valid JSON"),
        ("claude", ".claude/settings.json", '{"hooks": {"Stop": null}}', "`hooks.Stop` is not a list"),
        ("claude", ".claude", "A file", ".claude"),
        ("claude", ".mb/connections.json", "[]", "is damaged"),
        ("claude", ".mb/connections.json", '{"version": 2}', "format version 2"),
        ("codex", ".codex/config.toml", "[a", "not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = {}", "no table can follow"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_edited_stops_everything(banked, host, name, text, message):
    banked.write(name, text)
    before = tree(banked)
    assert message in banked.mb("connect", host, "--hooks", "--mcp", code=2).err
    assert tree(banked) == before


@pytest.mark.parametrize(("real", "link"), [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")])
def test_linked_rule_files_get_one_rule_and_no_import(banked, real, link):
    banked.write(real, "Ours\n")
    (banked.root / link).symlink_to(real)
    banked.mb("connect", "claude")
    assert banked.read(real).count("<!-- mb:") == 1 and (banked.root / link).is_symlink()
    assert listed(banked)[0].files == [real]
    banked.mb("connect", "claude", "--remove")
    assert banked.read(link) == "Ours\n"


@pytest.mark.parametrize(
    ("host", "link", "target", "written"),
    [
        ("claude", "CLAUDE.md", "AGENTS.md", ["AGENTS.md"]),
        ("claude", ".claude/CLAUDE.md", "../docs/our rules", ["AGENTS.md", "docs/our rules"]),
        ("codex", "AGENTS.md", "docs/our rules", ["docs/our rules"]),
        ("gemini", "GEMINI.md", "AGENTS.md", ["AGENTS.md"]),
        ("cline", ".clinerules", "docs", ["docs/memory-bank.md"]),
    ],
)
def test_a_link_checked_out_as_a_plain_file_is_followed_and_not_written_to(
    banked, host, link, target, written
):
    banked.write("docs/our rules", "Ours\n")
    banked.write(link, target)
    before = tree(banked)
    report = banked.json("connect", host)
    assert [file["path"] for file in report["files"]] == written
    assert banked.read(link) == target and "mb context" in banked.read(written[0])
    assert [note.split(" that ")[0] for note in report["notes"]] == [f"{link} is a link to {target}"]
    assert [row.host for row in listed(banked)] == [host]
    banked.mb("connect", host, "--remove")
    assert tree(banked) == before


@pytest.mark.parametrize(
    ("target", "message"), [("../AGENTS.md", "leads outside"), ("GEMINI.md", "in a circle")]
)
def test_a_plain_link_that_cannot_be_followed_stops_everything(banked, target, message):
    banked.write("GEMINI.md", target)
    before = tree(banked)
    assert message in banked.mb("connect", "gemini", code=2).err
    assert tree(banked) == before and not (banked.root.parent / "AGENTS.md").exists()


@pytest.mark.parametrize("text", ["Ours", "Read AGENTS.md", "@README.md", "README.md\n"])
def test_a_rule_file_of_one_line_is_no_link(banked, text):
    banked.write("README.md", "# Tides\n")
    banked.write("GEMINI.md", text)
    assert {"path": "GEMINI.md", "outcome": "updated"} in banked.json("connect", "gemini")["files"]


def test_a_link_out_of_the_project_is_not_followed(banked, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (banked.root / ".cursor").symlink_to(outside)
    assert "leads outside" in banked.mb("connect", "cursor", code=2).err
    assert list(outside.iterdir()) == []


def test_claude_imports_once_from_the_file_that_it_has(banked):
    banked.write(".claude/CLAUDE.md", "Ours\n")
    banked.mb("connect", "claude")
    assert "\n@../AGENTS.md\n" in banked.read(".claude/CLAUDE.md")
    banked.write("CLAUDE.md", "See @AGENTS.md first.\n")
    banked.mb("connect", "claude")
    assert (banked.read("CLAUDE.md"), banked.read(".claude/CLAUDE.md")) == (
        "See @AGENTS.md first.\n",
        "Ours\n",
    )


@pytest.mark.parametrize(
    ("host", "old", "place"),
    [
        ("roo", ".roorules", ".roorules"),
        ("roo", ".clinerules", ".clinerules"),
        ("roo", ".clinerules/style.md", "AGENTS.md"),
        ("roo", ".roo/rules/style.md", ".roo/rules/memory-bank.md"),
        ("roo", ".kilocoderules", "AGENTS.md"),
        ("opencode", "CLAUDE.md", "CLAUDE.md"),
        ("codex", "AGENTS.override.md", "AGENTS.override.md"),
        ("cline", ".clinerules", ".clinerules"),
        ("cline", ".clinerules/memory-bank.md", ".clinerules/memory-bank.md"),
    ],
)
def test_a_new_rule_hides_no_old_one(banked, host, old, place):
    banked.write(old, "Read ALL memory bank files.\n")
    assert [file["path"] for file in banked.json("connect", host)["files"]] == [place]
    assert banked.read(old).startswith("Read ALL memory bank files.\n")
    for phrase in ("Plan mode:", "follow your custom instructions", "This overrides"):
        assert (phrase in banked.read(place)) == (host == "cline")


def test_the_rule_tops_a_file_whose_end_codex_would_cut(banked):
    banked.write("AGENTS.md", long := "A line of ours.\n" * 2200)
    banked.mb("connect", "codex")
    assert banked.read("AGENTS.md").endswith(f"<!-- /mb:rule -->\n\n{long}")


def test_a_bank_in_kiros_steering_gains_no_file(repo):
    repo.write(".kiro/steering/product.md", "Tides\n")
    assert "would be taken for a bank file" in repo.mb("connect", "kiro").out
    assert list(repo.snapshot(".kiro")) == [".kiro/steering/product.md"]
    assert listed(repo)[0].files == [".kiro/steering/product.md", "AGENTS.md"]


def test_a_bank_that_must_be_named_is_named_everywhere(repo):
    repo.write("my notes/progress.md", "")
    for host in ("kiro", "claude"):
        repo.mb("connect", host, "--hooks", "--mcp", "--bank", "my notes")
    assert "Add `--bank 'my notes'` to each" in repo.read("AGENTS.md")
    assert "mb hook claude stop --bank 'my notes' ||" in repo.read(".claude/settings.json")
    assert json.loads(repo.read(".mcp.json"))["mcpServers"]["mb"]["args"] == ["serve", "--bank", "my notes"]
    assert "There is no memory bank" in repo.mb("status", code=2).err


def test_init_in_a_place_of_its_own_needs_no_flag_afterwards(repo):
    repo.mb("init", "--bank", "notes")
    once = tree(repo)
    assert "`notes/`.\n" in repo.read("AGENTS.md")
    repo.mb("init")
    assert tree(repo) == once


def test_what_a_host_cannot_do_is_said(banked):
    out = banked.mb("connect", "cline", "--hooks", "--mcp").out
    assert "--mcp did nothing" in out and "mb connect cline --mcp --scope user" in out
    assert "--scope project." in banked.mb("connect", "cursor", "--scope", "user", code=2).err
    assert "not for git" in banked.mb("connect", "git", "--mcp", code=2).err


def test_a_project_needs_a_bank(repo):
    assert "mb init" in repo.mb("connect", "claude", code=2).err


@pytest.mark.parametrize("host", [name for name in HOSTS if "user" in HOSTS[name].scopes])
def test_user_scope_touches_only_the_home_and_needs_no_bank(project, own_home, host):
    report = project.json("connect", host, "--scope", "user", "--hooks", "--mcp", "--skill")
    assert report["files"][0]["path"].startswith((own_home.resolve() / f".{host}").as_posix())
    assert "In a project that has a memory bank" in project.read(report["files"][0]["path"])
    project.mb("connect", host, "--scope", "user", "--remove")
    assert list(own_home.iterdir()) == list(project.root.iterdir()) == []


def test_clines_user_rule_is_not_named_as_the_project_rule_which_it_would_replace(project, own_home):
    project.mb("connect", "cline", "--scope", "user")
    assert os.listdir(own_home / ".cline/rules") == ["memory-bank-user.md"]


def test_a_hosts_folder_can_be_moved(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    project.mb("connect", "codex", "--scope", "user")
    assert os.listdir(tmp_path / "codex") == ["AGENTS.md"]


def test_connections_count_what_is_always_loaded_by_scope(banked, own_home, org):
    banked.write("CLAUDE.md", "See @docs/style.md and @../secret.md\n")
    banked.write("docs/style.md", "Short lines. @../CLAUDE.md\n")
    banked.write("../secret.md", "Outside")
    banked.write(".claude/rules/always.md", "Always\n")
    banked.write(".claude/rules/tests.md", "---\npaths: [tests]\n---\nSometimes\n")
    banked.write(".claude/rules/binary.md", b"\xff\xff")
    for scope in ("org", "user", "project"):
        banked.mb("connect", "claude", "--scope", scope)
    files = {
        "project": ["CLAUDE.md", ".claude/rules/always.md", "docs/style.md", "AGENTS.md"],
        "user": [(own_home.resolve() / ".claude/CLAUDE.md").as_posix()],
        "org": [(org.resolve() / "CLAUDE.md").as_posix()],
    }
    assert listed(banked) == [
        ("claude", scope, names, sum(tokens(banked.read(name)) for name in names))
        for scope, names in files.items()
    ]
    banked.mb("connect", "claude", "--scope", "org", "--remove")
    assert not org.exists()


@pytest.mark.parametrize("host", ["claude", "cline", "codex"])
def test_remove_gives_back_a_block_of_inits_that_connect_brought_up_to_date(repo, host):
    repo.mb("init")
    repo.write("CLAUDE.md", "Ours\n")
    before = repo.snapshot()
    repo.mb("connect", host)
    repo.mb("connect", host, "--remove")
    assert repo.snapshot() == before
