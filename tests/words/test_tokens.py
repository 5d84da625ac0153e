import hashlib
import inspect
import re
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from memorybank.words import tokens
from memorybank.words import tokens as ranks
from memorybank.words.tokens import TokenCounter, full_encoding, partial_encoding

AWKWARD = [
    "\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "\t",
    "/",
    "//",
    ".",
    "'s",
    "a",
    "Word",
    "123",
    "認証",
    "\u2028",
    "\x1c",
    "\x85",
    "😀",
]
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.text(max_size=4), max_size=30).map("".join)


def test_the_shipped_table_and_pattern_are_tiktokens_own():
    lines = ranks.TABLE.read_bytes().splitlines(keepends=True)[1:]
    as_published = b"".join(sorted(lines, key=lambda line: int(line.split()[1])))
    assert hashlib.sha256(as_published).hexdigest() in inspect.getsource(openai_public.o200k_base)
    with mock.patch.object(openai_public, "load_tiktoken_bpe"):
        assert openai_public.o200k_base()["pat_str"] == tokens.PATTERN


def test_every_token_and_nothing_else_can_be_looked_up():
    everything = ranks.all_ranks()
    assert sorted(everything.values()) == list(range(199_998))
    assert ranks.ranks_of([*everything, b"no such token", b"\xfb\xe0\x00", b"\xcf\xff\xff"]) == everything


@given(TEXTS)
@settings(max_examples=1000)
def test_counting_by_line_is_exact_and_within_its_bounds(text):
    exact = len(full_encoding().encode_ordinary(text))
    low, high = TokenCounter().bounds(text)
    assert low <= TokenCounter()(text) == exact <= high


@given(st.lists(TEXTS, min_size=10, max_size=10))
@settings(max_examples=10)
def test_the_ranks_that_occur_give_the_same_tokens_as_all_of_them(texts):
    partial = partial_encoding(texts)
    assert [partial.encode_ordinary(text) for text in texts] == [
        full_encoding().encode_ordinary(t) for t in texts
    ]


def test_which_digits_a_text_has_never_changes_its_count():
    everything = ranks.all_ranks()
    with_digits = {token for token in everything if re.search(rb"\d", token)}
    assert with_digits == {b"%0*d" % (width, number) for width in (1, 2, 3) for number in range(10**width)}
    text = "- See notes.md:1234567, v3.14, 12² and ２1 on 2025-03-17\n"
    assert tokens.with_zeros(text) == "- See notes.md:0000000, v0.00, 00² and ２0 on 0000-00-00\n"
    assert TokenCounter()(tokens.with_zeros(text)) == TokenCounter()(text)


def test_special_tokens_are_ordinary_text():
    assert TokenCounter()("<|endoftext|>") == 7


def test_a_run_that_would_make_tiktoken_panic_is_counted():
    assert TokenCounter()(" " * 2_048_000 + "x") in (16_001, 16_002)
