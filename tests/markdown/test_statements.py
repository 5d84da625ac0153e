import pytest

from memorybank.features.compress.summariser import brief
from memorybank.markdown.passages import statements
from memorybank.markdown.tree import Tree
from memorybank.words.sentences import sentences
from memorybank.words.worth import worth


def said(text):
    tree = Tree(text)
    return [(*statement.leads, statement.text) for statement in statements(tree, tree.blocks)]


def test_sentences_are_not_cut_in_code_or_brackets():
    text = "Run `a. B` first (it is slow. Very). Then stop, e.g. Today. 完了。次へ。"
    assert list(sentences(text)) == [
        "Run `a. B` first (it is slow. Very).",
        "Then stop, e.g. Today. 完了。",
        "次へ。",
    ]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_statements_know_what_they_stand_under(end):
    text = (
        "### Fixed\n\n**Rationale**:\n- [x] ✅ **Cache**: it went\n  stale.\n"
        "  - Twice a day.\n- Plain **bold**.\n\n"
        "Root cause: see [`a.py`](a.py:3) and [why](b.md).\n"
    )
    assert said(text.replace("\n", end)) == [
        ("Fixed", "Rationale", "Cache", "it went stale."),
        ("Fixed", "Rationale", "Cache", "Twice a day."),
        ("Fixed", "Rationale", "Plain bold."),
        ("Fixed", "Root cause", "see `a.py` and [why](b.md)."),
    ]


def test_code_html_tasks_and_table_headers_are_not_statements():
    text = (
        "One.\n\n```\n# Must never show.\n```\n\n    Nor this.\n\n<!--\nNor this.\n-->\n\n- [ ] Nor this.\n\n"
        "| Name | Limit |\n|---|---|\n| Upload | 2 MB |\n\n```\nLeft open.\n"
    )
    assert said(text) == [("One.",), ("Upload | 2 MB",)]


def test_long_sentences_are_cut_into_clauses_but_keep_their_exceptions():
    first = "The importer reads every sheet of the workbook in one pass;"
    second = "the exporter writes each row as soon as it has been checked;"
    third = "but neither of them copes with merged cells in the first row."
    assert said(f"{first} {second} {third}") == [(first,), (f"{second} {third}",)]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("[2025-03-17 14:02:11] - Add login", "Add login"),
        ("12. Add login (PR #4) - 2025-03-17", "Add login"),
        ("Completed - Add login", "Add login"),
        ("[YYYY-MM-DD HH:MM:SS] - Add login", "Add login"),
        ("Previous Session (2025-03-17)", ""),
        ("[1.2.0] — 2025-03-17", "[1.2.0]"),
        ("Rename `f(x)`", "Rename `f(x)`"),
        ("Rename `" + "word " * 20 + "`", "Rename" + " word" * 12 + "…"),
    ],
)
def test_a_title_is_cut_to_its_subject(title, expected):
    assert brief(title) == expected


@pytest.mark.parametrize(
    ("valuable", "routine"),
    [
        ("The job hangs unless the pipe is drained.", "Added tests and updated the docs."),
        ("再起動で消えるため、メモリには保存できない。", "テストを追加し、ドキュメントを更新した。"),
        ("因为重启会丢失数据，所以不能使用内存队列。", "添加了测试并更新了文档。"),
        ("Нельзя кэшировать ответ, потому что он личный.", "Добавлены тесты."),
        ("Wir nutzen Postgres statt Redis, weil es bleibt.", "Tests hinzugefügt."),
    ],
)
def test_reasons_are_worth_more_than_routine(valuable, routine):
    assert worth(valuable).value > max(1, worth(routine).value + 2)


def test_a_sentence_is_not_cut_at_an_aside():
    sentence = (
        "Any export that the nightly worker cannot finish in time — as when the ledger is locked by "
        "the month's closing run — is dropped without a word to the person who asked for it."
    )
    assert said(sentence) == [(sentence,)]
