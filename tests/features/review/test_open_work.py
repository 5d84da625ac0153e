"""Which statements `mb review` takes for open work, and which reports for its end."""

import shutil

import pytest

from tests.support import REPOSITORY

SUBJECT = "coupon checkout form"
WORK = "".join(f"- Filler {word} stays as it is\n" for word in ("alpha", "beta", "gamma"))


def done(project, heading, statement, report):
    project.put("activeContext.md", f"# Active\n\n## {heading}\n\n{statement}\n")
    project.put("progress.md", f"# Progress\n\n## Notes\n\n{WORK}\n## Recent Changes\n\n{report}\n")
    return [each["text"] for each in project.json("review")["findings"] if each["code"] == "done"]


@pytest.mark.parametrize(
    ("heading", "statement", "report"),
    [
        ("Current Focus", f"- Implementing the {SUBJECT}", f"- Implemented the {SUBJECT}"),
        ("Next Steps", f"- Complete the {SUBJECT}", f"- Implemented the {SUBJECT}"),
        ("Next Steps", f"- Build a basic {SUBJECT}", f"- Implemented a basic {SUBJECT}"),
        ("Next Steps", f"- Test the {SUBJECT}", f"- Added tests for the {SUBJECT}"),
        ("Current Focus", f"- Designed the {SUBJECT}, code pending", f"- Implemented the {SUBJECT} code"),
    ],
)
def test_open_work_that_is_reported_finished_is_found(project, heading, statement, report):
    assert done(project, heading, statement, report) == [statement]


@pytest.mark.parametrize(
    "report",
    [
        f"- Implemented initial {SUBJECT}",
        f"- Added a first version of the {SUBJECT}",
        f"- Added a basic {SUBJECT}",
        f"- Partially implemented the {SUBJECT}",
        f"- Made a start on the {SUBJECT}",
        f"## Active Decisions\n\n- Implementing cards for the {SUBJECT}",
        f"- Implemented a prototype:\n  - Added the {SUBJECT}",
    ],
)
def test_a_start_finishes_nothing(project, report):
    assert done(project, "Current Focus", f"- Implementing the {SUBJECT}", report) == []


@pytest.mark.parametrize("task", [f"- Verify the {SUBJECT}", f"- Add a further {SUBJECT}"])
def test_a_task_that_asks_for_more_than_was_reported_is_not_done(project, task):
    assert done(project, "Next Steps", task, f"- Implemented the {SUBJECT}") == []


@pytest.mark.parametrize(
    ("heading", "statement"),
    [
        ("Ongoing Tasks", f"- Shipped the {SUBJECT}"),
        ("Known Issues", f"- The {SUBJECT} was fixed"),
        ("Current Focus", f"**Completed**:\n- The {SUBJECT}"),
    ],
)
def test_a_report_that_stands_where_tasks_do_is_no_task(project, heading, statement):
    report = f"- Implemented the {SUBJECT} with rounding, vouchers, receipts, refunds and gift cards"
    assert done(project, heading, statement, report) == []


def test_the_example_bank_has_nothing_that_is_done(project):
    shutil.copytree(REPOSITORY / "examples/tidewatch/memory-bank", project.bank)
    assert [each for each in project.json("review")["findings"] if each["code"] == "done"] == []
