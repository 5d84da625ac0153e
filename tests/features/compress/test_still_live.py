"""What the report of a compress counts as still live."""

import pytest

from tests.support import chores

RULE = "The billing service must only be reached through the gateway"
LOG = "\n## Recent Changes\n\n" + chores(20)


def kept(project, section, here, elsewhere):
    """The counts when only techContext.md is cut, and so far that its item goes."""
    project.put("systemPatterns.md", f"# Patterns\n\n## Network\n\n{elsewhere}\n")
    project.put("techContext.md", f"# Tech\n\n## {section}\n\n{here}\n{LOG}")
    fit = ("compress", "techContext", "--fit", "--budget")
    report = project.json(*fit, project.json(*fit, 1, "--dry-run", code=None)["floor"])
    assert here not in project.get("techContext.md")
    return report["kept"]


@pytest.mark.parametrize(("section", "key"), [("Constraints", "constraints"), ("Decisions", "decisions")])
@pytest.mark.parametrize("elsewhere", [f"- {RULE}", f"* **{RULE.lower()}**"])
def test_one_whose_copy_stays_in_another_file_is_live(project, section, key, elsewhere):
    assert kept(project, section, f"- {RULE}", elsewhere)[key] == {"live": 1, "total": 1}


def test_a_few_words_that_another_file_happens_to_have_are_not(project):
    counts = kept(project, "Decisions", "- Postgres", "- We left Postgres long ago.")
    assert counts["decisions"] == {"live": 0, "total": 1}


@pytest.mark.parametrize(("box", "live"), [(" ", 1), ("x", 0)])
def test_a_task_is_live_where_its_copy_is_open(project, box, live):
    counts = kept(project, "Next Steps", f"- [ ] {RULE}", f"* [{box}] {RULE}")
    assert counts["open_tasks"] == {"live": live, "total": 1}
