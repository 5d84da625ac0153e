"""What `--fit` promises, held against generated banks."""

from collections import Counter

from hypothesis import given, settings
from hypothesis import strategies as st

from memorybank.markdown.blocks import Kind
from memorybank.markdown.lines import split_lines
from memorybank.markdown.tree import Tree
from tests.features.compress.test_fit import size, texts
from tests.test_promises import FILE, LOGS, PADDING, TEXTS, scratch

REFERENCE_FORMS = [
    "# Top {n}\n\n",
    "## Topic {n}\n\n",
    "### Detail {n}\n",
    "Paragraph {n}. {padding}\n\n",
    "- Point {n} of no weight\n",
    "- Never drop table {n}\n  - since {padding}\n",
    "Needs {n}:\n\n1. First {n}\n2. Second {n}\n\n",
    "```\ncode {n}\n```\n\n",
    "\n| Name {n} | Port |\n|---|---|\n| a{n} | 1 |\n\n",
]
REFERENCES = st.lists(st.sampled_from(REFERENCE_FORMS), min_size=10, max_size=40).map(
    lambda forms: "".join(form.format(n=n, padding=PADDING) for n, form in enumerate(forms))
)
SHARES = st.lists(st.floats(0.05, 0.95), min_size=1, max_size=3)
FEWER = settings(max_examples=settings().max_examples // 4)


def bank_of(active, tech, side):
    project = scratch(active)
    project.put("techContext.md", tech)
    project.put("notes/side.md", side)
    return project


def fit(project, share):
    """Fit to that share, or else to the floor. Gives the budget."""
    budget = max(1, int(size(project) * share))
    budget = project.json("compress", "--fit", "--budget", budget, "--dry-run", code=None)["floor"] or budget
    project.mb("compress", "--fit", "--budget", budget)
    return budget


@FEWER
@given(TEXTS | LOGS, REFERENCES | TEXTS, REFERENCES | TEXTS, SHARES)
def test_it_fits_a_repeat_changes_nothing_and_restore_undoes_any_series(active, tech, side, shares):
    project = bank_of(active, tech, side)
    before = texts(project)
    for share in shares:
        budget = fit(project, share)
        assert size(project) <= budget
        once = project.snapshot()
        project.mb("compress", "--fit", "--budget", budget)
        assert project.snapshot() == once
    project.mb("restore")
    assert texts(project) == before


@FEWER
@given(LOGS, REFERENCES, REFERENCES, SHARES)
def test_edits_between_runs_lose_no_line(active, tech, side, shares):
    project = bank_of(active, tech, side)
    added = ""
    for number, share in enumerate(shares):
        fit(project, share)
        project.mb("update", f"New {number}", "-m", PADDING, "--to", FILE)
        added += f"\nTyped later {number}.\n"
        project.put("techContext.md", f"{project.get('techContext.md')}\nTyped later {number}.\n")
    project.mb("restore")

    def lines(text):
        return [line.strip() for line in split_lines(text) if line.strip()]

    restored = lines(project.get("techContext.md"))
    assert [line for line in restored if not line.startswith("Typed")] == lines(tech)
    assert sorted(line for line in restored if line.startswith("Typed")) == lines(added)
    assert project.get("notes/side.md") == side
    assert not Counter(lines(active)) - Counter(lines(project.get(FILE)))
    assert all(f" - New {number}\n" in project.get(FILE).replace("\r", "") for number in range(len(shares)))


def statements(text):
    """Each block outside digests, as its words and the headings above it."""
    tree = Tree(text)
    for block in tree.blocks:
        if all(each.kind is not Kind.DIGEST for each in (block, *block.ancestors())):
            headings = [
                tree.own_text(outer).strip() for outer in block.ancestors() if outer.kind is Kind.SECTION
            ]
            yield tree.own_text(block).strip(), headings


@FEWER
@given(REFERENCES, st.floats(0.3, 0.95))
def test_what_stays_is_word_for_word_in_order_and_under_its_own_headings(tech, share):
    project = scratch("")
    project.put("techContext.md", tech)
    fit(project, share)
    before = statements(tech)
    assert all(statement in before for statement in statements(project.get("techContext.md")))
