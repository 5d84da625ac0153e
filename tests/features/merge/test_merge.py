import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorybank.features.merge.diff3 import Style, Versions, merge_lines
from memorybank.features.merge.merge import merge
from memorybank.features.merge.nodes import read_nodes
from memorybank.markdown.outline import USUAL

HEAD = "# Active Context\n\nWhat is going on.\n\n## Recent Changes\n"


def entry(day, title=None, body=None):
    return f"\n### 2025/03/{day:02} - {title or f'Job {day}'}\n\n{body or f'Did part {day}.'}\n"


def log(*days):
    return HEAD + "".join(map(entry, days))


def note(day, text):
    return f"- 2025/03/{day:02} - Decision: {text}\n"


def digest(name, last):
    lead = f"### Digest of 2 archived entries, 2025-03-01 to 2025-03-{last:02} (`mb show {name * 8}`)"
    return f"\n<!-- mb:digest v1 {name * 8} -->\n{lead}\n<!-- /mb:digest -->\n"


def both_ways(base, ours, theirs):
    assert merge(base, ours, theirs) == merge(base, theirs, ours)
    text, conflicts = merge(base, ours, theirs)
    assert not conflicts, text
    return text


def test_appended_entries_arrive_in_date_order():
    assert both_ways(log(1), log(1, 2, 5), log(1, 3, 4, 6)) == log(1, 2, 3, 4, 5, 6)


def test_a_section_that_runs_newest_first_still_does():
    assert both_ways(log(2, 1), log(6, 3, 2, 1), log(5, 4, 2, 1)) == log(6, 5, 4, 3, 2, 1)


def test_entries_with_one_title_and_last_line_stay_whole():
    one, other = (entry(2, "Fix", f"{what} was wrong.\n\nAll tests pass.") for what in ("Login", "Cache"))
    assert merge(log(1), log(1) + one, log(1) + other) == (log(1) + one + other, 0)


def test_what_both_sides_added_arrives_once():
    assert both_ways(log(1), log(1, 2, 4), log(1, 3, 4)) == log(1, 2, 3, 4)
    start = log(1) + "\n## Decided\n\n"
    ours, theirs = start + note(2, "Use Redis") + note(3, "a"), start + note(4, "use Redis.") + note(5, "b")
    assert both_ways(log(1), ours, theirs) == ours + note(5, "b")


def test_both_sides_add_the_same_sections_in_any_order():
    decided, next_steps = "\n## Decided\n\n", "\n## Next Steps\n\n- 2025/03/02 - Next: ship\n"
    ours, theirs = log(1) + decided + note(2, "a") + next_steps, log(1) + next_steps + decided + note(3, "b")
    assert merge(log(1), ours, theirs) == (log(1) + decided + note(2, "a") + note(3, "b") + next_steps, 0)


def test_both_sides_add_the_same_file():
    assert both_ways("", log(1, 3), log(2)) == log(1, 2, 3)


def test_two_different_new_files_clash():
    assert merge("", "# Auth\n\nTokens.\n", "# Login\n\nCookies.\n").conflicts == 2


def test_an_entry_stays_out_of_a_section_added_below_it():
    section = "\n## Decided\n\n" + note(2, "a")
    assert both_ways(log(1), log(1) + section, log(1, 3)) == log(1, 3) + section


def test_a_note_stays_out_of_an_entry_added_beside_it():
    start = "## Decided\n\n" + note(1, "a")
    assert both_ways(start, start + entry(2), start + note(3, "b")) == start + note(3, "b") + entry(2)


def test_an_entry_follows_its_renamed_section():
    ours, theirs = log(1, 2).replace("Recent Changes", "History"), log(1, 3)
    assert both_ways(log(1), ours, theirs) == log(1, 2, 3).replace("Recent Changes", "History")


@pytest.mark.parametrize(
    "form",
    [
        lambda *days: "# Log\n" + "\n---\n".join(map(entry, days)),
        lambda *days: log(*days) + "\n---\n\n*Kept by the team*\n",
        lambda *days: "| Date | What |\n|---|---|\n" + "".join(f"| 2025-03-0{d} | Job {d} |\n" for d in days),
        lambda *days: "# Log\n\n" + "".join(f"[2025-03-0{d} 10:00:00] - Job {d}\n" for d in days),
        lambda *days: "---\ntitle: x\n---\n" + "".join(f"- 2025-03-0{d}: Job {d}\n  more\n" for d in days),
        lambda *days: "## Recent Changes (2025-03-01)\n\nIntro.\n" + "".join(map(entry, days)),
        lambda *days: log(*days).replace("\n", "\r\n"),
        lambda *days: log(*days).rstrip(),
    ],
)
def test_the_files_own_form_is_kept(form):
    assert both_ways(form(1, 2), form(1, 2, 3, 5), form(1, 2, 4)) == form(1, 2, 3, 4, 5)
    assert both_ways(form(2, 1), form(5, 3, 2, 1), form(4, 2, 1)) == form(5, 4, 3, 2, 1)


def test_one_side_converts_the_line_ends():
    assert both_ways(log(1), log(1, 2).replace("\n", "\r\n"), log(1, 3)) == log(1, 2, 3).replace("\n", "\r\n")


def test_compressing_on_one_side_revives_nothing():
    ours = HEAD + digest("a", 2) + entry(4)
    assert both_ways(log(1, 2), ours, log(1, 2, 3)) == HEAD + digest("a", 2) + entry(3) + entry(4)


def test_both_digests_stay_when_both_sides_compress():
    ours, theirs = HEAD + digest("a", 2) + entry(3) + entry(4), HEAD + digest("b", 3) + entry(5)
    assert both_ways(log(1, 2, 3), ours, theirs) == HEAD + digest("a", 2) + digest("b", 3) + entry(4) + entry(
        5
    )


def test_a_deletion_holds_beside_new_entries():
    assert both_ways(log(1, 2), log(2, 3), log(2, 4)) == log(2, 3, 4)
    assert both_ways(log(1, 2), log(1), log(1, 2, 3)) == log(1, 3)


def test_edits_to_different_lines_of_one_entry_merge():
    def text(first, last, *days):
        return (
            HEAD
            + entry(1, body=f"The {first} part.\n\nThe middle.\n\nThe {last} part.")
            + "".join(map(entry, days))
        )

    assert both_ways(text("a", "b"), text("A", "b", 2), text("a", "B", 3)) == text("A", "B", 2, 3)


@pytest.mark.parametrize("line", ["What is going on.", "Did part 1.", "# Active Context"])
def test_a_real_clash_is_marked_and_the_entries_still_merge(line):
    ours, theirs = log(1, 2).replace(line, f"{line} Ours"), log(1, 3).replace(line, f"{line} Theirs")
    marked = f"<<<<<<< ours\n{line} Ours\n=======\n{line} Theirs\n>>>>>>> theirs"
    assert merge(log(1), ours, theirs) == (log(1, 2, 3).replace(line, marked), 1)


@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (log(1, 2), log(2), log(1, 2).replace("part 1", "part one")),
        (log(1), log(1).replace("What is going on.\n\n", ""), log(1).replace("going on", "new")),
        ("# A\n", "# A\n\nUse Redis.\n", "# A\n\nUse files.\n"),
        tuple(
            f"# A\n\n## Current Status (2025-03-0{d})\n\n{t}\n"
            for d, t in enumerate(("Old", "Up", "Down"), 1)
        ),
    ],
    ids=[
        "entry deleted and edited",
        "prose deleted and edited",
        "prose added twice",
        "status rewritten twice",
    ],
)
def test_other_clashes(base, ours, theirs):
    assert merge(base, ours, theirs).conflicts == merge(base, theirs, ours).conflicts > 0


def test_an_open_fence_cannot_swallow_the_other_sides_entry():
    assert merge(log(1), log(1) + entry(2, body="```\ncode"), log(1, 3)).conflicts == 1


def notes(**boats):
    """Sections with one heading, told apart only by their text."""
    return "# Log\n" + "".join(f"\n## Notes\n\nAbout the {boat}.\n{rest}" for boat, rest in boats.items())


@pytest.mark.parametrize(
    "boats",
    [("barge", "ferry", "tug"), ("ferry", "barge", "tug"), ("tug", "ferry"), ("tug",), ("tug", "barge")],
)
def test_an_entry_stays_in_its_own_section_where_a_heading_repeats(boats):
    def page(boats, *days):
        return notes(**{boat: "".join(map(entry, days)) if boat == "tug" else "" for boat in boats})

    base = ("ferry", "tug")
    assert both_ways(page(base, 1), page(boats, 1, 2), page(base, 1, 3)) == page(boats, 1, 2, 3)


def statuses(**states):
    return "# Fleet\n" + "".join(f"\n## {name}\n\n### Status\n\n{state}.\n" for name, state in states.items())


def test_an_edit_follows_its_section_among_sections_of_one_form():
    base = statuses(Ferry="Planned", Tug="Planned")
    ours, theirs = statuses(Tug="Planned", Ferry="Planned"), statuses(Ferry="Done", Tug="Planned")
    assert both_ways(base, ours, theirs) == statuses(Tug="Planned", Ferry="Done")


@pytest.mark.parametrize("subheading", ["### Status\n\n", ""])
def test_an_edit_to_a_removed_section_clashes_and_goes_to_no_other(subheading):
    def statuses(**states):
        return "# Fleet\n" + "".join(
            f"\n## {name}\n\n{subheading}{state}.\n" for name, state in states.items()
        )

    base = statuses(Ferry="Planned", Tug="Planned")
    merged = merge(base, statuses(Tug="Planned", Barge="Planned"), statuses(Ferry="Done", Tug="Planned"))
    assert merged.conflicts == 1
    assert merged.text.endswith(statuses(Tug="Planned", Barge="Planned").removeprefix("# Fleet\n"))


def test_an_edit_holds_in_a_section_that_got_a_new_parent():
    base = statuses(Ferry="Planned", Tug="Planned")
    ours = base.replace("## Tug", "# Harbour\n\n## Tug")
    assert (
        both_ways(base, ours, statuses(Ferry="Planned", Tug="Done"))
        == ours.removesuffix("Planned.\n") + "Done.\n"
    )


LINES = st.lists(
    st.sampled_from(
        [
            *("\n", "\n", "---\n", "# Title\n", "## Decided\n", "## Recent Changes (2025-03-01)\n", "```\n"),
            *("Text.\n", "More.\n", "===\n", "| 2025-03-01 | row |\n", "[2025-03-02 10:00:00] - bare\n"),
            *(note(1, "a"), note(2, "b"), entry(1), entry(2), entry(3), digest("a", 2)),
        ]
    ),
    max_size=12,
).map("".join)


@given(LINES)
def test_a_tree_joins_up_to_its_text(text):
    assert read_nodes(text, USUAL).render() == text


@given(LINES, LINES, LINES)
def test_no_new_line_is_ever_lost(base, ours, theirs):
    def words(text):
        return {line for line in text.splitlines() if line.strip("-")}

    new = (words(ours) | words(theirs)) - words(base)
    assert new <= words(merge(base, ours, theirs).text)
    assert new <= words(merge_lines(Versions(base, ours, theirs), Style("\n")).text)
