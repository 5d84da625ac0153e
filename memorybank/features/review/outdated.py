"""`superseded` and `done`: statements that later text disagrees with.

The detector that `mb context` uses finds the statements on the same subject. Here a pair also counts that
only looks like a disagreement, if the learned weights think much of it. So these findings are guesses, and
the likeliest come first. Notes are held to the stricter rules alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memorybank.features.review.doubts import Code, Doubt, quoted
from memorybank.features.review.open_work import could_finish, is_open_work
from memorybank.features.review.ranking import Column, evidence_of
from memorybank.features.review.reading import Reviewed
from memorybank.markdown.chronology import recency
from memorybank.memory.assertions import Assertion, Stance
from memorybank.memory.disagreements import (
    Near,
    Reason,
    Witnesses,
    agrees_in_number,
    has_other_number,
    is_later,
    may_expire,
    reason_for,
)
from memorybank.memory.memory import Record
from memorybank.memory.subjects import Subjects
from memorybank.words.signs import steps_passed
from memorybank.words.worth import ALWAYS

CREDIT_SHARE = 0.5
_LEAST_STRENGTH = 0.3
"""In log odds above the best pair of an average statement."""
_LEAST_CHANGED = 0.3
_SAID_AGAIN = 0.45
_TIME_OF_DAY = re.compile(r"\d:\d\d")
_CROWDING = 0.1
"""Each further finding in one list counts for so much less, so that one old list does not fill the review."""
_OF_A_NOTE = 100.0
_SAYS = {
    Reason.DONE: "It may be done",
    Reason.NUMBER: "A number differs",
    Reason.CHANGED: "It may have changed",
    Reason.CHOICE: "A later note may repeat or reverse it",
}


class Suspect(NamedTuple):
    score: float
    line: Reviewed
    later: Reviewed
    reason: Reason


def witnesses_of(lines: Sequence[Reviewed]) -> Witnesses:
    """Reference text can show that a task is done, too."""

    def can_object(assertion: Assertion) -> bool:
        return assertion.stance != Stance.AWAITS

    return Witnesses([line.assertion for line in lines], can_object)


def signs_of_pair(line: Reviewed, later: Reviewed, near: Near) -> list[str]:
    old, new = line.assertion, later.assertion
    differs_in_number = bool(old.figures) and has_other_number(old, new)
    kind = (
        "awaited" if old.stance == Stance.AWAITS else "revised" if new.stance == Stance.REVISES else "other"
    )
    kind = "number" if kind == "other" and differs_in_number else kind
    signs = [
        f"stances:{int(old.stance)} {int(new.stance)}",
        f"later:{is_later(new, than=old)}",
        f"number:{differs_in_number}",
        f"reason:{reason_for(old, new, near.share)}",
        f"same file:{line.file == later.file}",
        f"dated:{bool(old.date)} {bool(new.date)} {old.date == new.date}",
        f"news:{old.is_news} {new.is_news}",
        *(
            f"{trait}:{trait in line.traits} {trait in later.traits}"
            for trait in ("negation", "failure", "pending")
        ),
        *steps_passed("terms", near.terms, (2, 3, 5)),
    ]
    for prefix in ("", f"{kind} "):
        signs += steps_passed(f"{prefix}share", int(100 * near.share), (30, 40, 50, 65, 80, 99))
        signs += steps_passed(f"{prefix}share of later", int(100 * near.share_of_other), (10, 20, 35, 60, 99))
        signs += steps_passed(f"{prefix}rarity", int(10 * near.rarity), (10, 15, 20, 30, 40))
    return signs


def _loose_reason(line: Reviewed, later: Reviewed, share: float) -> Reason | None:
    old, new = line.assertion, later.assertion
    if old.stance == Stance.AWAITS:
        is_work = old.is_news or "listed as work" in line.traits
        is_reported = "finished" in later.traits or "under finished" in later.traits
        if is_work and is_reported and not (new.date and new.date < old.date):
            return Reason.DONE
    if share < _LEAST_CHANGED or not is_later(new, than=old):
        return None
    if old.figures and has_other_number(old, new):
        return Reason.NUMBER
    is_revised = old.stance == Stance.STATES and new.stance == Stance.REVISES and old.subject != new.subject
    return Reason.CHANGED if is_revised else None


def _is_mistaken(line: Reviewed, later: Reviewed, reason: Reason, near: Near) -> bool:
    """The usual false alarms: timestamps, titles, and the logs that agents keep under Current Focus."""
    is_pending = "pending" in line.traits
    if reason is Reason.NUMBER:
        return bool(_TIME_OF_DAY.search(line.text))
    if reason is Reason.CHANGED and agrees_in_number(line.assertion, later.assertion):
        return True
    if reason is Reason.CHANGED and "only names a change" in later.traits:
        return True
    if line.is_heading and not is_pending:
        return True
    if reason is not Reason.DONE or line.category:
        return False
    if "finished" not in later.traits and not later.is_dated:
        return True
    if not is_open_work(line) or not could_finish(later, line):
        return True
    if "listed as work" in line.traits:
        return False
    is_logged = line.is_dated and not is_pending
    is_said_again = "finished" in line.traits and min(near.share, near.share_of_other) >= _SAID_AGAIN
    return (
        is_logged or is_said_again or "preamble" in line.traits or not (is_pending or line.section == "focus")
    )


def _objections(lines: Sequence[Reviewed], at: int, witnesses: Witnesses) -> Iterator[Suspect]:
    line = lines[at]
    for near in witnesses.on_subject(at):
        later = lines[near.at]
        if later.id == line.id or (line.is_dated and (later.file, later.entry) == (line.file, line.entry)):
            continue
        is_after = is_later(later.assertion, than=line.assertion)
        strict = reason_for(line.assertion, later.assertion, near.share) if is_after else None
        reason = strict or (None if line.category else _loose_reason(line, later, near.share))
        if reason and not _is_mistaken(line, later, reason, near):
            strength = evidence_of([ALWAYS, *signs_of_pair(line, later, near)], Column.PAIR)
            strength += CREDIT_SHARE * later.credit
            if strict or strength >= _LEAST_STRENGTH:
                score = line.suspicion + strength + (_OF_A_NOTE if line.category else 0)
                yield Suspect(score, line, later, reason)


def _of_decisions(lines: Sequence[Reviewed], records: Sequence[Record]) -> Iterator[Suspect]:
    """What `mb update` said of a decision when it was written, if nobody has acted on that."""
    line_of = {line.id: line for line in lines if line.category == "Decision" and line.opens_block}
    entries = {record.entry.id: record.entry for record in records if record.entry.id in line_of}
    oldest_first = sorted(entries.values(), key=recency)
    earlier = Subjects()
    for entry in oldest_first:
        if (at := earlier.likest(entry.title)) is not None:
            yield Suspect(2 * _OF_A_NOTE, line_of[oldest_first[at].id], line_of[entry.id], Reason.CHOICE)
        earlier.add(entry.title)


def suspects(lines: Sequence[Reviewed], records: Sequence[Record] = ()) -> list[Suspect]:
    """The likeliest first."""
    witnesses = witnesses_of(lines)
    found = list(_of_decisions(lines, records))
    for at, line in enumerate(lines):
        is_standing = not line.is_archived or line.category not in ("Done", "")
        if line.can_be_mended and is_standing and may_expire(line.assertion):
            found += sorted(_objections(lines, at, witnesses), key=lambda each: each.score)[-1:]
    in_list: Counter[tuple[str, int]] = Counter()
    spread = []
    for suspect in sorted(found, key=lambda each: -each.score):
        place = suspect.line.file, suspect.line.parent
        spread.append(suspect._replace(score=suspect.score - _CROWDING * in_list[place]))
        in_list[place] += 1
    return sorted(spread, key=lambda each: -each.score)


def outdated_doubts(lines: Sequence[Reviewed], records: Sequence[Record]) -> Iterator[Doubt]:
    """A block that says more than the doubtful statement is to be edited, and not closed."""
    has_more = {line.id for line in lines if not line.opens_block or line.is_heading}
    for _, line, later, reason in suspects(lines, records):
        is_past = reason in (Reason.DONE, Reason.CHOICE) or bool(line.category)
        fix = f"mb close {line.id}" if is_past and line.id not in has_more else f"mb edit {line.id} -m TEXT"
        why = f"{_SAYS[reason]}: {later.file}:{later.number} says {quoted(later.text)}"
        code = Code.DONE if reason is Reason.DONE else Code.SUPERSEDED
        yield Doubt(line.id, code, line.file, line.number, line.text, why, fix)
