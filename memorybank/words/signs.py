"""What the scorer sees of a text: a set of signs, each of which has a learned weight.

    Never call `sync()` from the UI thread.

shows `word:thread`, `first:never`, `cue:rule`, `mark:code`, `end:.` and `bytes>30`, among others. Cues
come from the word lists, so one weight serves ten languages. Marks and sizes hold in any language.

After a change here, train the weights again: see training/README.md.
"""

import functools
import re
import string

from memorybank.words.cues import cues
from memorybank.words.normal import normal_form
from memorybank.words.patterns import regex
from memorybank.words.terms import stems_of

_CODE = regex(
    r"""
    `[^`]*`                               # `retry()`
    | \b [A-Za-z0-9]++ (?:[./_]\w++)+     # src/jobs.py, max_jobs
    """,
    re.ASCII | re.VERBOSE,
)
_USUAL_CHARACTERS = frozenset(string.ascii_letters + string.digits + string.whitespace)
_CAPITALS = regex("[A-Z][A-Z]+")
_STRESSED = frozenset(("NO", "NOT", "NEVER", "ONLY", "MUST", "AND", "ALL", "BEFORE", "AFTER"))
"""A small word in capitals: its writer expected the reader to assume otherwise."""
_MARKS = {
    "mark:bold": "**",
    "mark:code": "`",
    "mark:link": "](",
    "mark:struck": "~~",
    "mark:open box": "[ ]",
    "mark:ticked box": "[x]",
    "mark:flag": " --",
    "mark:contrast": ", not ",
    "mark:error": "Error",
}
_TELLING = {"reason", "choice", "rule", "negation", "failure", "firm", "risk", "turn", "fact"}
"""The cues of a statement that says more than what was done."""
_STEPS = {
    "bytes": (20, 30, 45, 65, 90, 130, 200, 300, 500),
    "code tenths": (0, 2, 5),
    "numbers": (0, 1, 3),
    "commas": (1, 3),
    "telling cues": (0, 1, 2, 3, 4),
}
_LONGEST_READ = 1000
_LONGEST_LEAD = 80


@functools.lru_cache(maxsize=2**14)
def steps_passed(name: str, amount: int, steps: tuple[int, ...]) -> tuple[str, ...]:
    """An amount as signs: 50 bytes are `bytes>20`, `bytes>30` and `bytes>45`. So its weight can bend."""
    return tuple(f"{name}>{step}" for step in steps if amount > step)


def _signs_in_cues(found: dict[str, int]) -> list[str]:
    signs = [f"cue:{topic}" for topic in found]
    signs += [f"cues:{topic}" for topic, times in found.items() if times > 1]
    return signs


@functools.lru_cache(maxsize=2**14)
def _signs_of_first(stem: str) -> tuple[str, ...]:
    return f"first:{stem}", *(f"first cue:{topic}" for topic in cues(stem, stems=[stem]))


def _edge(character: str) -> str:
    return character if character.isprintable() and not character.isalnum() else "word"


def signs_in_text(text: str) -> set[str]:
    """`text` is a statement, without its bullet."""
    text = normal_form(text[:_LONGEST_READ])
    prose = _CODE.sub(" ", text)
    stems = stems_of(prose)
    words = [f"word:{stem}" for stem in stems if not stem.isdigit()]
    found = cues(prose, stems=stems)

    signs = {*words, *_signs_in_cues(found), f"start:{_edge(text[:1])}", f"end:{_edge(text[-1:])}"}
    for character in set(text) - _USUAL_CHARACTERS:
        if character.isprintable() and not character.isalnum():
            signs.add(f"symbol:{character}")
    signs.update([sign for sign, mark in _MARKS.items() if mark in text])
    if words:
        signs.update(_signs_of_first(stems[0]))
    if not _STRESSED.isdisjoint(_CAPITALS.findall(prose)):
        signs.add("mark:stress")
    amounts = {
        "bytes": len(text.encode(errors="replace")),
        "code tenths": 10 - 10 * len(prose) // len(text) if text else 0,
        "numbers": len(stems) - len(words),
        "commas": text.count(", ") + text.count("、"),
        "telling cues": len(_TELLING.intersection(found)),
    }
    for name, amount in amounts.items():
        signs.update(steps_passed(name, amount, _STEPS[name]))
    return signs


def signs_in_code(text: str) -> set[str]:
    """Of a code block, whose words mean other things than in prose."""
    signs = {f"code:{stem}" for stem in stems_of(text[:_LONGEST_LEAD]) if not stem.isdigit()}
    return signs.union(steps_passed("bytes", min(len(text), _LONGEST_READ), _STEPS["bytes"]))


@functools.lru_cache(maxsize=2**12)
def signs_in_lead(lead: str, relation: str) -> frozenset[str]:
    """Of a heading or a label. `relation` is what it is to the statement: `label`, `parent` or `above`."""
    lead = lead[:_LONGEST_LEAD]
    stems = stems_of(lead)
    signs = {f"{relation}:{stem}" for stem in stems if not stem.isdigit()}
    signs.update(f"{relation} topic:{topic}" for topic in cues(lead, "label", stems))
    signs.update(f"{relation} cue:{topic}" for topic in cues(lead, "cue", stems))
    if "✅" in lead:
        signs.add(f"{relation} cue:done")
    return frozenset(signs)
