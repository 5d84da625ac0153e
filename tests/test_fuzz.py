"""Whatever our own small parsers are given, they answer or refuse with a message."""

import contextlib
import datetime
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from memorybank.bank.config import parse_config
from memorybank.errors import MbError
from memorybank.features.connect import settings as jsonc
from memorybank.markdown.dates import find_dates, parse_day
from memorybank.markdown.outlining import read_outline
from memorybank.words.secrets import redact

DATE_PARTS = [
    *(
        "2025",
        "1900",
        "03",
        "17",
        "31",
        "0",
        "99",
        "٣",
        "２",
        "²",
        "29 Feb",
        "March",
        "déc.",
        "th",
        "年",
        "月",
        "日",
    ),
    *(
        "-",
        " - ",
        "–",
        "/",
        ".",
        ", ",
        " ",
        " to ",
        ":",
        "T",
        "pm",
        "[[",
        "]]",
        "\\[",
        "|",
        "(",
        ")",
        "**",
        "`",
    ),
    *(
        "2025-03-17",
        "19 March 2025",
        "\n",
        "\n\n",
        "\n### ",
        "\n- ",
        "\n---\n",
        "\nStatus: Superseded",
        "<!--",
    ),
]
CONFIG_KEYS = [
    *("version", "bank", "date_format", "date_order", "budgets", "budgets.file", "budgets.files", "roles"),
    *("budgets.files.progress", "roles.progress", "sections", "sections.recent", "readers", "readers.a"),
    *("readers.a.files", "readers.a.categories", '""', 'roles.""'),
]
CONFIG_VALUES = [
    *("1", "0", "-1", "1e9", "inf", "true", "9" * 5000, "2025-03-17", '""', '"a"', '"."', '"../a"', '"C:a"'),
    *('"\\u0000"', '"day-first"', "[]", '["a", 1]', "[[]]", "{}", "{a = 1}", "[" * 2000, '"'),
]
JSON_PARTS = [
    *(
        "{",
        "}",
        "[",
        "]",
        ",",
        ":",
        '"a"',
        '"a":',
        '"',
        '"\\x"',
        '"\\ud800"',
        "1",
        "-",
        "1e999",
        "9" * 5000,
        "null",
    ),
    *("NaN", "//", "/*", "*/", "// note\n", " ", "\r", "\ufeff", "[" * 2000, '{"a":[1,],}'),
]


def joined(parts, separator=""):
    return st.lists(parts, max_size=14).map(separator.join)


@settings(max_examples=400)
@given(joined(st.sampled_from(DATE_PARTS)), st.sampled_from(["", "day-first", "month-first"]))
def test_dates(text, order):
    for found in find_dates(text, order):
        assert 0 <= found.start < found.end <= len(text)
        assert found.doubt or datetime.date.fromisoformat(f"{found.date}-01"[:10])
    with contextlib.suppress(MbError):
        assert 1899 <= parse_day(text, order).year <= 2099
    for entry in read_outline(f"# Log\n\n### 2025-01-06 - First\n\n{text}").entries:
        assert entry.start < entry.lead_end <= entry.end
    assert redact(text) == text


@settings(max_examples=400)
@given(st.dictionaries(st.sampled_from(CONFIG_KEYS), st.sampled_from(CONFIG_VALUES), max_size=2))
def test_config(values):
    try:
        assert parse_config("".join(f"{key} = {value}\n" for key, value in values.items())).file_budget > 0
    except MbError as error:
        assert ".mb/config.toml" in error.message and error.hint


@settings(max_examples=400)
@given(joined(st.sampled_from(JSON_PARTS)))
def test_json_with_comments(text):
    try:
        root = jsonc.parse(text)
    except json.JSONDecodeError as error:
        assert error.msg and 0 <= error.pos <= len(text)
    else:
        assert 0 <= root.start < root.end <= len(text)
