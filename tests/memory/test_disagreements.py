import pytest

from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import Appraised
from memorybank.memory.disagreements import Reason, disagreements


def found(reference, log):
    files = [Appraised("tech.md", "techContext", Tree(reference)), Appraised("log.md", None, Tree(log))]
    return [
        (each.earlier.passage.text.strip(), each.later.passage.text.strip(), each.reason)
        for each in disagreements(files)
    ]


@pytest.mark.parametrize(
    ("earlier", "later", "reason"),
    [
        ("- [ ] Move avatar uploads to Backblaze", "Moved avatar uploads to Backblaze.", Reason.DONE),
        ("The billing suite has 140 tests.", "All 409 tests of the billing suite pass.", Reason.NUMBER),
        ("The worker image runs Python 3.9.", "The worker image runs Python 3.12.", Reason.NUMBER),
        ("Invoices go to the NFS share.", "Invoices no longer go to the NFS share.", Reason.CHANGED),
        ("We chose Redis for print jobs.", "We chose Postgres for print jobs.", Reason.CHOICE),
        ("- [ ] 添加发票导出功能", "发票导出功能已完成。", Reason.DONE),
    ],
)
def test_a_later_statement_that_differs_is_found(earlier, later, reason):
    assert found(f"{earlier}\n", f"## 2025-03-01\n\n{later}\n") == [(earlier, later, reason)]


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("- [ ] Move avatar uploads to Backblaze", "Moved the logo to the header."),
        ("- [ ] Move avatar uploads to Backblaze", "- [ ] Move avatar uploads to Backblaze"),
        ("The billing suite has 140 tests.", "All 140 tests of the billing suite pass."),
        ("Invoices go to the NFS share.", "Checked that invoices go to the NFS share."),
        ("Phase 2 covers the billing export.", "Phase 3 covers the billing export."),
        ("We chose Redis for print jobs.", "We chose Svelte for the dashboard."),
    ],
)
def test_another_subject_or_an_agreement_is_not(earlier, later):
    assert found(f"{earlier}\n", f"## 2025-03-01\n\n{later}\n") == []


def test_the_dates_say_which_is_later_and_not_the_order():
    old, new = (
        "- 2025-01-01 - Constraint: Each upload takes 20 files",
        "- 2025-02-01 - Constraint: Each upload takes 5 files",
    )
    assert found("", f"{new}\n{old}\n") == found("", f"{old}\n{new}\n") == [(old, new, Reason.NUMBER)]


def test_what_happened_on_a_day_stays_true():
    assert (
        found("", "## 2025-01-01\n\nRan 10 billing tests.\n\n## 2025-02-01\n\nRan 12 billing tests.\n") == []
    )
