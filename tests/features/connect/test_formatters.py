"""Rule and import blocks in a project that formats its Markdown. Prettier is tried if it is on the PATH."""

import re
import shutil
import subprocess

import mdformat
import pytest

OURS = "# Ours\n\n- Run the linter.\n"


def prettier(*flags):
    def format_text(text):
        if not (program := shutil.which("prettier")):
            pytest.skip("Prettier is not installed")
        command = [program, "--parser", "markdown", *flags]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout.decode()

    return format_text


def without_blank_lines_at_markers(text):
    """The layout in which the first release wrote blocks."""
    return re.sub(r"(<!-- mb:.*-->\n)\n", r"\1", text).replace("\n\n<!-- /mb:", "\n<!-- /mb:")


def starred(text):
    return re.sub(r"(?m)^- (?!Run the linter)", "* ", text)


def with_closing_marker_in_the_list(text):
    return text.replace("\n\n<!-- /mb:", "\n  <!-- /mb:")


LAYOUTS = {
    "mdformat": lambda text: mdformat.text(text, options={"wrap": 50}),
    "prettier": prettier("--prose-wrap", "always", "--single-quote"),
    "first-release": without_blank_lines_at_markers,
    "starred": starred,
    "indented": with_closing_marker_in_the_list,
}


@pytest.fixture
def banked(repo):
    repo.put("projectbrief.md", "# Tides\n")
    repo.write("CLAUDE.md", OURS)
    return repo


def reformat(project, layout):
    for name, data in project.snapshot().items():
        if name.endswith((".md", ".mdc")) and b"<!-- mb:" in data:
            project.write(name, layout(data.decode()))


@pytest.mark.parametrize("formatter", [mdformat.text, prettier()], ids=["mdformat", "prettier"])
def test_a_formatter_with_its_defaults_changes_nothing(banked, formatter):
    banked.mb("init", "--agent", "claude", "--agent", "cline")
    written = banked.snapshot()
    reformat(banked, formatter)
    assert banked.snapshot() == written


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("host", ["claude", "cline", "cursor", "kiro"])
def test_a_block_in_another_layout_is_kept_and_removed_exactly(banked, host, layout):
    before = banked.snapshot()
    banked.mb("connect", host)
    written = banked.snapshot()
    reformat(banked, LAYOUTS[layout])
    formatted = banked.snapshot()
    assert formatted != written
    assert banked.json("connect", host)["notes"] == []
    assert banked.snapshot() == formatted
    banked.mb("connect", host, "--remove")
    assert banked.snapshot() == before


@pytest.mark.parametrize("layout", ["mdformat", "first-release"])
def test_an_owner_comes_and_goes_without_changing_the_layout(banked, layout):
    banked.mb("init")
    reformat(banked, LAYOUTS[layout])
    formatted = banked.snapshot()
    banked.mb("connect", "claude")
    assert banked.read("AGENTS.md").startswith("<!-- mb:rule v1 claude,init -->\n")
    banked.mb("connect", "claude", "--remove")
    assert banked.snapshot() == formatted


def test_a_hosts_own_steps_leave_a_shared_block_that_was_wrapped(banked):
    banked.write(".clinerules", OURS)
    banked.mb("connect", "roo")
    banked.mb("connect", "cline")
    banked.write(".clinerules", LAYOUTS["mdformat"](banked.read(".clinerules")))
    banked.mb("connect", "cline", "--remove")
    assert "mb context" in banked.read(".clinerules") and "Plan and Act" not in banked.read(".clinerules")


def test_a_block_whose_words_changed_is_written_afresh(banked):
    banked.mb("init")
    rule = banked.read("AGENTS.md")
    banked.write("AGENTS.md", rule.replace("--closes ID", "closes ID"))
    banked.mb("init")
    assert banked.read("AGENTS.md") == rule


def test_front_matter_that_the_user_changed_outlives_the_rule(banked):
    name = ".kiro/steering/memory-bank.md"
    banked.mb("connect", "kiro")
    banked.write(name, banked.read(name).replace("inclusion: always", "inclusion: manual"))
    banked.mb("connect", "kiro", "--remove")
    assert banked.read(name) == "---\ninclusion: manual\n---\n"
