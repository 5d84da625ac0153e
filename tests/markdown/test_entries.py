import pytest

from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import Conventions, section_kind
from memorybank.markdown.outlining import read_outline

TITLE = "# Log\n\n"


def entries(text):
    return [(entry.date, entry.title) for entry in read_outline(text).entries]


def texts(text):
    return ["".join(split_lines(text)[entry.start : entry.end]) for entry in read_outline(text).entries]


@pytest.mark.parametrize(
    "text",
    [
        "### Add login (2025-03-17)",
        "### Add login (completed 2025-03-17)",
        "### Add login - 2025-03-17",
        "### 2025-03-17: Add login",
        "### 2025/03/17 - Add login",
        "### 2025-03-17\n\nAdd login",
        "### [2025-03-17 14:02:11] - Add login",
        "## ✅ **March 17, 2025** — Add login",
        "## [2025-03-17 → 2025-03-19] Add login",
        "### Add login（2025年3月17日）",
        "### Add login\n**Date:** 2025-03-17",
        "### Add login\n\n- **Status**: done\n- **Date**: 17.03.2025",
        "Add login (2025-03-17)\n---",
        "- Add login (2025-03-17)",
        "- [x] **Add login** (2025-03-17)",
        "- 2025-03-17: Add login",
        "* [2025-03-17 14:02:11] - Add login\n  - with a nested line",
        "- **2025-03-17**: Add login",
        "1. **2025-03-17:** Add login",
        "| Date | Change |\n|---|---|\n| 2025-03-17 | Add login |",
        "[2025-03-17 14:02:11] - Add login",
        "**[2025-03-17 14:02:11 UTC] - Add login**",
        "### Decision\n[2025-03-17 14:02:11] - Add login\n\n**Rationale:** asked for",
        '---\nDate: 2025-03-17\nTaskRef: "Add login"\n\nLearnings:\n- one\n---',
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "  \n"])
def test_every_form_of_entry(text, end):
    assert entries((TITLE + text + "\n").replace("\n", end)) == [("2025-03-17", "Add login")]


@pytest.mark.parametrize(
    "text",
    [
        "Last updated: 2025-03-17",
        "*Last Updated: March 17, 2025*",
        "## Status (Updated: 2025-03-17)",
        "- Last updated (2025-03-17)",
        "2025-03-17 14:02:11 - Log of updates made.",
        "We moved house on 2025-03-17, and it rained.",
        "The wrapped sentence ends with\n2025-03-17: nothing more.",
        "- We agreed on 2025-03-17 to wait.",
        "- March 2025 was quiet.",
        "```\n### 2025-03-17 - In code\n```",
        "    - 2025-03-17: indented code",
        "### The `2025-03-17` format",
        "> ### 2025-03-17 - Quoted",
        "<!--\n### 2025-03-17 - Commented out\n-->",
        "### Launch (due 2025-03-17)",
        "- Ship it (by 2025-03-17)",
        "- [ ] Ship it (2025-03-17)",
        "## Deadlines\n\n- 2025-03-17: Ship it",
        "| Task | Due |\n|---|---|\n| Ship it | 2025-03-17 |",
        "[YYYY-MM-DD HH:MM:SS] - Summary",
        "- **Status**: done (2025-03-17)",
    ],
)
def test_a_date_that_dates_no_entry(text):
    assert entries(TITLE + text + "\n") == []


def test_a_files_title_is_no_entry_but_a_series_of_top_headings_is():
    assert entries("# Progress (2025-03-17)\n\ntext\n") == []
    assert entries("# 2025-03-17 One\n\n# 2025-03-18 Two\n") == [("2025-03-17", "One"), ("2025-03-18", "Two")]


def test_a_record_at_the_top_is_not_front_matter_and_front_matter_is_no_record():
    assert entries('---\nDate: 2025-03-17\nTaskRef: "One"\n---\n') == [("2025-03-17", "One")]
    assert entries("---\nDate: 2025-03-17\ntitle: One\n---\n") == []


def test_a_bare_line_is_taken_out_of_the_bullet_above_and_keeps_its_rationale():
    first = "[2025-03-17 14:02:11] - One\n\n## Decision\n\nDo it.\n\n## Rationale\n\n- Why not.\n"
    second = "[2025-03-18 09:00:00] - Two\n"
    assert texts(f"{TITLE}* undated\n{first}{second}\n## Architecture\n\nStays.\n") == [first, second]


def test_an_entry_ends_before_the_rule_and_the_footer_below_it():
    entry = "## One (2025-03-17)\n\nBody.\n\n### Detail\n\nMore.\n"
    assert texts(f"{TITLE}{entry}\n---\n\n*Last updated: 2025-03-18*\n") == [entry]


def test_headings_nest_but_under_a_date_and_title_what_is_no_later_is_body():
    inner = "### Inner (2025-03-18)\n\n- 2025-03-18: bullet\n"
    assert [date for date, _ in entries(f"{TITLE}## March 2025\n\n{inner}")] == ["2025-03", "2025-03-18"]
    assert entries(f"{TITLE}## 2025/03/18 - Outer\n\n{inner}") == [("2025-03-18", "Outer")]


def test_a_dated_section_holds_entries_of_its_own():
    found = entries(f"{TITLE}## Recent Changes (2025-03-18)\n\n- 2025-03-17: One\n")
    assert found == [("2025-03-18", "Recent Changes"), ("2025-03-17", "One")]


def test_an_ambiguous_date_is_settled_by_the_file_or_the_config_or_left_open():
    text = TITLE + "### One (03/04/2025)\n"
    assert entries(text) == [(None, "One")]
    assert [flaw[:2] for flaw in read_outline(text).flaws] == [("ambiguous-date", 2)]
    assert entries(text + "### Two (25/04/2025)\n")[0] == ("2025-04-03", "One")
    assert read_outline(text, Conventions("month-first")).entries[0].date == "2025-03-04"


def test_an_id_ignores_line_ends_neighbours_and_ticks():
    entry = "### 2025-03-17 - One\n\n- [ ] task\n"
    variants = [entry, entry.replace("\n", "\r\n"), entry + "\n---\n\n## Next\n", entry.replace("[ ]", "[x]")]
    assert len({read_outline(TITLE + text).entries[0].id for text in variants}) == 1


def test_a_notes_id_comes_from_its_category_words_and_spec_alone():
    def id(line):
        return read_outline(f"- 2025/03/17 - {line}").entries[0].id

    assert (
        id("Decision: Use C++.") == read_outline("- 2024-01-01: decision:  use `c++` (by: b)").entries[0].id
    )
    others = [
        "Decision: Use C#",
        "Risk: Use C++",
        "Decision: Use C++ (spec: A)",
        "Decision: Use C++ (spec: B)",
    ]
    others += ["Gotcha: Run branch -d", "Gotcha: Run branch -D", "Gotcha: Set `path`", "Gotcha: Set `PATH`"]
    assert len({id("Decision: Use C++"), *map(id, others)}) == 9


def test_line_numbers_survive_characters_that_only_python_calls_line_breaks():
    assert read_outline("a\u2028b\x0cc\n\n### 2025-03-17 - One\n").entries[0].start == 2


@pytest.mark.parametrize(
    ("kind", "titles"),
    {
        "recent": "2. Recent changes|Recent Work|Recently Completed|"
        "最近の変更|最近变更|최근 변경사항|Cambios Recientes",
        "focus": "Current Work Focus|🎯 Current Focus|Current Task|"
        "現在の作業フォーカス|Текущий фокус|Aktueller Fokus",
        "next": "Immediate Next Steps|**Next Actions**|次のステップ|下一步计划|다음 단계|Próximos Pasos",
        "decided": "Active Decisions and Considerations|決定済み事項|关键决策",
        "open": "Open Questions/Issues|未解決の課題|待定（Open Questions）",
        "works": "What Works ✅|Completed Tasks|Done|実装の進捗|已完成工作",
        "issues": "Known Issues / Risks|既知の問題|已知问题|알려진 이슈",
        "": "Architecture|Done: the login page|Why our next steps changed so much|Phase 8 修复（已完成）",
    }.items(),
)
def test_sections_are_matched_by_meaning(kind, titles):
    assert {section_kind(title) for title in titles.split("|")} == {kind}
