from memorybank.markdown.lines import PIN
from memorybank.markdown.pins import distilled_archive, distilled_marker, pinned
from memorybank.markdown.tree import Tree


def test_the_outermost_block_below_a_pin_is_pinned():
    tree = Tree(
        f"# Tech\n\n{PIN}\n\n## Contract\n\n{PIN}\nFrozen.\n\n## Other\n\n- One\n{PIN}\n- Two\n"
        f"- Three\n  {PIN}\n  - Four\n\n```\n{PIN}\n```\n\nFree.\n\n{PIN}\n"
    )
    assert [tree.own_text(block) for block in pinned(tree)] == ["## Contract\n", "- Two\n", "  - Four\n"]


def test_the_marker_of_a_distilled_file_is_a_line_of_its_own():
    marker = distilled_marker("9f3a61c2")
    assert distilled_archive(f"# Tech\r\n{marker}\r\n") == distilled_archive(marker) == "9f3a61c2"
    assert distilled_archive(f"It writes `{marker}` there.\n") is None
