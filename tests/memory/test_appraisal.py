import csv

import pytest

from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import Appraised, keep_chances
from memorybank.words.worth import ALWAYS, WEIGHTS, Head, weights_of


def chances(text, path="notes.md", role=None):
    tree = Tree(text)
    by_block = keep_chances([Appraised(path, role, tree)])
    assert list(by_block) == tree.blocks and all(0 < chance < 1 for chance in by_block.values())
    return list(by_block.values())


def test_every_kind_of_block_has_a_chance():
    assert (
        len(chances("---\na: b\n---\n# T\n\n- x\n\n| a |\n|---|\n| 1 |\n\n```\nmake\n```\n\n<!-- c -->\n"))
        == 7
    )
    assert chances("") == []


def test_a_rule_outranks_routine_of_its_length():
    routine, rule = chances(
        "- Added some tests, updated the readme and bumped the version.\n"
        "- Never retry a charge, because the bank silently takes it twice.\n"
    )
    assert rule > 3 * routine


def test_a_note_keeps_its_categorys_priority():
    done, gotcha, decision = chances(
        "".join(f"- 2025/01/01 - {category}: Tabs\n" for category in ("Done", "Gotcha", "Decision"))
    )
    assert decision > gotcha > 5 * done


def test_an_unknown_language_is_judged_by_shape_and_place():
    sentence = "- ყველა ფასი ცენტებში ინახება, რადგან წილადები მრგვალდება\n"
    scrap, whole = chances(f"- ფასი\n{sentence}")
    assert whole > 2 * scrap
    assert chances(sentence, "activeContext.md", "activeContext") > chances(sentence, "old/notes.md")


@pytest.mark.parametrize("head", Head)
def test_the_weights_are_small_and_have_every_head(head):
    assert WEIGHTS.stat().st_size <= 300_000
    with WEIGHTS.open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    at = header.index(head)
    column = {row[0]: int(row[at]) for row in rows if row[at]}
    assert ALWAYS in column and len(column) > 100
    assert {sign: weights_of(head)[sign] for sign in column} == column
    assert weights_of(head)["word:no such word"] == 0
