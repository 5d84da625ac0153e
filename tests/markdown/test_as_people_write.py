"""Dates, additions, footers and statuses in the forms that real files have."""

import pytest

from memorybank.markdown.lines import split_lines
from memorybank.markdown.outlining import read_outline

LOG = "# Progress\n\n## Log\n\n"
WORK = "### 2025-01-06 - Harbour work\n\nDredged it.\n\n"
ADDED = "- 2025-03-10: Added tide alerts\n- 2025-06-02: Added the roster\n"
FOOTER = "---\n\nAsk the pilots before you edit this.\n"


def entries(text):
    return [(entry.date, entry.title) for entry in read_outline(LOG + text).entries]


def last_text(text):
    entry = read_outline(LOG + text).entries[-1]
    return "".join(split_lines(LOG + text)[entry.start : entry.end])


@pytest.mark.parametrize(
    "form", ["### {} - Sea trials", "### Sea trials ({})", "- {}: Sea trials", "**{}** - Sea trials"]
)
@pytest.mark.parametrize(
    "date",
    [
        "17-19 March 2025",
        "17–19 Mar 2025",
        "17th to 19th March 2025",
        "17.-19.03.2025",
        "17 March - 2 April 2025",
        "March 17 – April 2, 2025",
        "[[2025-03-17]]",
        "[[2025-03-17|Monday]]",
        r"\[[2025-03-17]\]",
        r"\[2025-03-17\]",
    ],
)
def test_a_range_is_its_first_day_and_a_link_to_a_day_is_that_day(form, date):
    assert entries(form.format(date) + "\n") == [("2025-03-17", "Sea trials")]


def test_a_range_may_begin_in_the_year_before():
    assert entries("### 30 December - 2 January 2025: Refit\n") == [("2024-12-30", "Refit")]


@pytest.mark.parametrize("title", ["Phase 2", "Release 1.2", "Fix #7"])
def test_a_number_in_the_title_opens_no_range(title):
    assert entries(f"### {title} - 19 March 2025\n") == [("2025-03-19", title)]


@pytest.mark.parametrize(
    "added",
    [
        "- 2025-03-10: Alerts",
        "- Alerts (2025-03-10)",
        "[2025-03-10 09:00] - Alerts",
        "#### 2025-03-10 - Alerts",
    ],
)
def test_what_is_added_under_an_older_heading_has_its_own_date(added):
    assert entries(f"{WORK}{added}\n") == [("2025-01-06", "Harbour work"), ("2025-03-10", "Alerts")]


@pytest.mark.parametrize(
    "body",
    [
        "- 2024-11-02: The pier closed",
        "- 2025-01-06: Began",
        "Milestones:\n\n- 2025-09-01: Open",
        "- [~] 2025-09-01: Open",
    ],
)
def test_earlier_dates_and_schedules_are_body(body):
    assert entries(f"{WORK}{body}\n") == [("2025-01-06", "Harbour work")]


def test_additions_do_not_turn_the_order_of_a_log_round(project):
    project.put("progress.md", f"{LOG}### 2025-02-01 - Newer\n\n{WORK}{ADDED}- 2025-06-03: More\n")
    project.mb("update", "Newest", "--to", "progress")
    assert project.get("progress.md").split("###")[1].endswith("Newest\n\n")


@pytest.mark.parametrize(
    "footer",
    [
        FOOTER,
        "***\n\n> Ask the pilots.\n\nSee also:\n\n- the roster\n",
        "*Last updated: 2025-03-17*\n",
        "This log is kept by the harbour team.\n",
        "<!-- END log -->\n",
        FOOTER + "\n## Contacts\n\nThe office.\n",
    ],
)
def test_a_footer_is_no_part_of_the_last_entry_and_stays_below_a_new_one(project, footer):
    assert last_text(WORK + footer) == WORK[:-1]
    project.put("progress.md", LOG + WORK + footer)
    project.mb("update", "Refit", "-m", "Done.", "--to", "progress", "--date", "2025-02-01")
    assert project.get("progress.md") == f"{LOG}{WORK}### 2025-02-01 - Refit\n\nDone.\n\n{footer}"


@pytest.mark.parametrize(
    "tail",
    ["Updated the charts.\n", "---\n\n" + "A long second part. " * 40 + "\n", "---\n\n#### Cause\n\nSilt.\n"],
)
def test_the_last_lines_of_an_entry_are_not_taken_for_a_footer(tail):
    assert last_text(WORK + tail) == WORK + tail


def test_text_below_a_rule_in_the_middle_of_a_log_is_part_of_its_entry():
    first = read_outline(LOG + WORK + FOOTER + "\n### 2025-02-01 - Refit\n").entries[0]
    assert first.end == (LOG + WORK + FOOTER).count("\n")


@pytest.mark.parametrize("body", ["One.\n\n---\n\nTwo.", "One.\n\nThis log is long."])
def test_a_body_that_ends_like_a_footer_stays_whole(project, body):
    project.put("progress.md", LOG)
    for title in ("First", "Second"):
        id = project.json("update", title, "-m", body, "--to", "progress", "--section", "Log")["written"][0][
            "id"
        ]
        assert body in project.mb("show", id).out
    assert project.get("progress.md").count(body) == 2


@pytest.mark.parametrize(
    "text",
    [
        WORK + "**Status:** Superseded",
        WORK + "- Status: ❌ superseded by ADR-7",
        WORK + "**Date**: 2025-01-06 | **Status**: ~~Accepted~~ Deprecated",
        WORK + "#### Status\n\nReplaced by the new plan",
        WORK + "| Status | Obsolete |",
        WORK + "状态：已废弃",
        "### 2025-01-06 - Harbour work (superseded)",
        "- 2025-01-06: Harbour work. Status: superseded",
        "- 2025-01-06 - Decision: Harbour work\n  - Status: Superseded",
        "| Date | Decision | Status |\n|---|---|---|\n| 2025-01-06 | Harbour work | Superseded |",
    ],
)
def test_an_entry_that_says_it_is_superseded_is_closed(project, text):
    project.put("progress.md", f"{LOG}{text}\n")
    assert [entry["closed"] for entry in project.json("log")["entries"]] == [True]
    assert "Harbour work" not in project.mb("context").out


@pytest.mark.parametrize(
    "body",
    [
        "Status: Accepted (supersedes ADR-3, which is superseded)",
        "Status: Partly superseded",
        "Status: Replaced the pump",
        "The old chart is superseded.",
        "#### Option A\n\nStatus: Superseded",
        "```\nstatus: deprecated\n```",
    ],
)
def test_an_entry_that_only_uses_the_word_is_open(body):
    assert not read_outline(f"{LOG}{WORK}{body}\n").entries[0].retired


def test_a_task_under_way_is_a_next_step(project):
    project.put(
        "activeContext.md",
        "## Next Steps\n\n- [-] Dredge\n- [~] Paint\n- [/] Moor\n- [x] Fuel\n- \\[x\\] Wash\n",
    )
    assert [item["text"] for item in project.json("status")["next_steps"]] == ["Dredge", "Paint", "Moor"]


def test_a_heading_with_a_no_break_space_is_warned_of(project):
    project.put("progress.md", LOG + WORK.replace("### ", "###\u00a0"))
    assert project.warnings()["wrong-space"]["line"] == 5


def test_a_config_pasted_from_a_page_is_read_or_its_fault_named(project):
    project.put("progress.md", LOG)
    project.write(".mb/config.toml", "[budgets]\nbank\u00a0=\u00a09000\n")
    assert project.json("status")["budget"] == 9000
    project.write(".mb/config.toml", "```toml\nversion = 1\n```\n")
    assert "Markdown fence" in project.mb("status", code=2).err
