from memorybank.markdown.digests import distilled_marker, markers_in
from memorybank.markdown.lines import PIN
from memorybank.markdown.pins import pinned
from memorybank.markdown.tree import Tree


def test_the_outermost_block_below_a_pin_is_pinned():
    tree = Tree(
        f"# Tech\n\n{PIN}\n\n## Contract\n\n{PIN}\nFrozen.\n\n## Other\n\n- One\n{PIN}\n- Two\n"
        f"- Three\n  {PIN}\n  - Four\n\n```\n{PIN}\n```\n\nFree.\n\n{PIN}\n"
    )
    assert [tree.own_text(block) for block in pinned(tree)] == ["## Contract\n", "- Two\n", "  - Four\n"]


def test_the_marker_of_a_distilled_file_is_a_line_of_its_own():
    marker = distilled_marker("9f3a61c2")
    assert markers_in(f"# Tech\r\n{marker}\r\n") == markers_in(marker) == ["9f3a61c2"]
    assert not markers_in(f"It writes `{marker}` there.\n")
