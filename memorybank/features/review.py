"""`mb review`: list what is provably past or repeated, and archive or dismiss it."""

import datetime
import enum
import functools
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, read_bytes
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.edit.close import remove, why_closed
from memorybank.features.edit.revision import Revision
from memorybank.git.history import Deletions, LineAge, commit_ages, line_ages
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.lines import is_prompt, plain, task_box
from memorybank.markdown.outline import live_state
from memorybank.markdown.passages import own_words
from memorybank.memory.health import unread
from memorybank.memory.leftovers import (
    DISMISSED,
    Copy,
    closed_in_digests,
    closed_in_files,
    duplicates,
    repeated_entries,
)
from memorybank.memory.lookup import Lookup, Target
from memorybank.memory.memory import Memory, Record
from memorybank.memory.replacements import Why
from memorybank.words.display import shorten
from memorybank.words.likeness import SAME_SUBJECT, likeness
from memorybank.words.patterns import regex
from memorybank.words.terms import cues, terms

# What `mb review` finds. Each kind rests on proof: a closure, a second copy, or git's history.
#
# Whether a statement has stopped being true in meaning is for the reader to judge.

_FIX = "mb review --fix"
"""The `fix` of each finding that needs no judgement."""

_QUOTED = 140
_MANY_COMMITS = 20
_MANY_DAYS = 14
"""One task can take twenty commits, so time must have passed too."""
_SEVERAL = 3
_COMMON = 200
"""A term in more pieces of feedback than this picks out none of them."""
_PATH = regex(
    r"""
    (?<![\w./:@-]) (?:\./)? (
        (?> (?: [\w.@-]++ / )+ ) [\w.@-]*+      # src/jobs/queue.py, src/jobs/
        | [\w-]++ (?> (?: \.[a-z]\w{0,7}+ )+ )  # queue.py
    )
    """,
    re.VERBOSE | re.ASCII,
)


class Code(enum.StrEnum):
    CLOSED = "closed"
    DEAD_PATH = "dead-path"
    AGED = "aged"
    RECURRING = "recurring"
    DUPLICATE = "duplicate"


class Doubt(NamedTuple):
    id: str
    """That of the block."""
    code: Code
    file: str
    line: int
    """From 1. For an archived note, the line of its digest."""
    text: str
    """The doubtful statement, as it is written."""
    why: str
    fix: str


class Found(NamedTuple):
    target: Target
    doubt: Doubt
    keeper: str = ""
    """For a duplicate, the id of the copy that stays."""


def _found(target: Target, code: Code, why: str, fix: str, text: str = "") -> Found:
    text = text or target.unfolded.tree.own_text(target.block).strip()
    return Found(target, Doubt(target.id, code, target.file, target.line, text, why, fix))


def _quoted(text: str) -> str:
    return f'"{shorten(plain(text).lstrip("#-*+ "), _QUOTED)}"'


def _section_kind(target: Target) -> str:
    """That of the nearest section around it that has one."""
    tree = target.unfolded.tree
    headings = (each for each in (target.block, *target.block.ancestors()) if each.level)
    return next(filter(None, (tree.section_kinds.get(heading.start) for heading in headings)), "")


def _open_prose(lookup: Lookup) -> list[Target]:
    """The headings, paragraphs, items and rows of the live files, and the archived notes, unless closed."""
    memory = lookup.memory
    past = [record for record in memory.records if record.closed or record.entry.only_closes]
    closed_blocks = {target.block for target in lookup.of_records(past)}
    found = []
    for file in memory.bank.live_files:
        unfolded = lookup.unfolded(file.path)
        for block in unfolded.tree.blocks:
            around = [block, *block.ancestors()]
            is_prose = block.kind in (Kind.SECTION, Kind.PARAGRAPH, Kind.ITEM, Kind.ROW)
            is_served = block.start not in unfolded.archived or (block.entry and block.entry.category)
            is_past = any(each in closed_blocks or each.digest for each in around)
            if is_prose and is_served and not is_past and not is_prompt(unfolded.lines[block.start].strip()):
                found.append(Target(unfolded, block))
    return found


# closed


def _why_closed(memory: Memory, record: Record) -> str:
    entry, closer = record.entry, memory.closer_of.get(record.entry.id)
    if entry.only_closes:
        return "This line only closes something, and the archive can keep that."
    if not closer:
        return "Its own status, or the entry that it stands in, says that it no longer holds."
    verb = "closed" if not entry.is_plan else "replaced" if closer.is_plan else "finished"
    by = "" if closer.only_closes else f" by {closer.id}, {_quoted(closer.title)}"
    return f"It was {verb} on {closer.date}{by}{', but a digest still quotes it' if record.ref else ''}."


def closed(lookup: Lookup) -> Iterator[Found]:
    """What is closed, but looks open to anyone who reads the Markdown."""
    memory = lookup.memory
    for record in closed_in_files(memory) + closed_in_digests(memory):
        if target := lookup.of_record(record):
            first_line = record.text.partition("\n")[0].strip()
            yield _found(target, Code.CLOSED, _why_closed(memory, record), _FIX, first_line)


# duplicate


def _repeated(lookup: Lookup, prose: Sequence[Target]) -> list[Found]:
    """Each copy but the one to keep, the longest first. What a dated entry's body repeats is history."""
    memory = lookup.memory
    undated = {
        Copy(target.unfolded.wordings.key(target.block), target.file, target.block.start): target
        for target in prose
        if not target.block.nearest_entry
    }
    groups = [[undated[copy] for copy in copies] for copies in duplicates(memory.bank, undated)]
    groups += map(lookup.of_records, repeated_entries(memory))
    found = []
    for keeper, *others in filter(None, groups):
        why = f"The same is at {keeper.file}:{keeper.line}."
        found += [_found(other, Code.DUPLICATE, why, _FIX)._replace(keeper=keeper.id) for other in others]
    return sorted(found, key=lambda each: -len(each.doubt.text))


# dead-path


def _tells_of_the_past(bank: Bank, target: Target) -> bool:
    """What a log says of a file was true on its day, and so is a line that tells of the file's removal.

    `sessions/2025-03-17.md` is a log. So are activeContext and progress, but for their notes and open tasks,
    and so is the text around a ticked task.
    """
    text = target.unfolded.tree.own_text(target.block)
    box = task_box(text)
    if box.lower() == "x" or "replaced" in cues(text) or bank.files[target.file].date:
        return True
    section = next((each for each in target.block.ancestors() if each.level), None)
    if not box and section and "[x]" in target.unfolded.tree.text(section):
        return True
    if entry := target.block.nearest_entry:
        return not entry.category
    if bank.files[target.file].layer == "activity":
        return not box
    return _section_kind(target) == "recent"


def _dead_paths(bank: Bank, prose: Sequence[Target]) -> Iterator[Found]:
    deletions = Deletions(bank)
    for target in prose:
        text = target.unfolded.tree.own_text(target.block)
        for written in _PATH.findall(text):
            path = written.rstrip("./")
            if not (deletion := deletions.of(path)) or _tells_of_the_past(bank, target):
                continue
            new = deletion.renamed_to
            if new and new in text.replace(written, ""):
                continue
            fate = f"renamed to {new}" if new else "deleted"
            is_exact = new and target.unfolded.tree.text(target.block).count(path) == 1
            fix = f"--old {shlex.quote(path)} --new {shlex.quote(new)}" if is_exact else "-m TEXT"
            why = f"{path} was {fate} in commit {deletion.commit}."
            yield _found(target, Code.DEAD_PATH, why, f"mb edit {target.id} {fix}")
            break


# aged


def _aged_in(claims: Sequence[Target], ages: Mapping[int, LineAge]) -> Iterator[Found]:
    """One finding for a section. One in which anything was changed by hand since has been looked over."""
    old_lines = {
        line for line, age in ages.items() if age.commits >= _MANY_COMMITS and age.days >= _MANY_DAYS
    }
    old = [each for each in claims if each.line in old_lines]
    is_kept_up = any(each.line not in old_lines and not each.block.nearest_entry for each in claims)
    if old and not is_kept_up:
        commits, days, commit = min(ages[each.line] for each in old)
        why = f"It claims to be current, but is {commits:,} commits and {days:,} days old, from {commit}."
        yield _found(old[0], Code.AGED, why, f"mb edit {old[0].id} -m TEXT")


def _aged(bank: Bank, prose: Sequence[Target]) -> Iterator[Found]:
    history = functools.cache(lambda: commit_ages(bank.workspace.root))
    for file in bank.live_files:
        sections = [each for each in live_state(bank.outline(file)) if each.kind in ("focus", "status")]
        if file.layer != "activity" or not sections or len(history()) <= _MANY_COMMITS:
            continue
        ages = line_ages(file.content.path, history())
        live = (each for each in prose if each.file == file.path and not each.is_archived)
        claims = [
            each for each in live if not each.block.level or (each.block.entry and each.block.entry.is_plan)
        ]
        for section in sections:
            yield from _aged_in(
                [each for each in claims if section.start + 1 < each.line <= section.end], ages
            )


# recurring


class _Feedback(NamedTuple):
    target: Target | None
    """None for a copy that was archived as a duplicate, which still shows that it was said."""
    words: str
    subject: set[str]


def _words_of(target: Target) -> str:
    entry = target.block.entry
    return entry.title if entry else own_words(target.unfolded.tree, target.block)


def _feedback(memory: Memory, prose: Sequence[Target]) -> Iterator[_Feedback]:
    feedback_file = memory.bank.roles.get("userFeedback")
    for target in prose:
        category = target.block.entry and target.block.entry.category
        is_free_text = not category and (
            target.file == feedback_file or _section_kind(target) == "preferences"
        )
        if category == "UserPref" or is_free_text:
            yield _Feedback(target, _words_of(target), set(terms(_words_of(target))))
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
        if at in taken:
            continue
        near = {other for term in each.subject if len(having[term]) <= _COMMON for other in having[term]}
        alike = [other for other in sorted(near - taken) if _are_alike(each.subject, feedback[other].subject)]
        if len(alike) >= _SEVERAL:
            taken.update(alike)
            yield [feedback[other] for other in alike]


def _recurring(memory: Memory, prose: Sequence[Target]) -> Iterator[Found]:
    """Feedback that was given several times, and could be one principle."""
    groups = list(_groups(list(_feedback(memory, prose))))
    listed = (target for target in prose if groups and _section_kind(target) == "principles")
    principles = [set(terms(_words_of(target))) for target in listed]
    for group in groups:
        standing = [each.target for each in group if each.target]
        if not standing or any(_are_alike(each.subject, known) for each in group for known in principles):
            continue
        words = _words_of(standing[-1])
        other = next((each.words for each in group if each.words != words), words)
        notes = dict.fromkeys(each.id for each in standing if each.block.entry)
        fix = f"mb update --principle {shlex.quote(words)}" + "".join(f" --closes {id}" for id in notes)
        why = f"This was said {len(group)} times, once as {_quoted(other)}."
        yield _found(standing[-1], Code.RECURRING, why, fix)


# `mb review`: list the findings, archive those that need no judgement, and dismiss others.


@dataclass(frozen=True)
class ReviewRequest:
    files: Sequence[str] = ()
    limit: int = 20
    fix: bool = False
    dismiss: Sequence[str] = ()


@dataclass(frozen=True)
class ReviewReport:
    findings: list[Doubt]
    total: int
    """How many there are, whatever the limit."""
    fixed: list[Doubt]
    dismissed: list[str]
    warnings: list[Finding]
    diff: str | None = None


def _findings(lookup: Lookup, files: Sequence[str], dismissed: Iterable[str] = ()) -> list[Found]:
    """The most harmful first, and one for each block. The evidence may be in any file."""
    memory, bank = lookup.memory, lookup.memory.bank
    paths = {bank.resolve(name).path for name in files} or bank.files.keys()
    silenced = {*bank.workspace.listing(DISMISSED), *dismissed}
    prose = _open_prose(lookup)
    by_block: dict[Block, Found] = {}
    for found in (
        *closed(lookup),
        *_repeated(lookup, prose),
        *_dead_paths(bank, prose),
        *_aged(bank, prose),
        *_recurring(memory, prose),
    ):
        target = found.target
        if target.file in paths and not (silenced and silenced.intersection([target.id, target.former_id])):
            by_block.setdefault(target.block, found)
    return sorted(by_block.values(), key=lambda found: list(Code).index(found.doubt.code))


def _can_change(target: Target) -> bool:
    """Not where a digest has lost its archive, or where git's conflict markers stand."""
    flaws = target.unfolded.tree.outline.flaws
    return not target.unfolded.fault and all(flaw.kind != "conflict-markers" for flaw in flaws)


def _archive(revision: Revision, certain: Iterable[Found]) -> list[Doubt]:
    """Take closed entries and duplicates out of their files."""
    going: set[Block] = set()
    archived = []
    for target, doubt, keeper in certain:
        if not _can_change(target):
            continue
        block, why = target.block, why_closed(target, revision.memory, "")
        if doubt.code is Code.DUPLICATE:
            why = Why(How.DUPLICATE, doubt.why, keeper)
            going.add(block)
            while (parent := block.parent) and _is_left_empty(parent, going):
                going.add(block := parent)
        remove(revision, target.unfolded, block, why)
        archived.append(doubt)
    return archived


def _id_to_dismiss(lookup: Lookup, typed: str) -> str:
    id = lookup.full_id(typed)
    targets = lookup.targets(id) or lookup.to_change(id)
    if not targets:
        raise lookup.why_not_found(id)
    return targets[0].id


def _is_left_empty(block: Block, going: set[Block]) -> bool:
    """Whether it is a subheading with nothing else under it. A file's main sections stay."""
    return (
        block.kind is Kind.SECTION
        and block.level > 2
        and not block.entry
        and going.issuperset(block.children)
    )


def archive_one(workspace: Workspace, doubt: Doubt, today: datetime.date) -> None:
    """Archive just this closed entry or copy. Earlier answers may have changed its line and its id."""

    def plan() -> tuple[list[Change], None]:
        revision = Revision(Memory(Bank(workspace)), today)
        found = _findings(revision.lookup, [doubt.file])
        same = [each for each in found if (each.doubt.code, each.doubt.text) == (doubt.code, doubt.text)]
        if not same:
            raise revision.lookup.why_not_found(doubt.id)
        _archive(revision, [min(same, key=lambda each: abs(each.doubt.line - doubt.line))])
        return revision.changes(), None

    write(workspace, plan, deed=Deed(f"review, close {doubt.id}"))


def review(
    workspace: Workspace, request: ReviewRequest, today: datetime.date, *, dry_run: bool = False
) -> ReviewReport:
    """The findings are those that are left once `fix` and `dismiss` have been done."""
    if request.limit < 1:
        raise MbError("The limit must be 1 or more.", "Leave it out to get 20 findings.")

    def plan() -> tuple[list[Change], ReviewReport]:
        revision = Revision(Memory(Bank(workspace, dry_run=dry_run)), today)
        dismissed = list(dict.fromkeys(_id_to_dismiss(revision.lookup, typed) for typed in request.dismiss))
        found = _findings(revision.lookup, request.files, dismissed) if request.fix else []
        fixed = _archive(revision, (each for each in found if each.doubt.fix == _FIX))
        marks = [workspace.state(f"{DISMISSED}/{id}") for id in dismissed]
        changes = [*revision.changes(), *(Change(path, read_bytes(path), b"") for path in marks)]
        return changes, ReviewReport([], 0, fixed, dismissed, revision.warnings)

    done, diff = ReviewReport([], 0, [], [], []), None
    if request.fix or request.dismiss:
        deed = Deed("review --fix" if request.fix else "review --dismiss")
        done, diff = write(workspace, plan, dry_run=dry_run, deed=deed)
    memory = Memory(Bank(workspace, dry_run=dry_run))
    would_be_fixed = set(done.fixed if dry_run else ())
    found = _findings(Lookup(memory), request.files, done.dismissed)
    left = [each.doubt for each in found if each.doubt not in would_be_fixed]
    warnings = [*done.warnings, *unread(memory)]
    return ReviewReport(left[: request.limit], len(left), done.fixed, done.dismissed, warnings, diff)
