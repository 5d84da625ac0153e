"""Notes: their categories, their ids, and the suffixes that attribute and close."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from memorybank.errors import MbError
from memorybank.markdown.lines import short_hash
from memorybank.words.languages import phrases
from memorybank.words.patterns import regex
from memorybank.words.secrets import redact
from memorybank.words.terms import exact_words, normal_words


class Category(NamedTuple):
    name: str
    flag: str
    role: str
    section: str
    priority: int
    standing: bool = False


CATEGORIES = {
    category.name: category
    for category in (
        Category("Decision", "decision", "activeContext", "decided", 1, standing=True),
        Category("Constraint", "constraint", "techContext", "constraints", 1, standing=True),
        Category("Principle", "principle", "principleHierarchy", "principles", 1, standing=True),
        Category("Open", "open", "activeContext", "open", 1, standing=True),
        Category("Next", "next", "activeContext", "next", 2),
        Category("Gotcha", "gotcha", "metaLearning", "gotchas", 2),
        Category("Risk", "risk", "progress", "issues", 2, standing=True),
        Category("Lesson", "lesson", "metaLearning", "lessons", 2),
        Category("Pattern", "pattern", "systemPatterns", "patterns", 3),
        Category("UserPref", "pref", "userFeedback", "preferences", 3),
        Category("Done", "done", "progress", "works", 4),
    )
}
CLOSED = "Closed"
"""The title and category of a line that does nothing but close something."""

PARTIAL = "(plan not finished)"
"""In the title of a result that leaves its plan open."""
FORGOTTEN = "since forgotten"
"""What a closure quotes once the thing that it closed is deleted. It then closes nothing."""
_BY_WORD = {word.lower(): c for c in CATEGORIES.values() for word in (c.name, c.flag)}
_ATTRIBUTION = regex(r"\((?:spec: ([^();]+)(?:; by: ([^();]+))?|by: ([^();]+))\)$")
CLOSURE = regex(r" ?\(closes ([0-9a-f]{8})(?:: ([^()\r\n]*))?\)")
"""` (closes 1a2b3c4d: Sign with RSA)`."""
_FIRST_WORDS, _FIRST_CHARACTERS = 8, 60


class Note(NamedTuple):
    category: str
    text: str


class Closure(NamedTuple):
    id: str
    words: str


class Suffixes(NamedTuple):
    closes: tuple[Closure, ...] = ()
    spec: str | None = None
    by: str | None = None

    def render(self) -> str:
        closes = "".join(f" (closes {id}{words and ': '}{words})" for id, words in self.closes)
        fields = [f"{name}: {value}" for name, value in (("spec", self.spec), ("by", self.by)) if value]
        return closes + (f" ({'; '.join(fields)})" if fields else "")


def category_named(word: str) -> Category:
    """The category with this name or flag, in any case."""
    if category := _BY_WORD.get(word.lower()) or _BY_WORD.get(word.lower().removesuffix("s")):
        return category
    raise MbError(f"Unknown category '{word}'.", f"Use one of: {', '.join(CATEGORIES)}.")


def read_note(text: str) -> Note | None:
    """`Decision: words` as a note, where the label is a category."""
    label, colon, words = text.partition(":")
    category = _BY_WORD.get(label.strip("*").lower())
    words = words.removeprefix("**").strip()
    return Note(category.name, words) if colon and category and words else None


def note_id(category: str, text: str, spec: str | None = None) -> str:
    """The same for every copy of a note. `git branch -D` is not `-d`, nor is one spec's step another's."""
    capitals = [word for word in exact_words(text).split() if word != word.casefold()]
    if not (capitals or spec):
        return former_note_id(category, text)
    return short_hash(f"{former_note_id(category, text)} {(spec or '').casefold()}\n{' '.join(capitals)}", 8)


def former_note_id(category: str, text: str) -> str:
    """What earlier releases stored in closures and tombstones, whatever the spec and the case of code."""
    return short_hash(f"{category}\n{normal_words(text)}", 8)


def share_a_spec(one: str, other: str) -> bool:
    """Either may name several: `AUTH-1, AUTH-2`."""
    ones, others = (set(re.findall(r"[^,/+\s]+", specs.casefold())) for specs in (one, other))
    return not ones.isdisjoint(others)


def first_words(title: str) -> str:
    """How a closure quotes what it closes."""
    words = redact(title).replace("(", " ").replace(")", " ").split()[:_FIRST_WORDS]
    return " ".join(words)[:_FIRST_CHARACTERS].strip() or "untitled"


def notes_by_category(texts: Mapping[str, str | Sequence[str]]) -> list[Note]:
    """Notes from a mapping of category, or flag, to one text or several."""
    return [
        Note(category_named(word).name, text)
        for word, given in texts.items()
        for text in ([given] if isinstance(given, str) else given)
    ]


def tidy_notes(notes: Iterable[Note]) -> list[Note]:
    """Notes that someone typed, each on one line and each once."""
    tidy = [Note(category, " ".join(text.split())) for category, text in notes]
    for category, text in tidy:
        if not split_suffixes(text)[0]:
            raise MbError(f"--{CATEGORIES[category].flag} has no text.", "Give it some, or leave it out.")
    return list({note_id(*note): note for note in tidy}.values())


def split_suffixes(text: str) -> tuple[str, Suffixes]:
    """The text without its trailing `(closes …)` and `(spec: …; by: …)`, and what those said."""
    closes: list[Closure] = []
    spec = by = None
    text = text.rstrip()
    while text.endswith(")") and (start := text.rfind("(")) >= 0:
        if match := CLOSURE.fullmatch(text, start):
            closes.insert(0, Closure(match[1], match[2] or ""))
        elif not (spec or by) and (match := _ATTRIBUTION.match(text, start)):
            spec, by = match[1], match[2] or match[3]
        else:
            break
        text = text[:start].rstrip()
    return text, Suffixes(tuple(closes), spec, by)


def calls_itself_settled(line: str) -> bool:
    """As `Which cone? **Resolved**: cone 6` does, and `How are conflicts resolved?` does not."""
    settled, links = ("|".join(sorted(phrases(topic))) for topic in ("status.settled", "status.links"))
    verdict = rf"""
        (?: ^ | [?？:：.。(（\[—–→✅] | \s-+>?\s ) [\s*_]*+      # it opens a clause
        (?: {settled.replace(" ", "[ ]")} )
        (?: \s (?:{links}) \s [^?？]{{1,80}}? | [\s\d/-]*? )     # `in v2`, or a date
        (?: \*\* | [:：.。!)）\]—–→✅] | \s-\s | $ ) (?! \W{{0,3}} [?？] )
    """
    return bool(re.search(verdict, re.sub("`[^`]*`", "code", line), re.IGNORECASE | re.VERBOSE))
