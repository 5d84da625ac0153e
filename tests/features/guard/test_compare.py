import re
import textwrap

import pytest

from memorybank.features.guard.held import outermost
from memorybank.features.guard.losses import lost_blocks
from memorybank.markdown.tree import Tree

STORAGE = """
## Storage

- Orders live in Postgres, because they must survive a restart of the host.
- Uploads go to the object store, and never touch the local disk of a web server.
- Sessions are kept in Redis for an hour, so that any node can serve any pilot.
- Nightly backups are encrypted with the harbour key before they leave the building.
"""
REWORDED = """
## Where data is kept

Since a host restart must not lose an order, we store them in Postgres. Web servers keep no uploads on
their own disk: the object store takes them. Redis holds each session for sixty minutes, which lets a pilot
reach whichever node is free. We encrypt the nightly backup (harbour key) before it is sent off site.
"""
LIMITS = """
## Limits

| Plan | Quota of bookings in a month |
|---|---|
| Free | Twenty bookings, and one berth at a time |
| Fleet | Unlimited bookings, with invoices by post |

```sh
harbour quota --reset --plan free
```
"""
PATTERNS = "# Patterns\n\nOne service for each berth.\n" + STORAGE + LIMITS
FOCUS = (
    "We are moving the tide tables to the new importer, which reads the admiralty's feed directly. "
    "The parser is done, but leap seconds still shift every prediction, and the pilots have noticed.\n"
)
TASKS = "- [ ] Handle leap seconds in the tide importer\n- [ ] Tell the pilots when predictions are right\n"
ACTIVE = f"# Active Context\n\n## Current Focus\n\n{FOCUS * 3}\n## Next Steps\n\n{TASKS}"
FIX = (
    "### 2025-03-01 - Exports\n\nThe CSV writer drops any row over the size limit, so never stream exports.\n"
)
BANK = {"systemPatterns.md": PATTERNS, "activeContext.md": ACTIVE, "progress.md": "# Progress\n\n" + FIX}


def titles(before, after, **how):
    return [block.title for block in outermost(lost_blocks(before, after, **how))]


def edited(old, new):
    after = {path: text.replace(old, new) for path, text in BANK.items()}
    assert after != BANK
    return after


def bullets(text):
    return re.findall(r"(?m)^- .*\n", text)


ORDINARY = {
    "a word changed": ("Postgres", "SQLite"),
    "a list reworded as prose": (STORAGE, REWORDED),
    "sections reordered": (STORAGE + LIMITS, LIMITS + STORAGE),
    "bullets reordered": ("".join(bullets(STORAGE)), "".join(reversed(bullets(STORAGE)))),
    "a heading renamed": ("## Storage", "## Data"),
    "the title renamed": ("# Patterns", "# Architecture"),
    "a stale bullet dropped": (bullets(STORAGE)[2], ""),
    "tasks ticked": ("[ ]", "[x]"),
    "finished tasks dropped": (TASKS, ""),
    "the focus rewritten": (FOCUS * 3, "Invoices.\n"),
    "the focus cleared": (f"## Current Focus\n\n{FOCUS * 3}\n", ""),
    "other bullets": ("\n- ", "\n* "),
    "a padded table": ("|---|---|\n| Free |", "| ----- | ----- |\n| Free  |"),
    "wrapped": (FOCUS * 3, textwrap.fill(FOCUS * 3, 40) + "\n"),
    "CRLF": ("\n", "\r\n"),
    "an aside added": (
        "One service for each berth.",
        "One service for each berth.\n\n(The rest is unchanged.)",
    ),
}


@pytest.mark.parametrize("edit", ORDINARY)
def test_ordinary_editing_loses_nothing(edit):
    assert lost_blocks(BANK, edited(*ORDINARY[edit])) == []


def test_text_may_move_and_a_copy_may_go():
    moved = edited(STORAGE, "") | {"storage.md": STORAGE}
    assert lost_blocks(BANK, moved, minor=True) == []
    assert lost_blocks(BANK | {"storage.md": STORAGE}, moved, minor=True) == []


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        (STORAGE, "", ["Storage"]),
        (LIMITS, "", ["Limits"]),
        (STORAGE + LIMITS, "", ["Storage", "Limits"]),
        (STORAGE, "\n## Billing\n\n" + FOCUS.replace("tide", "fee") * 2, ["Storage"]),
        (PATTERNS, "", ["Patterns"]),
        ("".join(bullets(STORAGE)[1:]), "", [bullet[2:-1] for bullet in bullets(STORAGE)[1:]]),
        (FIX, FIX.partition("\n")[0], [FIX.splitlines()[-1]]),
    ],
    ids=[
        "section",
        "table",
        "cut short",
        "overwritten",
        "emptied",
        "most of a list",
        "an entry's body",
    ],
)
def test_real_loss_is_named(old, new, lost):
    assert titles(BANK, edited(old, new)) == lost


def test_a_deleted_file_is_lost_however_small():
    assert titles(BANK | {"keys.md": "Ask Ops.\n"}, BANK) == ["Ask Ops."]


@pytest.mark.parametrize(
    "placeholder",
    [
        "[Previous content continues...]",
        "<!-- rest of the file unchanged -->",
        "*(unchanged)*",
        "- ...",
        "// ... existing code ...",
        "Existing sections remain unchanged.",
        "[其余内容保持不变]",
    ],
)
def test_a_placeholder_makes_the_smallest_drop_a_loss(placeholder):
    last = bullets(STORAGE)[-1]
    assert titles(BANK, edited(last, f"\n{placeholder}\n")) == [last[2:-1]]


@pytest.mark.parametrize("text", ["The API is unchanged.", "[Previous content](old.md)", "(See the runbook)"])
def test_other_asides_are_no_placeholders(text):
    assert titles(BANK, edited(bullets(STORAGE)[-1], f"\n{text}\n")) == []


@pytest.mark.parametrize(
    "status",
    [
        "## Current Status: {state} ({date})\n\nPilots use it daily.\n",
        "## Current Status\n\n**Date:** {date}\n**Status:** {state}\n",
        "## Current Focus\n\n- {date}: {state}\n",
        "## Booking app ({date})\n\n{state}.\n",
    ],
)
def test_a_dated_status_may_be_updated_in_place_but_not_dropped(status):
    before = {"progress.md": status.format(state="Beta in testing", date="2025-03-01")}
    after = {"progress.md": status.format(state="Released to all harbours", date="2025-03-20")}
    assert lost_blocks(before, after) == []
    assert "2025-03-01" in [block.date for block in lost_blocks(before, {"progress.md": "# Progress\n"})]


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        (
            "a.md",
            "## Status (2025-03-01)\n\n- Beta (2025-02-01)\n- Docs (2025-02-09)\n",
            "## Status\n\nOut.\n",
        ),
        ("a.md", "## Known Issues (2025-03-01)\n\n- Hangs\n", "## Known Issues (2025-04-01)\n\nNone.\n"),
        (
            "a.md",
            "## Next Steps\n\n- Renew it (2025-03-01)\n- Ship (2025-03-09)\n",
            "## Next Steps\n\n- Rest\n",
        ),
        ("knownIssues.md", STORAGE + LIMITS, LIMITS),
        ("activeContext.md", STORAGE + LIMITS, LIMITS),
        ("techContext.md", STORAGE, "## Storage\n\n" + FOCUS),
    ],
    ids=["dated status", "dated issues", "dated tasks", "a list of work", "news", "rewritten in place"],
)
def test_live_state_may_be_replaced_and_a_section_rewritten(file, old, new):
    assert lost_blocks({file: old}, {file: new}) == []


@pytest.mark.parametrize("heading", ["Active Decisions", "Key Design Decisions", "Lessons Learned"])
def test_new_decisions_make_up_for_no_old_ones(heading):
    before = {"activeContext.md": STORAGE.replace("Storage", heading)}
    assert len(titles(before, {"activeContext.md": f"## {heading}\n\n{FOCUS * 2}"})) == 4


def test_an_overwrite_that_leaves_little_loses_the_news_too():
    before = {"activeContext.md": (STORAGE + LIMITS).replace("Storage", "Recent Changes")}
    assert titles(before, {"activeContext.md": "## Current Focus\n\nInvoices.\n"}) == [
        "Recent Changes",
        "Limits",
    ]


def test_a_log_under_a_status_heading_is_no_status():
    head = "## Current Focus\n\n"
    before = {"a.md": head + "- 2025-03-01: Tides\n- 2025-03-02: Invoices\n"}
    assert titles(before, {"a.md": head + "- 2025-03-20: Moorings\n"}) == ["Tides", "Invoices"]


def test_an_entry_may_become_part_of_another():
    entry, release = "### Add login (2025-03-17)\n\nDone.\n", "## 2025-04-01 - Spring release\n\n"
    assert lost_blocks({"a.md": entry, "b.md": release}, {"b.md": release + entry}) == []


def test_dated_lines_may_be_run_together_by_a_formatter():
    lines = (
        "[2025-03-01 10:00:00] - Set up the log\n[2025-03-01 11:00:00] - Set up the log again, in French\n"
    )
    assert lost_blocks({"a.md": lines}, {"a.md": textwrap.fill(lines, 70)}) == []


def test_minor_drops_are_given_on_request():
    stale = bullets(STORAGE)[2]
    assert titles(BANK, edited(stale, ""), minor=True) == [stale[2:-1]]


def test_lost_blocks_have_their_ids_and_an_accepted_one_covers_what_it_holds():
    ids = {block.start + 1: id for block, id in Tree(PATTERNS, file="systemPatterns.md").ids.items()}
    lost = lost_blocks(BANK, edited(STORAGE, ""))
    assert [(block.line, block.id) for block in lost] == [(line, ids[line]) for line in (5, 7, 8, 9, 10)]
    assert lost_blocks(BANK, edited(STORAGE, ""), accepted=[ids[5]]) == []


def test_a_digest_stands_for_its_originals():
    digest = "<!-- mb:digest v1 aaaaaaaa -->\nDigest of 2 archived entries\n- Tides\n<!-- /mb:digest -->\n"
    assert [block.id for block in lost_blocks({"a.md": digest}, {"a.md": "- Tides\n"})] == ["aaaaaaaa"]
    assert lost_blocks({"a.md": digest}, {"b.md": digest}) == []
    assert lost_blocks({"a.md": digest}, {}, accepted=["aaaaaaaa"]) == []
