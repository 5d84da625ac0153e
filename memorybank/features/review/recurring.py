"""`recurring`: feedback that was given several times, and could be one principle."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.features.review.doubts import Code, Doubt, quoted
from memorybank.features.review.reading import Reviewed
from memorybank.markdown.inline import BULLET
from memorybank.memory.memory import Memory
from memorybank.words.likeness import SAME_SUBJECT, likeness
from memorybank.words.terms import terms

_SEVERAL = 3
_COMMON = 200
"""A term in more pieces of feedback than this picks out none of them."""


class _Feedback(NamedTuple):
    line: Reviewed | None
    """None for a copy that was archived as a duplicate, which still shows that it was said."""
    words: str
    subject: set[str]


def _feedback(memory: Memory, lines: Sequence[Reviewed]) -> Iterator[_Feedback]:
    titles = {record.entry.id: record.entry.title for record in memory.records if record.entry.category}
    feedback_file = memory.bank.roles.get("userFeedback")
    for line in lines:
        is_free_text = not line.category and (line.section == "preferences" or line.file == feedback_file)
        if line.can_be_mended and line.opens_block and (line.category == "UserPref" or is_free_text):
            words = titles.get(line.id) or BULLET.sub("", line.text, count=1)
            yield _Feedback(line, words, set(terms(words)))
    for retired in memory.archives.retired:
        if retired.retirement.how == How.DUPLICATE and retired.entry.category == "UserPref":
            yield _Feedback(None, retired.entry.title, set(terms(retired.entry.title)))


def _are_alike(one: set[str], other: set[str]) -> bool:
    return len(one & other) > 1 and likeness(one, other) >= SAME_SUBJECT


def _groups(feedback: Sequence[_Feedback]) -> Iterator[list[_Feedback]]:
    """Each piece with those that are like it. None is in two groups."""
    having = defaultdict(list)
    for at, each in enumerate(feedback):
        for term in each.subject:
            having[term].append(at)
    taken: set[int] = set()
    for at, each in enumerate(feedback):
        if at not in taken:
            near = {other for term in each.subject if len(having[term]) <= _COMMON for other in having[term]}
            alike = [
                other for other in sorted(near - taken) if _are_alike(each.subject, feedback[other].subject)
            ]
            if len(alike) >= _SEVERAL:
                taken.update(alike)
                yield [feedback[other] for other in alike]


def recurring_doubts(memory: Memory, lines: Sequence[Reviewed]) -> Iterator[Doubt]:
    principles = [
        set(line.assertion.subject.split())
        for line in lines
        if line.section == "principles" and line.can_be_mended
    ]
    for group in _groups(list(_feedback(memory, lines))):
        standing = [(each.line, each.words) for each in group if each.line]
        if standing and not any(_are_alike(each.subject, known) for each in group for known in principles):
            line, words = standing[-1]
            other = next((each.words for each in group if each.words != words), words)
            notes = dict.fromkeys(each.id for each, _ in standing if each.category)
            fix = f"mb update --principle {shlex.quote(words)}" + "".join(f" --closes {id}" for id in notes)
            why = f"This was said {len(group)} times, once as {quoted(other)}."
            yield Doubt(line.id, Code.RECURRING, line.file, line.number, line.text, why, fix)
