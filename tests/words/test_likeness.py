import unicodedata

import pytest

from memorybank.words.likeness import (
    TYPO,
    by_rarity,
    letter_set,
    likeness,
    line_set,
    pair_set,
    share_within,
    word_set,
)


def test_likeness_goes_both_ways_and_a_share_one_way():
    short, long = word_set("Use two locks"), word_set("We use two file locks")
    assert (share_within(short, long), share_within(long, short)) == (1, 0.6)
    assert likeness(short, long) == likeness(long, short) == 0.75


def test_nothing_is_like_nothing():
    assert likeness(set(), set()) == share_within(set(), {"a"}) == 0


def test_pairs_tell_a_repeat_from_the_same_words_in_another_order():
    assert pair_set("Dog bites man") == {"dog bites", "bites man"}
    assert likeness(pair_set("Dog bites man"), pair_set("Man bites dog")) == 0
    assert pair_set("Alone") == {"alone"}


def test_letters_tell_a_slip_from_another_title():
    title = letter_set("Rotate the tokens")
    assert (
        likeness(title, letter_set("Rotate teh tokens"))
        >= TYPO
        > likeness(title, letter_set("Revoke the keys"))
    )


def test_lines_are_compared_without_their_form():
    assert line_set("- Use **two** locks\n\n") == line_set("* Use __two__ locks") == {"Usetwolocks"}


def test_what_a_template_gives_every_text_counts_for_little():
    texts = [word_set(f"Status done owner {name}") for name in ("ann", "bob", "cyd")]
    assert likeness(texts[0], texts[1]) == 0.75
    assert likeness(texts[0], texts[1], by_rarity(texts)) == pytest.approx(0.5)


@pytest.mark.parametrize("as_set", [word_set, pair_set, letter_set, line_set])
def test_decomposed_text_is_the_same_text(as_set):
    text = "Café đã sửa ガイド 인증"
    assert likeness(as_set(text), as_set(unicodedata.normalize("NFD", text))) == 1
