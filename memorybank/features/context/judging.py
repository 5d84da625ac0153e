"""Judge each passage of a document, in a form that a cache can keep."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.bank.cache import Recall, afresh
from memorybank.markdown.duplicates import Wordings
from memorybank.markdown.lines import is_prompt
from memorybank.markdown.passages import NO_PARENT, Passage, PassageKind, passages_of
from memorybank.memory.appraisal import RECENT_HISTORY, Appraised, Survey, old_lines
from memorybank.words.worth import Head, chance, log_odds

_KEEPING = 0.3
"""What a statement that must be kept is worth to a briefing, where one that an agent needs first is 1."""
_LIKELY = 0.35
"""From this chance on, a passage is taken to be a how-to. Few of the labels are, so it is under a half."""
_HALVING, _STEEPNESS = 0.18, 6
"""With this chance of being outdated a statement is worth half, and soon nothing: a false one does harm."""
_FINISHED = {"mark:ticked box", "symbol:✅", "symbol:✓", "symbol:✔", "mark:struck", "above cue:done"}
_UNREAD = 0.001
"""The value of the newest entry that is too old to be scored."""


class Verdict(NamedTuple):
    """What the scorer makes of a passage. It only ranks and sorts: no passage is marked or dropped for it."""

    value: float = 0
    """What it is worth to an agent before any task."""
    is_howto: bool = False
    """Whether it probably says how to build, test or run the project."""
    is_finished: bool = False
    """Whether it reads as done, wherever it stands."""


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


def judged_from_json(row: Sequence[Any]) -> Judged:
    *plain, verdict = row
    return Judged._make([*plain, Verdict._make(verdict)])


def _is_blank(passage: Passage) -> bool:
    if passage.kind is PassageKind.TEXT:
        return all(map(is_prompt, passage.text.strip().split("\n")))
    return passage.kind in (PassageKind.COMMENT, PassageKind.FRONT_MATTER)


def _verdict(signs: set[str]) -> Verdict:
    value = chance(log_odds(signs, Head.BRIEF)) + _KEEPING * chance(log_odds(signs, Head.KEEP))
    value /= 1 + (chance(log_odds(signs, Head.OUTDATED)) / _HALVING) ** _STEEPNESS
    is_howto = chance(log_odds(signs, Head.HOWTO)) > _LIKELY
    return Verdict(
        round(value, 9), is_howto, not signs.isdisjoint(_FINISHED) and "mark:open box" not in signs
    )


def judge(file: Appraised, recall: Recall = afresh) -> list[Judged]:
    passages = passages_of(file.tree)
    survey = Survey(file, passages)
    old = old_lines(file.tree.outline.entries, file.tree.lines)

    def verdict_on(at: int, passage: Passage) -> Verdict:
        if passage.line in old:
            return Verdict(round(_UNREAD * RECENT_HISTORY / old[passage.line], 9))
        return Verdict._make(recall(f"{file.role}\0{survey.grounds(at)}", lambda: _verdict(survey.signs(at))))

    wordings = Wordings(file.tree, has_role=bool(file.role))
    times_cut = Counter(passage.block for passage in passages)
    judged = []
    for at, passage in enumerate(passages):
        line, text, kind, parent, block, order = passage
        continues = parent != NO_PARENT and passages[parent].block is block
        # Text that was cut out of its file no longer shows its subject.
        key = wordings.key(block) if times_cut[block] == 1 and not file.tree.is_fragment else ""
        verdict = verdict_on(at, passage)
        judged.append(Judged(line, order, text, kind, parent, continues, key, _is_blank(passage), verdict))
    return judged
