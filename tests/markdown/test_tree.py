import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorybank.markdown.lines import is_filler
from memorybank.markdown.tree import Tree
from tests.test_promises import TEXTS

PAGE = """\
# Tech

## Limits

Uploads:

- At most 2 MB
  - 10 MB for admins
    and their bots

| Plan | Quota |
|------|-------|
| Free | 1 GB  |

Plain text.

### 2025-03-17 - Queue

**Why**

It must last.

#### Steps

```sh
# no heading
```

## Notes
[2025-03-18 10:00:00] - Bare
- Its detail
"""


def shape(text):
    tree = Tree(text)
    return [f"{'  ' * len(list(b.ancestors()))}{b.kind} {b.start}-{b.own_end}-{b.end}" for b in tree.blocks]


def ids(text):
    tree = Tree(text)
    return [tree.ids[block] for block in tree.blocks]


def test_each_block_has_its_kind_span_and_parent():
    assert shape(PAGE) == [
        "section 0-1-31",
        "  section 2-3-27",
        "    paragraph 4-5-13",
        "      item 6-7-9",
        "        item 7-9-9",
        "      table 10-12-13",
        "        row 12-13-13",
        "    paragraph 14-15-15",
        "    section 16-17-27",
        "      paragraph 18-19-21",
        "        paragraph 20-21-21",
        "      section 22-23-27",
        "        code 24-27-27",
        "  section 28-29-31",
        "    paragraph 29-30-31",
        "      item 30-31-31",
    ]
    assert [block.entry.date for block in Tree(PAGE).blocks if block.entry] == ["2025-03-17", "2025-03-18"]


def test_a_file_that_was_pasted_into_a_fence_is_read_through_it():
    assert shape("```markdown\n# Tech\n\n- One\n```\n") == ["section 1-2-4", "  item 3-4-4"]


def test_an_id_comes_from_all_that_is_above_and_in_a_block():
    text = "## A\n\n- Same\n- Same\n\n## B\n\n- Same\n"
    assert len(set(ids(text))) == 5
    assert ids(text.replace("## A\n", "## A\n\nNew text.\n"))[-2:] == ids(text)[-2:]
    assert ids(text.replace("## B", "## C"))[-1] != ids(text)[-1]
    assert set(ids(text.replace("- Same\n", "", 1))[:2]).isdisjoint(ids(text))


@pytest.mark.parametrize(
    "form", ["* [x] Use _two_\n  locks\n", "1. [ ] Use two locks\r\n", "- \\[ \\] Use `two`  locks"]
)
def test_an_id_outlasts_a_change_of_form(form):
    assert ids(f"A\n=\n\n{form}") == ids("# A\n\n- [ ] Use **two** locks\n")


@given(TEXTS | st.text(" \n-#*|>`a:1.", max_size=60))
def test_the_blocks_of_any_text_nest_and_hold_each_line_once(text):
    tree = Tree(text)
    owned = [line for block in tree.blocks for line in range(block.start, block.own_end)]
    assert owned == sorted(set(owned))
    assert all(is_filler(line.lstrip("> ")) for at, line in enumerate(tree.lines) if at not in owned)
    assert all(b.parent.start < b.start and b.end <= b.parent.end for b in tree.blocks if b.parent)
    assert [block.entry for block in tree.blocks if block.entry] == tree.outline.entries
