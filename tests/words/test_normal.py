import pytest

from memorybank.words.terms import heading_words, normal_form, normal_words, without_markup


def test_there_is_one_form_however_a_letter_was_typed():
    assert normal_form("cafe\u0301 ＡＰＩ ﬁx") == "café API fix"


def test_normal_words_lose_case_and_emphasis_but_keep_symbols():
    assert normal_words("Use  **C++**,\nnot `C#`.") == "use c++, not c#"


def test_a_heading_is_its_words_alone():
    assert heading_words("## 2. What’s Left 🚧") == "whats left"


@pytest.mark.parametrize(
    "text",
    [
        "- [ ] Use **two** locks",
        "* [x] Use __two__\n  locks",
        "> 1. Use `two` locks",
        r"- \[ \] Use two locks",
        "## Use two locks",
    ],
)
def test_what_a_formatter_changes_is_left_out(text):
    assert without_markup(text) == "Usetwolocks"
