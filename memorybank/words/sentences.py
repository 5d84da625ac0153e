"""Cut prose into sentences, and long sentences into clauses that can stand alone."""

import re
from collections.abc import Iterator

from memorybank.words.patterns import regex
from memorybank.words.terms import opens_with

_SENTENCE_END = regex(
    r"""
    (?<=[.!?]) (?<!e\.g\.) (?<!i\.e\.) (?<!vs\.) \s+ (?=[A-ZÀ-ÖØ-ÞА-ЯЁ*`"])  # ...done. Then...
    | (?<=[。！？]) \s* (?=[^\s）」*])                                    # ...完了。次へ...
    """,
    re.VERBOSE,
)
_SEMICOLON = regex(r"(?<=;) |(?<=；)")
_DASH = regex(r" (?=(?:—|--) )")
_LONG_SENTENCE = 140
"""In bytes."""
_SHORTEST_CLAUSE, _SHORTEST_CLAUSE_NOT_ASCII = 45, 30
_LONGEST_UNBALANCED = 2000
"""After so many characters, a bracket or a backtick is taken never to close."""


def _is_balanced(text: str) -> bool:
    """Whether the text ends outside any code span, bold text or brackets."""
    open_brackets = text.count("(") + text.count("（") - text.count(")") - text.count("）")
    return open_brackets <= 0 and text.count("`") % 2 == 0 and text.count("**") % 2 == 0


def _cut(text: str, ends: re.Pattern[str], shortest: int = 0) -> Iterator[str]:
    """The text cut at each of the ends that leaves `shortest` characters on either side."""
    start = 0
    for end in ends.finditer(text):
        part = text[start : end.start()]
        long_enough = min(len(part), len(text) - end.end()) >= shortest
        if long_enough and (len(part) > _LONGEST_UNBALANCED or _is_balanced(part)):
            yield part
            start = end.end()
    if text[start:]:
        yield text[start:]


def sentences(text: str) -> Iterator[str]:
    """Sentences, never cut inside a code span, bold text or brackets."""
    return _cut(text, _SENTENCE_END)


def _clauses(sentence: str) -> Iterator[str]:
    if len(sentence.encode()) <= _LONG_SENTENCE:
        yield sentence
        return
    shortest = _SHORTEST_CLAUSE if sentence.isascii() else _SHORTEST_CLAUSE_NOT_ASCII
    for clause in _cut(sentence, _SEMICOLON, shortest):
        # Two dashes enclose an aside, and what stands before it is not whole without what follows.
        has_one_dash = len(list(_cut(clause, _DASH))) == 2
        yield from _cut(clause, _DASH, shortest) if has_one_dash else [clause]


def clauses(text: str) -> list[str]:
    """Sentences, with the long ones in clauses. A "but" stays with what it qualifies."""
    parts: list[str] = []
    for sentence in sentences(text):
        for part in _clauses(sentence):
            may_grow = bool(parts) and len(parts[-1]) < _LONGEST_UNBALANCED
            if may_grow and opens_with(part.lstrip("—- "), "qualifying"):
                parts[-1] += f" {part}"
            else:
                parts.append(part)
    return parts
