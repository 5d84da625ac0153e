import re

import pytest

from tests.support import chores, today

FILLER = "# Screens\n\n" + "".join(f"## Screen {n}\n\n- Button {n}\n- Panel {n}\n\n" for n in range(400))


RULES = "".join(
    f"- Till {n} must never be left open, because the drawer silently jams.\n" for n in range(400)
)


def steps(name, count):
    return "".join(
        f"{n}. Turn the dial called {name}{n} as far as it will go.\n" for n in range(1, count + 1)
    )


def context(project, *flags):
    return project.mb("context", *flags).out


@pytest.fixture
def large(project):
    """A bank that does not fit."""
    project.put("screens.md", FILLER)
    return project


def test_a_bank_that_does_not_fit_is_given_in_whole_sections_as_they_are_written(large):
    stack = "## Stack\n\n- Prices must always be kept in cents, never as floats.\n- Svelte\n- Vite\n\n"
    large.put("projectbrief.md", "# Brief\n\nTally helps market stalls take payments.\n")
    large.put("techContext.md", f"# Tech\n\n{stack}")
    text = context(large, "--budget", 1500)
    assert text.index("# Brief (projectbrief.md)\n\nTally") < text.index(
        f"# Tech (techContext.md)\n\n{stack}"
    )
    assert re.findall(r"Button (\d+)", text) == re.findall(r"Panel (\d+)", text) != []


@pytest.mark.parametrize("flags", [("--budget", 600), ("--inject",)])
def test_the_newest_entry_and_the_commands_come_before_any_number_of_rules(project, flags):
    project.put("systemPatterns.md", RULES)
    project.put("notes/misc.md", "## Odds\n\n```sh\ncargo build\n```\n\n## Ends\n\nTry `cargo test`.\n")
    project.put(
        "diary.md", "## 2024-01-05 - Older\n\nDusted.\n\n## 2024-02-01 - Tidied\n\n### Work\n\nSwept.\n"
    )
    text = context(project, *flags)
    assert [words for words in ("cargo build", "cargo test", "Tidied", "Swept.") if words not in text] == []


def test_a_procedure_is_whole_or_marked_where_it_is_cut(project):
    project.put("techContext.md", f"## Short\n\n{steps('short', 4)}\n## Long\n\n{steps('long', 35)}")
    text = context(project, "--budget", 400, "--task", "short3 long5")
    given = len(re.findall(r"long\d", text))
    assert steps("short", 4) in text and f"{steps('long', given)}{given + 1}. … (left out)\n" in text


def test_pinned_text_comes_first_and_is_named_if_it_does_not_fit(project):
    project.put("systemPatterns.md", RULES)
    project.put(
        "a.md", "- Hi\n  <!-- mb:pin -->\n  - Wave\n\n<!-- mb:pin -->\n## Manners\n\n" + "Smile. " * 200
    )
    text = context(project, "--budget", 700)
    assert "- Hi\n  - Wave\n" in text and text.count("Smile.") == 200 and "mb:pin" not in text
    assert 'does not fit in 200 tokens: a.md:6 "Manners"' in project.mb("context", "--budget", 200).err


def test_distilled_files_come_whole(project):
    body = "## Screens\n\n" + "".join(f"- [x] Screen {n}\n" for n in range(100))
    project.put("progress.md", f"# Progress\n<!-- mb:distilled 9f3a61c2 -->\n\n{body}")
    project.put("rules.md", RULES)
    text = context(project, "--budget", 1000)
    assert body in text and "mb:distilled" not in text


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("queue.md", "---\nstatus: superseded\n---\n# Queue\n\nUse Beanstalk.\n"),
        ("adr.md", "# Queue\n\n## Status\n\nSuperseded by ADR-7\n\n## Decision\n\nUse Beanstalk.\n"),
        ("progress.md", "# Log\n\n## Queue\n\n**Status:** Superseded\n\nUse Beanstalk.\n"),
        ("bank-backup/techContext.md", "Use Beanstalk.\n"),
    ],
)
def test_what_is_past_is_not_served_but_can_be_found(project, path, text):
    project.put("techContext.md", "# Tech\n\n## Status\n\nDeprecated\n\n## Queue\n\nUse Redis.\n")
    project.put("backups/howto.md", "Copy the disk.\n")
    project.put(path, text)
    given = context(project)
    assert "Beanstalk" not in given and "Redis" in given and "the disk" in given and "Left out: 1 " in given
    (found,) = project.json("search", "Beanstalk")["results"]
    assert found["closed"] or found["archived"]


def test_pages_hold_the_whole_briefing_and_each_names_the_next(project):
    project.put("systemPatterns.md", RULES)
    pages = [context(project, "--budget", 4000, "--page", 1)]
    while command := re.search(r"Read on with `mb (.*)`\n\Z", pages[-1]):
        pages.append(project.mb(*command[1].split()).out)
    assert len(pages) == 3 and max(len(page.encode()) for page in pages) <= 7000
    assert re.findall(r"- Till.*", "".join(pages)) == re.findall(
        r"- Till.*", context(project, "--budget", 4000)
    )
    assert "no page 9" in project.mb("context", "--page", 9, code=2).err


def test_days_finds_a_file_that_is_named_by_its_date(project):
    project.put(f"journal/{today(days=-2)}-glazes.md", "Mixed the blue.\n")
    project.put(f"journal/{today(days=-20)}-clay.md", "Dug the red.\n")
    assert re.findall("blue|red", context(project, "--days", 7)) == ["blue"]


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


def test_principles_keep_their_ranked_order(large):
    large.mb("update", "--principle", "Safety first", "--date", today(days=-9))
    large.mb("update", "--principle", "Then speed")
    assert re.findall("Safety first|Then speed", context(large, "--budget", 600)) == [
        "Safety first",
        "Then speed",
    ]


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
