"""Judge each passage of a document, in a form that a cache can keep."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.bank.cache import Recall, afresh
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.passages import NO_PARENT, Passage, PassageKind, passages_of
from memorybank.markdown.prompts import is_prompt
from memorybank.memory.appraisal import Appraised, Survey
from memorybank.memory.assertions import NOTHING, Assertion, assertion_of, date_of
from memorybank.memory.old_history import RECENT_HISTORY, old_lines
from memorybank.words.worth import Head, chance, log_odds

_KEEPING = 0.3
"""What a statement that must be kept is worth to a briefing, where one that an agent needs first is 1."""
_LIKELY = 0.35
"""From this chance on, a passage is taken to be a how-to. Few of the labels are, so it is under a half."""
_UNREAD = 0.001
"""The value of the newest entry that is too old to be scored."""


class Verdict(NamedTuple):
    """What the scorer makes of a passage."""

    value: float = 0
    """What it is worth to an agent before any task, if it is still true."""
    outdated: float = 0
    """The log odds that it is not, before any later statement is heard."""
    is_howto: bool = False
    """Whether it probably says how to build, test or run the project."""


class Judged(NamedTuple):
    """A passage without its tree."""

    line: int
    order: int
    text: str
    kind: str
    parent: int
    continues: bool
    """Whether it is a later sentence of its parent's paragraph or list item."""
    key: str
    """The same for duplicates."""
    is_blank: bool
    """Whether it tells a reader nothing: a comment, front matter, or a template's prompt."""
    verdict: Verdict
    assertion: Assertion


_Opinion = tuple[bool, Verdict, Assertion]
"""The last three fields of `Judged`, which take the time."""


def judged_from_json(row: Sequence[Any]) -> Judged:
    *plain, verdict, assertion = row
    return Judged._make([*plain, Verdict._make(verdict), Assertion._make(assertion)])


def _is_blank(passage: Passage) -> bool:
    if passage.kind is PassageKind.TEXT:
        return all(map(is_prompt, passage.text.strip().split("\n")))
    return passage.kind in (PassageKind.COMMENT, PassageKind.FRONT_MATTER)


def _verdict(signs: set[str]) -> Verdict:
    value = chance(log_odds(signs, Head.BRIEF)) + _KEEPING * chance(log_odds(signs, Head.KEEP))
    is_howto = chance(log_odds(signs, Head.HOWTO)) > _LIKELY
    return Verdict(round(value, 6), round(log_odds(signs, Head.OUTDATED), 3), is_howto)


def _scored(passage: Passage, signs: set[str], file: Appraised) -> _Opinion:
    return _is_blank(passage), _verdict(signs), assertion_of(passage, signs, file)


def _unscored(passage: Passage, newer: int) -> _Opinion:
    verdict = Verdict(round(_UNREAD * RECENT_HISTORY / newer, 9))
    return _is_blank(passage), verdict, NOTHING


def judge(file: Appraised, recall: Recall = afresh) -> list[Judged]:
    passages = passages_of(file.tree)
    survey = Survey(file, passages)
    old = old_lines(file.tree.outline.entries, file.tree.lines)

    def opinion_of(at: int, passage: Passage) -> _Opinion:
        if passage.line in old:
            return _unscored(passage, old[passage.line])
        entry = passage.block.entry
        note = entry and f"{entry.category}: {entry.title}"
        grounds = f"{file.role} {date_of(passage.block)} {note}\0{survey.grounds(at)}"
        opinion: _Opinion = recall(grounds, lambda: _scored(passage, survey.signs(at), file))
        return opinion

    wordings = Wordings(file.tree, has_role=bool(file.role))
    times_cut = Counter(passage.block for passage in passages)
    judged = []
    for at, passage in enumerate(passages):
        line, text, kind, parent, block, order = passage
        continues = parent != NO_PARENT and passages[parent].block is block
        # Text that was cut out of its file no longer shows its subject.
        key = wordings.key(block) if times_cut[block] == 1 and not file.tree.is_fragment else ""
        judged.append(
            judged_from_json((line, order, text, kind, parent, continues, key, *opinion_of(at, passage)))
        )
    return judged
