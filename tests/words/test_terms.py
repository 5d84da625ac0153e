import pytest

from memorybank.features.search.ranking import Query
from memorybank.words.terms import terms


@pytest.mark.parametrize(
    "words",
    [
        "deploy deploys deployed deploying deployment",
        "cache cached caching caches",
        "validate validation validator validated",
        "policy policies",
        "stop stopped stopping",
        "API APIs api ＡＰＩ",
        "café Cafe",
        "сервер сервера серверами",
    ],
)
def test_forms_of_a_word_share_their_first_term(words):
    assert len({terms(word)[0] for word in words.split()}) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the auth.go of ABC-12", ["auth", "go", "abc", "12"]),
        ("C++, C# and C", ["c++", "c#", "c"]),
        ("retryJob max_jobs", ["retryjob", "retri", "job", "max", "job"]),
        ("JWT認証を", ["jwt", "認", "認証", "証", "証を"]),
        ("トークン", ["トー", "ーク", "クン"]),
        ("인증을", ["인증", "증을"]),
        ("\"' -> *", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("caching", "We cached it in readCache.", ["cached", "Cache"]),
        ("auth", "Authentication works", ["Authentication"]),
        ("認証", "ユーザー認証を直した", ["認証"]),
        ("api", "ﬁx the ＡＰＩ", ["ＡＰＩ"]),
        ("->", "a -> b", ["->"]),
    ],
)
def test_highlights_are_ranges_of_the_text_as_written(query, text, marked):
    assert [text[start:end] for start, end in Query(query).highlights(text)] == marked


def test_a_question_loses_the_words_that_only_make_it_one():
    assert Query("Why does the build still fail sometimes?").terms == ["build", "fail"]
    assert Query("为什么超时？").terms == ["超", "超时", "时"]
    assert Query("still").terms == terms("still")
