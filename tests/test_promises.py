"""The promises, held against generated banks: well-formed ones, and heaps of awkward lines."""

import datetime
import itertools
import tempfile
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memorybank.markdown.lines import split_lines
from memorybank.markdown.outlining import read_outline
from tests.support import IS_LONG_RUN, Project, is_insertion, tokens

FILE = "activeContext.md"
PADDING = "It failed because the cache was cold, so never skip the warm-up. Tidied the imports too."
FORMS = [
    "## {date} - Top {n}\n\n{padding}\n\n",
    "### Add part {n} ({date})\n{padding}\n#### Detail\n- [ ] task {n}\n\n---\n\n",
    "### Part {n}\n**Date:** {date}\n\n{padding}\n\n",
    "## {date}\n\n",
    "- {date}: Bullet {n}. {padding}\n  - nested\n",
    "- {date} - Decision: Rule {n}\n",
    "- {date} - Gotcha: Trap {n}. {padding}\n",
    "[{date} 10:00:00] - Bare {n}\n\n## Rationale\n\n{padding}\n\n",
    "| {date} | Row {n}. {padding} |\n",
    "---\nDate: {date}\nTaskRef: Record {n}\n\n{padding}\n",
]
AWKWARD = [
    *(
        "# Title\n",
        "## Recent Changes\n",
        "## Current Focus\n",
        "## Next Steps (2024-01-02)\n",
        "## Decided\n",
    ),
    *(
        "###### Recent Work\n",
        "\n",
        "---\n",
        "===\n",
        "```\n",
        "~~~\n",
        "<!--\n",
        "-->\n",
        "<div>\n",
        "key: value\n",
    ),
    *("- item\n", "  indented\n", "    code\n", "> quote\n", "| a | b |\n|---|---|\n", "- [ ] loose task\n"),
    *(
        "text\u2028more\x0c\n",
        "crlf\r\n",
        "cr\r",
        "認証\n",
        "<!-- mb:original {} -->\n",
        "\\<!-- mb:end -->\n",
    ),
    *("<!-- /mb:digest -->\n", "*Last updated: 2024-01-01*\n", PADDING + "\n"),
]
ENTRIES = st.builds(
    lambda form, day, n: form.format(date=datetime.date(2024, 1, day), n=n, padding=PADDING),
    st.sampled_from(FORMS),
    st.integers(1, 9),
    st.integers(0, 3),
)
TEXTS = st.builds(
    lambda parts, end, cut: "".join(parts).replace("\n", end).removesuffix(end * cut),
    st.lists(ENTRIES | ENTRIES | st.sampled_from(AWKWARD), min_size=4, max_size=30),
    st.sampled_from(["\n", "\n", "\r\n"]),
    st.integers(0, 2),
)
OLD_LOG = "".join(f"## 2023-01-{day:02} - Old {day}\n\n{PADDING * 4}\n\n" for day in range(1, 13))
LOGS = TEXTS.map(lambda text: OLD_LOG + text)
"""Texts that open with history which any compress can archive, so one that does nothing is found out."""
BODIES = st.lists(ENTRIES | st.sampled_from(AWKWARD) | st.text(max_size=8), max_size=4).map("".join)
COMPRESSIONS = st.tuples(st.floats(0.05, 0.95), st.sampled_from([(), (), ("--undated",), ("--keep", "2")]))


def scratch(text):
    folder = tempfile.TemporaryDirectory()
    project = Project(folder.name)
    project.folder = folder
    project.put(FILE, text)
    return project


def compress(project, share, flags):
    budget = max(1, int(tokens(project.get(FILE)) * share))
    return ("compress", "--budget", budget, *flags), budget


@given(
    TEXTS,
    BODIES,
    st.sampled_from([("New",), ("New", "--phase", "plan"), ("--decision", "New"), ("--next", "New")]),
)
def test_update_only_inserts_and_a_repeat_changes_nothing(text, body, what):
    project = scratch(text)
    args = ("update", *what, *(["--message=" + body] if what[0] == "New" else []), "--allow-secret")
    old = project.titles()
    project.mb(*args)
    after = project.get(FILE)
    assert is_insertion(text.encode(), after.encode())
    assert project.titles().count("New") == 1 and len(project.titles()) == len(old) + 1
    project.mb(*args)
    assert project.get(FILE) == after


@given(TEXTS | LOGS, st.lists(COMPRESSIONS, min_size=1, max_size=3))
def test_restore_undoes_any_series_of_compressions_and_a_repeat_changes_nothing(text, series):
    project = scratch(text)
    ids = Counter(entry["id"] for entry in project.json("log")["entries"] if entry["category"])
    for share, flags in series:
        size = tokens(project.get(FILE))
        args, budget = compress(project, share, flags)
        result = project.mb(*args, code=None)
        left = tokens(project.get(FILE))
        assert left <= size and result.code == int(left > budget)
        assert "would not restore" not in result.err
        assert left < tokens(text) or not text.startswith(OLD_LOG)
        once = project.snapshot()
        project.mb(*args, code=result.code)
        assert project.snapshot() == once
    assert not ids - Counter(entry["id"] for entry in project.json("log", "--archived")["entries"])
    project.mb("restore")
    assert project.get(FILE) == text
    assert "orphaned-archive" not in project.warnings()


@settings(max_examples=5000 if IS_LONG_RUN else 50)
@given(TEXTS | LOGS, st.lists(COMPRESSIONS, min_size=1, max_size=3))
def test_updates_between_compressions_lose_no_line(text, series):
    project = scratch(text)
    for number, (share, flags) in enumerate(series):
        project.mb(*compress(project, share, flags)[0], code=None)
        assert "<!-- mb:digest" in project.get(FILE) or not text.startswith(OLD_LOG)
        project.mb("update", f"New {number}", "-m", PADDING, "--open", f"Question {number}")
    project.mb("restore")
    restored = Counter(line.strip() for line in split_lines(project.get(FILE)))
    assert not Counter(line.strip() for line in split_lines(text) if line.strip()) - restored
    titles = Counter(project.titles())
    assert all(
        titles[f"{word} {number}"] == 1 for word in ("New", "Question") for number in range(len(series))
    )


@given(st.lists(ENTRIES | st.sampled_from(AWKWARD) | st.text(max_size=20), max_size=20).map("".join))
def test_entries_of_any_text_nest_or_stand_apart(text):
    entries = read_outline(text).entries
    assert all(0 <= e.start < e.lead_end <= e.end <= len(split_lines(text)) for e in entries)
    for one, later in itertools.pairwise(entries):
        assert one.start < later.start and (later.start >= one.end or later.end <= one.end)


@pytest.mark.parametrize("close", ["\n---\n", "***\n\n---\n", "\n---\n*Tests still fail*\n"])
def test_a_body_that_ends_like_a_file_stays_one_entry(close):
    project = scratch("# Active\n")
    for _ in range(2):
        project.mb("update", "New", "--message=- Did it\n" + close)
    project.mb("update", "Later")
    assert project.titles().count("New") == 1
    assert "fail" not in close or "*Tests still fail*" in project.get(FILE).partition("Later")[0]


def test_archiving_does_not_join_the_text_on_either_side():
    old = "".join(f"### 2024-01-0{day} - Part\n\n{PADDING * 3}\n\n" for day in (2, 3, 4, 5))
    text = f"# Active\n\n## Notes\n\nEarlier:\n- 2024-01-01: Bullet. {PADDING}\n---\n\n## Log\n\n{old}"
    project = scratch(text)
    project.mb("compress", "--before", "2024-01-05")
    assert "- 2024-01-01: Bullet" not in project.get(FILE) and "Earlier:\n---" not in project.get(FILE)
    project.mb("restore")
    assert project.get(FILE) == text


def test_a_restored_heading_does_not_swallow_an_entry_written_since():
    top = "## 2024-01-0{} - Top\n\n" + PADDING + "\n\n"
    project = scratch(top.format(1) + top.format(2) + "## Recent Changes\n" + top.format(1))
    project.mb(*compress(project, 0.5, ())[0], code=None)
    project.mb("update", "New", "-m", PADDING)
    project.mb("restore")
    assert sorted(project.titles()) == ["New", "Top", "Top", "Top"]


def test_an_archived_last_line_that_ends_in_a_lone_cr_can_be_compressed_again():
    top = "## 2024-01-0{} - Top 0\n\n" + PADDING + "\n\n"
    project = scratch(top.format(1) + top.format(2) + top.format(1) + "last\r")
    for number in range(2):
        project.mb(*compress(project, 0.5, ())[0], code=None)
        project.mb("update", f"New {number}", "-m", PADDING, "--open", f"Question {number}")
    project.mb("restore")
    assert "last" in project.get(FILE) and project.titles().count("Top 0") == 3


def test_an_archived_entry_is_told_from_a_live_one_that_has_come_to_read_the_same():
    bare = "[2024-01-0{} 10:00:00] - Bare\n\n## Rationale\n\n" + PADDING * 5 + "\n\n"
    project = scratch(text := bare.format(1) + "## Next Steps (2024-01-02)\n" + bare.format(2) * 2)
    result = project.mb(*compress(project, 0.5, ("--undated",))[0], code=None)
    assert "would not restore" not in result.err and tokens(project.get(FILE)) < tokens(text)
    project.mb("restore")
    assert project.get(FILE) == text
