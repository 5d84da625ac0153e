from hypothesis import given
from hypothesis import strategies as st

from memorybank.markdown.passages import passages_of
from memorybank.markdown.tree import Tree


def cut(text):
    return passages_of(Tree(text))


def shape(text):
    return [passage[:4] for passage in cut(text)]


def test_each_passage_knows_what_it_stands_under():
    text = "# T\r\n\r\n## A\r\nLimits:\r\n- one\r\n  - inner\r\n    goes on\r\n- two\r\n"
    text += "\r\n## B\r\n\r\nProse.\r\n"
    assert shape(text) == [
        (0, "# T\n\n", "heading", -1),
        (2, "## A\n", "heading", 0),
        (3, "Limits:\n", "label", 1),
        (4, "- one\n", "text", 2),
        (5, "  - inner\n    goes on\n", "text", 3),
        (7, "- two\n\n", "text", 2),
        (9, "## B\n\n", "heading", 0),
        (11, "Prose.\n\n", "text", 6),
    ]


def test_a_row_stands_under_its_header_and_code_is_never_split():
    assert shape("| a |\n|---|\n| 1 |\n\n```\n# x\n\n- y\n") == [
        (0, "| a |\n|---|\n", "label", -1),
        (2, "| 1 |\n\n", "text", 0),
        (4, "```\n# x\n\n- y\n```\n\n", "code", -1),
    ]


def test_a_long_paragraph_is_cut_into_sentences_that_join_up_again():
    text = "1. " + " ".join(f"Sentence number {n} has some words in it." for n in range(10)) + "\n\n"
    passages = cut(text)
    assert "".join(passage.text for passage in passages) == text
    assert [passage.parent for passage in passages] == [-1] + [0] * 9


LINES = [
    "# w",
    "### w",
    "- w",
    "  - w",
    "1. w",
    "> w",
    "w:",
    "| w |",
    "|-|",
    "```",
    "    w",
    "",
    "---",
    "<p>w",
]


@given(st.lists(st.sampled_from([*LINES, "W is long. " * 40]), max_size=25))
def test_no_word_is_lost_or_doubled(lines):
    text = "\n".join(lines)
    passages = cut(text)
    assert "".join(passage.text for passage in passages).lower().count("w") == text.lower().count("w")
    assert all(passage.parent < at for at, passage in enumerate(passages))
    assert [passage.line for passage in passages] == sorted(passage.line for passage in passages)
