import re

import pytest

from tests.support import chores


@pytest.mark.parametrize("date", ["", "2024-01-05 - "])
def test_a_part_of_a_record_never_comes_without_the_choice(project, date):
    records = "".join(
        f"## {date}Store {n}\n\n- **Choice**: Box alpha{n}\n- **Alternatives**:\n"
        f"  - Crate beta{n} must never be used, because it silently drops {n + 2} coins\n\n"
        for n in range(40)
    )
    project.put("decisionLog.md", f"# Decisions\n\n{records}")
    briefing = project.mb("context", "--budget", 600).out
    project.mb("compress", "--fit", "--budget", 600)
    for text in (briefing, project.get("decisionLog.md")):
        rejected, chosen = (set(re.findall(rf"{word}(\d+)", text)) for word in ("beta", "alpha"))
        assert rejected and rejected <= chosen


def test_the_latest_section_that_calls_itself_current_is_not_history(project):
    old, new = (
        f"## Current Layout ({month} 2019)\n\nAs it was in {month}.\n\n" for month in ("March", "May")
    )
    project.put("techContext.md", f"# Tech\n\n{old}{new}## Changes\n\n{chores(30)}")
    project.mb("compress", "--budget", 500)
    assert new in project.get("techContext.md") and old not in project.get("techContext.md")


def test_a_part_of_a_section_never_comes_without_its_status(project):
    faults = "".join(
        f"## Fault {n}\n\n- **Problem**: Never trust beta{n}, because it silently drops coins\n"
        f"- **Files**: {'one.py, ' * 160}\n- **Status**: Mended in alpha{n}\n\n"
        for n in range(20)
    )
    project.put("systemPatterns.md", f"# Faults\n\n{faults}")
    told, mended = (set(re.findall(rf"{word}(\d+)", project.mb("context").out)) for word in ("beta", "alpha"))
    assert told and told <= mended


def test_the_next_steps_of_a_past_task_go_first(project):
    project.put("progress.md", "# Progress\n\n" + "".join(f"- Screen {n} looks nice.\n" for n in range(400)))
    steps = "- Never deploy beta, because it must be signed first\n" + "- Paint it.\n" * 30
    project.put("launch.md", f"# Launch\n\n## Next Steps\n\n{steps}")
    project.mb("compress", "--fit", "--budget", 1000)
    assert not (project.bank / "launch.md").exists()
