import re

import pytest

from tests.support import chores

RULES = "".join(f"- Till {n} must never be left open, because the drawer silently jams.\n" for n in range(60))
PIN = "<!-- mb:pin -->\n"


def compressed(project, path, text, *flags):
    """The file after a compress, which is then seen to restore exactly."""
    project.put(path, text)
    project.mb("compress", *flags)
    live = project.get(path)
    project.mb("restore")
    assert live != text and project.get(path) == text
    return live


@pytest.mark.parametrize("flags", [("--undated",), ("--fit",)])
@pytest.mark.parametrize(
    "kept",
    [
        f"{PIN}### 2019-01-02 - Opened\n\nSwept.\n",
        f"{PIN}## Manners\n\nSmile.\n\n### 2019-01-02 - Waved\n\n- [x] Twice\n",
        "[plan]: https://example.com/plan\n",
    ],
)
def test_pins_and_link_definitions_stay(project, flags, kept):
    focus = "# Progress\n\n## Current Focus\n\nSee [the plan][plan].\n\n"
    text = f"{focus}## Old\n\n### 2019-01-01 - Began\n\nDug.\n\n{kept}\n## Log\n\n{chores(40)}"
    assert kept in compressed(project, "progress.md", text, *flags, "--budget", 300)


def test_a_side_file_that_is_distilled_or_imported_is_not_moved_out(project):
    project.write("CLAUDE.md", "@memory-bank/index.md\n")
    project.put("projectbrief.md", f"# Brief\n\n{RULES}")
    project.put("index.md", "# Index\n\n@style.md\n")
    for name, marker in (("style", ""), ("notes", "<!-- mb:distilled 9f3a61c2 -->\n"), ("other", "")):
        project.put(f"{name}.md", f"# {name}\n{marker}\n" + "Blue. " * 200)
    project.mb("compress", "--fit", "--budget", 300)
    assert {file.stem for file in project.bank.glob("*.md")} == {"projectbrief", "index", "style", "notes"}


def test_pins_that_alone_exceed_the_budget_are_named(project):
    project.put("techContext.md", f"# Tech\n\n{PIN}## Tills\n\n{RULES}")
    assert (
        'pinned at techContext.md:4 "Tills"' in project.mb("compress", "--fit", "--budget", 300, code=1).err
    )


def test_a_long_procedure_loses_only_its_last_steps_and_says_so_there(project):
    steps = [f"{n}. Dial {n} must never be turned past the mark, or it jams.\n" for n in range(1, 36)]
    live = compressed(project, "techContext.md", f"# Tech\n\n{''.join(steps)}", "--fit", "--budget", 300)
    kept = live.count("Dial")
    assert re.search(re.escape("".join(steps[:kept])) + rf"<!--.*\n{35 - kept} more steps are archived", live)


def test_finished_tasks_and_superseded_records_go_before_a_contract(project):
    contract = "## API\n\n```\n" + "".join(f"GET /till/{n}\n" for n in range(25)) + "```\n"
    done = "".join(f"- [x] Fixed till {n}, because it must never jam\n" for n in range(40))
    past = f"## Drawers\n\n**Status:** Superseded\n\n{RULES}"
    text = f"# Tech\n\n## Current Status\n\n{done}\n{past}\n{contract}"
    live = compressed(project, "techContext.md", text, "--fit", "--budget", 300)
    assert contract in live and ("drawer" not in live or "Superseded" in live)


def test_a_dry_run_says_how_to_keep_reference_text(project):
    project.put("techContext.md", f"# Tech\n\n{RULES}")
    said = project.mb("compress", "--fit", "--budget", 300, "--dry-run").out
    assert PIN.strip() in said and "on_demand" in said
