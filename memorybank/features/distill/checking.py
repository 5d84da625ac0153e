"""`mb distill --check`: what is provably wrong with a draft, and what its writer should look at again."""

import contextlib
import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from memorybank.bank.bank import BankFile
from memorybank.bank.checkout import ask_git
from memorybank.bank.draft import Start
from memorybank.bank.files import read_text
from memorybank.bank.roles import ROLES, assign_roles
from memorybank.errors import MbError
from memorybank.features.compress.thinning import named_by_rules
from memorybank.features.distill.sources import commit_notes
from memorybank.features.distill.subject import Subject
from memorybank.git.history import names_of
from memorybank.git.repository import ignored_files
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.digests import COSTLIEST_NAME, distilled_marker
from memorybank.markdown.lines import BULLET, PIN, is_open_task
from memorybank.markdown.notes import Suffixes, note_id
from memorybank.markdown.outline import Entry
from memorybank.markdown.pins import pinned
from memorybank.markdown.support import Support
from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import Appraised, keep_chances, old_entries, separable
from memorybank.memory.memory import Record
from memorybank.words.display import shorten
from memorybank.words.languages import phrases
from memorybank.words.likeness import TRACE, by_rarity, share_within
from memorybank.words.patterns import regex
from memorybank.words.secrets import REDACTED, redact
from memorybank.words.terms import exact_words, terms

_COLLAPSED = 0.25
_MOST_DROPPED = 30
_MOST_LOOKED_FOR = 80
"""So many statements of the highest worth are looked for in the draft."""
_QUOTED = 160
_BRIEFING_FRAME, _FRAME_A_FILE, _FRAME_A_NOTE = 110, 7, 7
"""The tokens that `mb context` adds to the files' own."""
_PATH = regex(r"[\w@.-]+(?:/[\w@.-]+)*\w/?")
_MOST_NAMED = 20
_ALWAYS_KNOWN = f"{REDACTED} mb search show context log restore distill .mb/archive/"
"""What mb itself has told the writer."""
_FLAWS = {
    "credential": ("This seems to be a credential.", "take it out, and say where it is kept instead"),
    "conflict-markers": (
        "Git's conflict markers are still here.",
        "keep what is true, and delete the markers",
    ),
    "open-fence": ("This block is never closed, so it hides all that follows.", "close it"),
    "fenced-file": ("The whole file is one code block.", "delete the outer fence"),
}


class Objection(NamedTuple):
    code: str
    file: str | None
    line: int | None
    """In the draft, from 1. None for what the draft lacks, and then `file` is where the bank has it."""
    text: str
    why: str
    fix: str
    blocks: bool = True


def _quoted(text: str) -> str:
    return shorten(" ".join(redact(text).split()), _QUOTED)


# What a draft must keep, and the room that it has. Its instructions say so beforehand.


def standing_notes(subject: Subject, start: Start) -> list[Record]:
    records = (*subject.records, *commit_notes(subject, start.notes))
    return [record for record in records if record.entry.is_standing and not record.closed]


def needed_files(subject: Subject) -> list[str]:
    """Those that an agent's rules name. Deleting one that is a link would delete what it leads to."""
    bank, files = subject.bank, [subject.bank.files[path] for path in subject.live]
    links = [file.path for file in files if file.content.path != bank.workspace.bank / file.path]
    return list(dict.fromkeys([*named_by_rules(bank, files), *links]))


def room_for_roles(subject: Subject, start: Start) -> int | None:
    """The most tokens with which the role files come out whole in `mb context`, if that is the aim."""
    if start.budget or not start.is_whole:
        return None
    notes = len(standing_notes(subject, start))
    frame = _BRIEFING_FRAME + _FRAME_A_FILE * len(ROLES) + _FRAME_A_NOTE * notes
    return max(subject.bank.workspace.config.context_budget - frame, 1)


# What a draft may draw on.


class _Evidence:
    """The bank, live and archived, and the tracked files that a statement names."""

    def __init__(self, subject: Subject, start: Start) -> None:
        self._subject, self._start, self._workspace = subject, start, subject.bank.workspace
        self._in_files = functools.cache(self._support_in)
        texts = self._texts()
        self._lines = {line.strip() for text in texts for line in text.splitlines()}
        self._text = "\n".join([*texts, *subject.lookup.paths])

    def _texts(self) -> list[str]:
        """Ignored text supports only an ignored draft, and the other way round."""
        memory = self._subject.memory
        texts = [(path, file.text) for path, file in memory.bank.files.items()]
        for name in self._subject.lookup.own_archives():
            archive = memory.archives.load(name)
            texts += [(archive.file, piece.text) for piece in archive.pieces]
        ignored = ignored_files(self._workspace, {path for path, _ in texts})
        in_commits = (record.text for record in memory.records if record.entry.form == "commit")
        same = [text for path, text in texts if (path in ignored) == self._start.is_private]
        return same if self._start.is_private else [*same, *in_commits]

    @functools.cached_property
    def _in_bank(self) -> Support:
        return Support(f"{self._text}\n{_ALWAYS_KNOWN}", self._start.dates)

    @functools.cached_property
    def _tracked(self) -> dict[str, list[str]]:
        """By each way to name it, the project's files. A folder's name leads to the files in it."""
        listed = (ask_git(self._workspace.root, "ls-files", "-z") or "").split("\0")
        paths = defaultdict(list)
        for path in filter(None, listed):
            for name in () if self._workspace.is_memory(path) else names_of(path):
                paths[name].append(path)
        return paths

    def _support_in(self, name: str) -> Support:
        paths = self._tracked[name][:_MOST_NAMED]
        texts = list(paths)
        for path in (path for path in paths if f"/{path}".endswith(f"/{name}")):
            file = self._workspace.root / path
            with contextlib.suppress(MbError):  # it is no text
                texts += [] if file.is_symlink() else [read_text(self._workspace.inside(file)).text]
        return Support("\n".join(texts))

    def says(self, line: str) -> bool:
        return line.strip() in self._lines

    def has_phrase(self, phrase: str) -> bool:
        return phrase in self._text.lower()

    def lacking(self, line: str, statement: str, *, is_heading: bool) -> list[str]:
        """What one line of a statement names without support."""
        lacking = self._in_bank.lacking(line, proper_names=not is_heading)
        for name in _PATH.findall(statement) if lacking else ():
            name = name.removeprefix("./").rstrip("/")
            if re.search(r"[./]|[a-z]file$", name) and name in self._tracked:
                also_lacking = self._in_files(name).lacking(line, proper_names=not is_heading)
                lacking = [each for each in lacking if each in also_lacking]
        return lacking


# The check.


def _stand_in(line: str, evidence: _Evidence) -> str:
    """The words with which a model declines, or skips part of its work, unless the bank has them too."""
    found = (phrase for phrase in phrases("placeholder") if phrase in line.lower().replace("’", "'"))
    is_whole_line = len(line.split()) < 12 or not BULLET.match(line)
    return next((phrase for phrase in found if is_whole_line and not evidence.has_phrase(phrase)), "")


class _Limit(NamedTuple):
    file: str | None
    """If it is the budget of one."""
    opening: str
    """That of the sentence which says that it is exceeded."""
    tokens: Mapping[str, int]
    """Those of the files that count."""
    budget: int
    fix: str


class Checker:
    """`draft` has the files as they were written, and `result` as they would be applied."""

    def __init__(
        self, subject: Subject, start: Start, draft: Mapping[str, str], result: Mapping[str, str]
    ) -> None:
        self._subject, self._start, self._bank = subject, start, subject.bank
        self._draft, self._result = draft, result
        self._tree = functools.cache(lambda text: Tree(text, subject.conventions))
        self._bank.count.learn(draft.values())
        self._own_tokens = {path: self._bank.count(text) for path, text in draft.items()}
        marker = self._bank.count(f"{distilled_marker(COSTLIEST_NAME)}\n")
        self.tokens = {path: tokens + marker for path, tokens in self._own_tokens.items()}
        """Of each file, with the marker that it will get."""

    def _flaws(self) -> Iterator[Objection]:
        for path, text in self._draft.items():
            tree = self._tree(text)
            for code, line, _ in tree.outline.flaws:
                if code in _FLAWS:
                    yield Objection(code, path, line + 1, _quoted(tree.masked_lines[line]), *_FLAWS[code])

    def _unsupported(self) -> Iterator[Objection]:
        evidence = _Evidence(self._subject, self._start)
        own_names = re.compile("|".join(map(re.escape, sorted(self._draft, key=len, reverse=True))) or "$^")
        for path, text in self._draft.items():
            tree = self._tree(text)
            for block in tree.blocks:
                for at in range(block.start, block.own_end):
                    if evidence.says(line := tree.masked_lines[at]) or line.strip() == PIN:
                        continue
                    words = own_names.sub(" ", _without_marks(line, block))
                    if lacking := evidence.lacking(words, tree.own_text(block), is_heading=bool(block.level)):
                        why = f"The bank never says {', '.join(map(repr, lacking[:5]))}."
                        fix = "copy it exactly, name the tracked file that has it, or leave it out"
                        yield Objection("unsupported", path, at + 1, _quoted(line), why, fix)
                    elif block.kind is not Kind.CODE and (phrase := _stand_in(line, evidence)):
                        why = f"{phrase!r} is talk about the text, or a stand-in for it."
                        yield Objection(
                            "placeholder", path, at + 1, _quoted(line), why, "write the text itself"
                        )

    def _dropped_notes(self) -> Iterator[Objection]:
        """Its words in a plain line would be dropped by the next compress, so it must still be a note."""

        def key(entry: Entry) -> str:
            return note_id(entry.category or "", redact(entry.title), entry.spec)

        entries = (entry for text in self._result.values() for entry in self._tree(text).outline.entries)
        kept = {key(entry) for entry in entries if entry.is_standing}
        for note in standing_notes(self._subject, self._start):
            if key(note.entry) not in kept:
                fix = f'copy the whole line; or if it is past: mb close {note.entry.id} -m "REASON"'
                suffix = Suffixes(spec=note.entry.spec).render() if note.entry.form == "commit" else ""
                text = redact(note.text.partition("\n")[0]) + suffix
                yield Objection(
                    "dropped-note", note.file, None, text, "A standing note is gone or changed.", fix
                )

    def _dropped_pins(self) -> Iterator[Objection]:
        trees = map(self._tree, self._result.values())
        kept = {_pinned_words(tree, block) for tree in trees for block in pinned(tree)}
        for path, unfolded in self._subject.files.items():
            for block in pinned(unfolded.tree):
                if _pinned_words(unfolded.tree, block) not in kept:
                    fix = f"copy it from {path}:{unfolded.shown_line(block.start)}, below a line {PIN}"
                    text = _quoted(unfolded.tree.text(block))
                    yield Objection("dropped-pin", path, None, text, "Pinned text is gone or changed.", fix)

    def _missing_files(self) -> Iterator[Objection]:
        for path in needed_files(self._subject):
            if path not in self._result:
                why = "An agent's rules outside the bank name this file, or it is a link."
                yield Objection("needed-file", path, None, "", why, "keep it, even if it is short")

    @functools.cached_property
    def _other_files(self) -> list[BankFile]:
        return [file for path, file in self._bank.files.items() if path not in self._subject.files]

    @functools.cached_property
    def live_files(self) -> list[BankFile]:
        """Those of the draft that count against the budgets, each with the role that it will have."""
        paths = [*self._draft, *(file.path for file in self._other_files)]
        role_of = {
            path: role for role, path in assign_roles(paths, self._bank.workspace.config.roles).items()
        }
        files = (self._bank.file_at(path)._replace(role=role_of.get(path)) for path in self._draft)
        return [file for file in files if file.live]

    @functools.cached_property
    def role_tokens(self) -> dict[str, int]:
        """As `mb context` prints them: with no marker, but with ids. The room allows for standing notes'."""
        tokens = {}
        for path in (file.path for file in self.live_files if file.role):
            entries = self._tree(self._draft[path]).outline.entries
            with_ids = sum(
                bool(entry.category or entry.is_plan) and not entry.is_standing for entry in entries
            )
            tokens[path] = self._own_tokens[path] + _FRAME_A_NOTE * with_ids
        return tokens

    def _limits(self) -> Iterator[_Limit]:
        bank, start, live = self._bank, self._start, self.live_files
        shorter = "leave out what matters least"
        aside = f"{shorter}, or move reference into another side file"
        if start.budget:
            yield _Limit(None, "The draft has", self.tokens, start.budget, shorter)
            return
        yield from (
            _Limit(f.path, "It has", {f.path: self.tokens[f.path]}, bank.budget(f), aside) for f in live
        )
        if room := room_for_roles(self._subject, start):
            yield _Limit(None, "The role files have", self.role_tokens, room, aside)
            elsewhere = sum(bank.tokens([file for file in self._other_files if file.live]).values())
            left = max(bank.workspace.config.bank_budget - elsewhere, 0)
            yield _Limit(None, "The draft has", {f.path: self.tokens[f.path] for f in live}, left, shorter)

    def _sizes(self) -> Iterator[Objection]:
        for path, opening, by_file, budget, fix in self._limits():
            if (tokens := sum(by_file.values())) > budget:
                largest = Counter(by_file).most_common(len(ROLES)) if path is None else ()
                sizes = ", ".join(f"{name} {size:,}" for name, size in largest)
                why = f"{opening} {tokens:,} tokens, {tokens - budget:,} over the budget of {budget:,}."
                yield Objection("over-budget", path, None, sizes, why, fix)
        budget = self._start.budget or self._bank.workspace.config.context_budget
        tokens = sum(self._own_tokens.values())
        has_words = any(self._tree(text).blocks for text in self._draft.values())
        least = _COLLAPSED * min(self._start.tokens, budget)
        if not has_words or tokens < least:
            why = f"The draft has {tokens:,} tokens. Under {least:,.0f}, too much is likely to be lost."
            fix = "put back the facts that matter; or if so little is meant, pass a lower --budget"
            yield Objection("collapsed", None, None, "", why, fix)

    def _dropped(self) -> Iterator[Objection]:
        """Words are a poor test of meaning, so these only ask for a second look."""
        text, candidates = "\n".join(self._result.values()), worth_keeping(self._subject)
        kept, weigh = set(terms(text)), by_rarity(set(terms(each.text)) for each in candidates)

        def has_a_trace(statement: str) -> bool:
            names = re.findall(r"`([^`]{4,})`", statement)
            return (
                any(name in text for name in names)
                or share_within(set(terms(statement)), kept, weigh) >= TRACE
            )

        for each in [each for each in candidates if not has_a_trace(each.text)][:_MOST_DROPPED]:
            why = f"The draft shows no trace of this {'open task' if each.is_task else 'statement'}."
            yield Objection(
                "dropped", each.file, None, _quoted(each.text), why, "add it if it is true and matters", False
            )

    def objections(self) -> list[Objection]:
        """Those that block come first."""
        return [
            *self._sizes(),
            *self._missing_files(),
            *self._flaws(),
            *self._dropped_pins(),
            *self._dropped_notes(),
            *self._unsupported(),
            *self._dropped(),
        ]


def _without_marks(line: str, block: Block) -> str:
    """Without the number of a step or a heading, or the language of a fence, which the writer chooses."""
    if block.kind is Kind.CODE:
        is_words = line.lstrip().startswith(("```", "~~~", "#", "//")) or "`" in line
        return re.sub(r"^\s*(?:`{3,}|~{3,}).*", "", line) if is_words else f"`{line.strip()}`"
    return re.sub(r"^[\s>#*]*\d{1,3}[.)]\s", "", line)


def _pinned_words(tree: Tree, block: Block) -> tuple[str, ...]:
    """A formatter may wrap prose, but in code each line and its indentation count."""
    words: list[str] = []
    for each in (block, *block.descendants()):
        lines = tree.masked_lines[each.start : each.own_end]
        words += map(str.rstrip, lines) if each.kind is Kind.CODE else [exact_words("".join(lines))]
    return tuple(words)


# The statements that a draft is most likely to be sorry to have lost.


class _Weighty(NamedTuple):
    file: str
    text: str
    is_task: bool
    worth: float


def _candidates_in(subject: Subject, path: str) -> list[_Weighty]:
    """The far end of a long log is not scored, since that would take longer than all the rest."""
    unfolded, closed = subject.files[path], subject.closed_lines[path]
    entries, lines = unfolded.tree.outline.entries, unfolded.lines
    old = old_entries(entries, lines)
    tree = unfolded.tree.without([entry for entry in separable(entries, lines) if entry.start in old])
    found = []
    for block, worth in keep_chances([Appraised(path, unfolded.file.role, tree)]).items():
        if block.kind in (Kind.ITEM, Kind.PARAGRAPH) and block.start not in closed:
            text = "".join(tree.masked_lines[block.start : block.own_end])
            found.append(_Weighty(path, text.strip().removeprefix("- "), is_open_task(text), worth))
    found.sort(key=lambda each: -each.worth)
    return [each for rank, each in enumerate(found) if each.is_task or rank < _MOST_LOOKED_FOR]


def worth_keeping(subject: Subject) -> list[_Weighty]:
    """Open tasks and statements by turns, the best of each first, so that neither crowds the other out."""
    found: list[_Weighty] = []
    for path, unfolded in subject.files.items():
        read = functools.partial(_candidates_in, subject, path)
        closed = sorted(subject.closed_lines[path])
        found += map(
            _Weighty._make, subject.bank.per_file("candidates", unfolded.file, read, closed, archived=True)
        )
    found = sorted({each.text: each for each in found}.values(), key=lambda each: -each.worth)
    tasks, statements = ([each for each in found if each.is_task is wanted] for wanted in (True, False))
    by_turns = itertools.zip_longest(tasks[:_MOST_LOOKED_FOR], statements[:_MOST_LOOKED_FOR])
    return [each for pair in by_turns for each in pair if each]
