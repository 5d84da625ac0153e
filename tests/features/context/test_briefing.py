import re

import pytest

from tests.support import chores, today, tokens

FILLER = "# Screens\n\n" + "".join(f"## Screen {n}\n\n- Button {n}\n- Panel {n}\n\n" for n in range(400))


def context(project, *flags):
    return project.mb("context", *flags).out


def chapters(text):
    parts = re.split(r"^# (.*)\n", text.rpartition("\n---\n")[0], flags=re.M)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.fixture
def large(project):
    """A bank that does not fit."""
    project.put("screens.md", FILLER)
    return project


def test_a_bank_that_does_not_fit_is_given_by_subject_with_sources(large):
    said = {
        "What the project is": "Tally is an open-source application that helps market stalls take payments.",
        "Where work stands": "Printing receipts over Bluetooth.",
        "Rules and decisions": "Prices must always be kept in cents, never as floats.",
        "Pitfalls": "The printer silently drops any line over 32 characters.",
        "How to build and test": "Run `npm run build` and then `npm test` to check a change.",
        "What is open": "- [ ] Support refunds",
    }
    identity, state, rule, pitfall, howto, task = said.values()
    large.put("projectbrief.md", f"# Brief\n\n## Overview\n\n{identity}\n")
    large.put("activeContext.md", f"# Now\n\n## Current Focus\n\n{state}\n")
    large.put("progress.md", f"# Progress\n\n## Board\n\n{task}\n\n## Known Issues\n\n- {pitfall}\n")
    large.put("techContext.md", f"# Tech\n\n## Development Commands\n\n{howto}\n\n## Money\n\n{rule}\n")
    text = context(large, "--budget", 700)
    given = chapters(text)
    assert list(given) == list(said) and 620 < tokens(text) <= 700
    assert [
        title for title, words in said.items() if words not in given[title] or text.count(words) > 1
    ] == []
    assert f"## techContext.md\n\n### Money\n\n{rule}\n" in given["Rules and decisions"]


def test_the_best_of_a_file_is_given_wherever_it_stands(project):
    rule = "Never run migrations against production by hand, because the replica silently falls behind."
    project.put("techContext.md", f"{FILLER}## Database\n\n- {rule}\n")
    assert rule in context(project, "--budget", 600)


def test_open_tasks_that_are_left_out_are_counted_and_can_be_asked_for(large):
    large.put("board.md", "# Board\n\n" + "".join(f"- [ ] Paint stall {n}\n" for n in range(150)))
    text = context(large, "--budget", 600)
    shown = text.count("- [ ] Paint")
    assert 0 < shown < 150 and f"among them {150 - shown} open tasks (`mb context --category next`)" in text
    assert context(large, "--category", "next").count("- [ ] Paint") == 150


def test_principles_come_first_among_rules_in_their_ranked_order(large):
    large.mb("update", "--decision", "Prices are in cents")
    large.mb("update", "--principle", "Safety first", "--date", today(days=-9))
    large.mb("update", "--principle", "Then speed")
    rules = chapters(context(large, "--budget", 600))["Rules and decisions"]
    assert re.findall("Safety first|Then speed|in cents", rules) == ["Safety first", "Then speed", "in cents"]


def test_the_higher_principles_stay_when_not_all_fit(project):
    lines = "".join(f"- 2025/01/{n + 1:02} - Principle: Rule {n} holds at the till\n" for n in range(28))
    project.put("principleHierarchy.md", f"## Principles\n\n{lines}")
    given = re.findall(r"Rule (\d+)", context(project, "--budget", 200))
    assert 2 < len(given) < 28 and given == [str(n) for n in range(len(given))]


def test_a_standing_note_is_neither_marked_nor_dropped_on_a_guess(large):
    large.mb("update", "--decision", "Queue print jobs in Redis", "--date", today(days=-5))
    large.mb("update", "--decision", "Queue print jobs in Postgres")
    text = context(large, "--budget", 600)
    assert re.search(r"in Redis \[\w{8}\]\n", text)
    assert re.search(r"in Postgres \[\w{8}\]\n", text)


@pytest.mark.parametrize(("days", "mark"), [(3, ""), (45, " [45 days old]"), (200, " [6 months old]")])
def test_an_old_status_shows_its_age(project, days, mark):
    project.put("progress.md", f"# Progress\n\n## Current Status ({today(days=-days)})\n\nIn beta.\n")
    assert f"## Current Status ({today(days=-days)}){mark}\n" in context(project)


def test_an_undated_focus_is_as_old_as_its_last_commit(repo):
    repo.put("activeContext.md", "# Now\n\n## Current Focus\n\nReceipts.\n")
    repo.git("add", "--all")
    repo.git("commit", "--message", "Start", "--date", f"{today(days=-100)}T12:00:00")
    assert "## Current Focus [at least 3 months old]\n" in context(repo)
    repo.put("activeContext.md", "# Now\n\n## Current Focus\n\nRefunds.\n")
    assert "## Current Focus\n" in context(repo)


def test_files_on_demand_are_listed_by_title_and_read_for_a_task(project):
    project.write(".mb/config.toml", 'on_demand = ["reference/*"]\n')
    project.put("reference/printer.md", "# Printer protocol\n\nEach line ends with byte 10.\n")
    listed = "Files to read on demand\n\n- reference/printer.md: Printer protocol\n"
    assert listed in context(project) and "byte 10" not in context(project)
    assert "byte 10" in context(project, "--task", "printer line")
    project.put("screens.md", FILLER)
    assert listed in context(project, "--budget", 600)


def test_a_digest_keeps_a_reversal_that_repeats_the_closed_words(project):
    project.put("progress.md", "## Log\n\n- 2019/10/01 - Decision: Use Redis for the queue\n\n" + chores(40))
    (old,) = (entry["id"] for entry in project.json("log", "--category", "decision")["entries"])
    reversal = "We must never use Redis for the queue, because a restart loses jobs."
    where = "--to", "progress", "--section", "Log", "--date", "2019-11-05"
    project.mb("update", "Jobs", "-m", reversal, "--closes", old, *where)
    project.mb("compress", "progress", "--budget", 500)
    assert "mb:digest" in project.get("progress.md") and reversal in context(project)


def test_the_result_does_not_depend_on_the_cache(large):
    large.put("progress.md", chores(60))
    context(large)
    large.mb("update", "Receipts", "-m", "They print.")
    warm = context(large)
    for slot in (large.root / ".mb/local/cache").iterdir():
        slot.unlink()
    assert context(large) == warm


def test_standing_notes_and_open_tasks_that_fitting_archived_are_still_given(project):
    project.put(
        "board.md", "# Board\n\n- [x] Sweep\n" + "".join(f"- [ ] Paint stall {n} blue\n" for n in range(12))
    )
    for n in range(12):
        project.mb("update", "--decision", f"Stall {n} keeps its own till and its own float")
    project.mb("compress", "--fit", "--budget", 150)
    live = "".join(file.read_text() for file in project.bank.rglob("*.md"))
    assert live.count("keeps its own till") < 12 and live.count("Paint") < 12
    text = context(project)
    assert (text.count("keeps its own till"), text.count("- [ ] Paint")) == (12, 12)

    first = re.search(r"Stall 0 keeps .* \[(\w{8})\]", text)[1]
    project.mb("update", "--closes", first)
    assert "Stall 0 keeps" not in context(project)
