"""What is wrong with a bank: each finding with its file, its line and the command that mends it."""

import contextlib
import datetime
import os
import shlex
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from memorybank.archive.contents import Damage, Ref
from memorybank.bank.bank import Bank, BankFile
from memorybank.bank.checkout import ask_git
from memorybank.errors import Finding, MbError
from memorybank.git.repository import count_commits, head
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import latest_day, recency
from memorybank.memory.memory import Behind, Memory, Record
from memorybank.memory.orphans import find_orphans
from memorybank.words.display import shorten

DAMAGE = frozenset(
    {
        "unreadable",
        "conflict-markers",
        "open-fence",
        "missing-archive",
        "damaged-archive",
        "orphaned-archive",
        "forgotten-entry",
    }
)

_FLAWS = {
    "conflict-markers": (
        "Git's conflict markers are still here.",
        "mb check --repair, or resolve them by hand",
    ),
    "open-fence": ("This block is never closed, so it hides all that follows.", "add {text} where it ends"),
    "fenced-file": ("The whole file is one code block, so no entry in it is read.", "delete the outer fence"),
    "unfilled-template": ("This is still a template.", 'fill it in, or tell your agent "update memory bank"'),
    "ambiguous-date": (
        "This date could be day first or month first.",
        'write the year first, or set date_order = "day-first" in .mb/config.toml',
    ),
    "credential": (
        "This line seems to hold a credential. mb never prints it, but whoever reads the file sees it.",
        "if it is {text}, revoke it and take it out",
    ),
    "wrong-space": (
        "A no-break or wide space follows the mark, so this is not read as a heading or bullet.",
        "type an ordinary space there",
    ),
    "impossible-date": ("This date is not in the calendar.", "correct the date"),
    "non-english": (
        "Much of this is not English, which costs more tokens.",
        "write new entries in English, or name the bank's language: mb init --language NAME",
    ),
}
_DAMAGE_TO_ORIGINALS = {
    Damage.MISSING: ("damaged-archive", "went missing"),
    Damage.CHANGED: ("damaged-archive", "had words changed"),
    Damage.REFORMATTED_OR_CHANGED: ("altered-archive", "had form or words changed"),
}
_OVER_BUDGET_FIX = "mb distill, for an agent to rewrite it; or with no model, mb compress --fit"
_CROWDED = 0.5
"""The share of a budget at which standing notes crowd it."""
_OLDEST_LISTED = 3


def over_budget(bank: Bank, tokens: Mapping[str, int]) -> Iterator[Finding]:
    def over(count: int, budget: int) -> str:
        return f"{count:,} tokens, {count - budget:,} over its budget of {budget:,}."

    for file in sorted(bank.live_files, key=lambda file: -tokens[file.path]):
        if tokens[file.path] > bank.budget(file):
            message = f"It has {over(tokens[file.path], bank.budget(file))}"
            yield Finding("over-budget", file.path, 1, message, _OVER_BUDGET_FIX)
    budget = bank.workspace.config.bank_budget
    if (total := sum(tokens[file.path] for file in bank.live_files)) > budget:
        yield Finding("over-budget", None, None, f"The bank has {over(total, budget)}", _OVER_BUDGET_FIX)


def crowding(memory: Memory, tokens: Mapping[str, int]) -> Iterator[Finding]:
    """Only `--fit` archives standing notes, and a context serves them even then. So only closing helps."""
    standing = [r for r in memory.records if r.entry.is_standing and not r.closed and not r.archived]
    for path in dict.fromkeys(record.file for record in standing):
        file = memory.bank.files[path]
        notes = sorted((r for r in standing if r.file == path), key=lambda record: record.entry.date or "")
        share = sum(len(record.text) for record in notes) / len(file.text)
        if share * tokens[path] > _CROWDED * memory.bank.budget(file):
            oldest = "; ".join(f"{r.entry.id} {shorten(r.entry.title, 30)}" for r in notes[:_OLDEST_LISTED])
            message = f"{len(notes)} standing notes crowd the budget. The oldest: {oldest}"
            yield Finding(
                "standing-notes", path, notes[0].line, message, "mb close ID, for each that is past"
            )


def _broken_links(memory: Memory, file: BankFile) -> Iterator[Finding]:
    """A link to an archived file is not broken: `mb show` and `mb restore` find the file by its name."""
    bank, workspace = memory.bank, memory.bank.workspace
    for kind, line, target in bank.outline(file).links:
        path = unquote(target)
        # People write paths from the file, and agents often from the root.
        places = ((workspace.bank / file.path).parent / path, workspace.root / path.lstrip("/"))
        try:
            if any(workspace.inside(place).exists() for place in places):
                continue
            archived = {workspace.bank / name for name in (*memory.archived_files, *memory.distilled.removed)}
            if archived.isdisjoint(place.resolve() for place in places):
                message = f"The {kind} {shorten(target, 60)} leads nowhere."
                yield Finding("broken-link", file.path, line + 1, message, f"correct or remove the {kind}")
        except (MbError, OSError, ValueError):
            continue  # what is outside the project is not looked at


def in_files(memory: Memory, today: datetime.date) -> Iterator[Finding]:
    bank, latest = memory.bank, latest_day(today)
    for file in bank.live_files:
        outline = bank.outline(file)
        for code, line, text in outline.flaws:
            message, fix = _FLAWS[code]
            yield Finding(code, file.path, line + 1, message, fix.format(text=text))
        for entry in outline.entries:
            if entry.date and entry.date > latest and not entry.within:  # a body may speak of days to come
                message = f"The date {entry.date} is in the future."
                yield Finding(
                    "future-date", file.path, entry.start + 1, message, "correct it; `git blame` has the day"
                )
        yield from _broken_links(memory, file)


def unread(memory: Memory) -> Iterator[Finding]:
    """What any result leaves out, because it could not be read."""
    for path, error in memory.bank.unreadable.items():
        message = error.message.replace(f"{memory.bank.workspace.bank}{os.sep}", "")
        yield Finding("unreadable", path, 1, message, error.hint)
    for path, digest, error in memory.faults:
        yield Finding("missing-archive", path, digest.start + 1, error.message, error.hint)


def files_of_originals(memory: Memory) -> dict[Ref, str]:
    """Each original that a digest or a distilled file's marker leads to, with the path of its file."""
    distilled = {ref: replaced.path for ref, replaced in memory.distilled.refs.items()}
    return distilled | {ref: place.file for ref, place in memory.reachable.items()}


def damaged_originals(memory: Memory) -> Iterator[Finding]:
    """One warning for each archive and kind of damage. All else in such an archive is still read."""
    files = files_of_originals(memory)
    counts = Counter((ref.archive, path, memory.piece(ref).damage) for ref, path in files.items())
    for (name, path, damage), count in counts.items():
        if damage is not Damage.NONE:
            code, happened = _DAMAGE_TO_ORIGINALS[damage]
            message = f"In .mb/archive/{name}.md, {count:,} of its originals {happened}."
            fix = f"get the archive back from git; or take what is there with mb restore {shlex.quote(path)}"
            yield Finding(code, path, 1, message, fix)


def unshared_archives(memory: Memory) -> Iterator[Finding]:
    """Where git treats an archive otherwise than the file that it came from."""
    if files := {ref.archive: path for ref, path in files_of_originals(memory).items()}:
        from memorybank.archive.folding import Sharing

        sharing = Sharing(memory.bank.workspace, {memory.archives.file(n).path: f for n, f in files.items()})
        yield from sharing.leaks()
        yield from sharing.gaps()


def archived_credentials(memory: Memory) -> Iterator[Finding]:
    """One warning for each archive. It keeps its bytes, so compressing does not make a credential safe."""
    for name in memory.archives.names:
        with contextlib.suppress(MbError):
            if (found := memory.archives.credentials(name)) and memory.archives.is_own(
                memory.archives.stored(name)
            ):
                from memorybank.memory.lookup import Lookup, address_of

                lookup, ref = Lookup(memory), Ref(name, found[0][0])
                place = memory.reachable.get(ref) or Behind(memory.archives.stored(name).file, 1)
                block = lookup.tree_of(ref).blocks_in(0, found[0][1] + 1)[-1:]
                id = lookup.id_at(place.file, address_of(block[0].start if block else 0, ref))
                message = f"Its archive .mb/archive/{name}.md seems to hold a credential."
                mend = f"mb edit {id} -m TEXT, or " if ref in memory.reachable else ""
                yield Finding(
                    "credential", *place, message, f"revoke it, and take it out: {mend}mb forget {id}"
                )


def _forgotten_but_back(memory: Memory) -> Iterator[Finding]:
    from memorybank.memory.resurfaced import forgotten_but_back

    for id, path, line, is_archived in forgotten_but_back(memory):
        by_hand = f"mb forget {id}, or delete .mb/forgotten/{id} to keep it"
        message = f"The block {id} was forgotten, but is back{' in an archive' if is_archived else ''}."
        yield Finding("forgotten-entry", path, line, message, "mb check --repair" if is_archived else by_hand)


def in_memory(memory: Memory) -> Iterator[Finding]:
    yield from unread(memory)
    yield from damaged_originals(memory)
    for path, error in memory.distilled.faults.items():
        yield Finding("missing-archive", path, 1, error.message, error.hint)
    orphans = find_orphans(memory)
    for path in dict.fromkeys(record.file for record in orphans):
        lost = [record for record in orphans if record.file == path]
        message = f"No digest points at {len(lost)} of its archived entries, such as {lost[0].entry.id}."
        yield Finding("orphaned-archive", path, 1, message, "mb check --repair")
    if memory.forgotten:
        yield from _forgotten_but_back(memory)
    for record, closure in memory.unmatched:
        if not record.archived and all(old.entry.id != closure.id for old in memory.before_distilling):
            message = f"This closes {closure.id}, which matches nothing by id or by words."
            yield Finding(
                "unmatched-closure", record.file, record.line, message, "find the id with `mb log --archived`"
            )


def credentials_left(values: Collection[str], texts: Mapping[str, str]) -> Iterator[Finding]:
    """Where the files still have a credential that a write takes out. Unlabelled, it looks like none."""
    for path, text in texts.items():
        for at, line in enumerate(split_lines(text)):
            if any(value in line for value in values):
                message = "This line has the credential too."
                yield Finding("credential", path, at + 1, message, "take it out here by hand")


# Tell what work has gone on without the bank hearing of it.

_TOO_MANY = 3


class Unrecorded(NamedTuple):
    commits: int
    selection: tuple[str, ...]
    """The arguments that make git list them."""


def newest(records: Iterable[Record], today: datetime.date) -> Record | None:
    """The last entry written, not counting any that is dated in the future."""
    past = (r for r in records if r.entry.date and r.entry.date <= today.isoformat() and not r.archived)
    return max(past, key=lambda record: recency(record.entry), default=None)


def last_written(memory: Memory, today: datetime.date) -> Record | None:
    """The last entry, even if a distillation has worked it into other text since."""
    distilled = (record._replace(archived=False) for record in memory.before_distilling)
    return newest((*memory.records, *distilled), today)


def note_head(bank: Bank, file: BankFile) -> None:
    """Remember the commit at which a file was written: until it is committed, git cannot say."""
    bank.cache.put("head", file.path, file.key, head(bank.workspace.root))


def _selected(bank: Bank, *selection: str) -> Unrecorded:
    return Unrecorded(count_commits(bank.workspace.root, *selection), selection)


def _after_its_day(bank: Bank, last: Record | None) -> list[Unrecorded]:
    if not last or not last.entry.date:
        return []
    day = f"{last.entry.date}-28"[: len("2025-03-17")]  # late in the month, where it names no day
    return [_selected(bank, f"--since={day} 23:59:59", "HEAD")]


def _since_written(bank: Bank) -> list[Unrecorded]:
    """The commits since each uncommitted write that `note_head` knows of."""
    noted = {bank.cache.get("head", file.path, file.key) for file in bank.live_files}
    commits = [commit for commit in noted if isinstance(commit, str)]
    return [_selected(bank, f"{commit}..HEAD" if commit else "HEAD") for commit in commits]


def _since_committed(bank: Bank) -> list[Unrecorded]:
    answer = ask_git(bank.workspace.root, "rev-list", "-1", "HEAD", "--", str(bank.workspace.bank))
    commit = (answer or "").strip()
    return [_selected(bank, f"{commit}..HEAD")] if commit else []


def unrecorded(bank: Bank, last: Record | None) -> Unrecorded | None:
    """The commits since the last entry, or None where nothing tells when that was."""
    uncommitted = ask_git(
        bank.workspace.root, "status", "--porcelain", "--ignored", "--", str(bank.workspace.bank)
    )
    if uncommitted is None:
        return None
    if uncommitted:
        return min(_since_written(bank) or _after_its_day(bank, last), default=None)
    # The bank's last commit may have mended a typo and recorded nothing, so the longer gap counts.
    return max(_after_its_day(bank, last) + _since_committed(bank), default=None)


def unrecorded_work(bank: Bank, last: Record | None) -> Iterator[Finding]:
    found = unrecorded(bank, last)
    if found and found.commits >= _TOO_MANY:
        message = f"{found.commits} commits since the last {'entry' if last else 'change to the bank'}."
        file, line = (last.file, last.line) if last else (None, None)
        yield Finding("commits-since-entry", file, line, message, "mb update --from-git")


# Warn, straight after a write, that a budget is exceeded. Files are counted only where that is in doubt.


class _Budgeted(NamedTuple):
    """One file, or with no path the whole bank."""

    path: str | None
    files: list[BankFile]
    budget: int

    def finding(self, says: str) -> Finding:
        if self.path:
            return Finding("over-budget", self.path, 1, f"It {says}", _OVER_BUDGET_FIX)
        return Finding("over-budget", None, None, f"The bank {says}", _OVER_BUDGET_FIX)


class _Sizes:
    """What is known of the files' counts without the tokenizer."""

    def __init__(self, bank: Bank, files: Sequence[BankFile]) -> None:
        self._bank = bank
        self._bounds: dict[str, tuple[int, int]] = {}
        """By a file's key, the least and the most that it can count."""
        for file in files:
            if (tokens := bank.cached_tokens(file)) is not None:
                self._bounds[file.key] = (tokens, tokens)

    def _of(self, file: BankFile) -> tuple[int, int]:
        if file.key not in self._bounds:
            self._bounds[file.key] = self._bank.count.bounds(file.text)
        return self._bounds[file.key]

    def least(self, files: Sequence[BankFile]) -> int:
        return sum(self._of(file)[0] for file in files)

    def most(self, files: Sequence[BankFile]) -> int:
        return sum(self._of(file)[1] for file in files)


def _overflow(bank: Bank, edited: Mapping[str, BankFile]) -> Iterator[Finding]:
    live_files = [file for file in (bank.files | dict(edited)).values() if file.live]
    sizes = _Sizes(bank, live_files)
    each_file = [_Budgeted(path, [file], bank.budget(file)) for path, file in edited.items() if file.live]
    whole_bank = _Budgeted(None, live_files, bank.workspace.config.bank_budget)
    to_count, has_named_a_file = [], False
    for budgeted in (*each_file, whole_bank):
        before = [bank.files[file.path] for file in budgeted.files if file.path in bank.files]
        if sizes.least(budgeted.files) > budgeted.budget and sizes.least(before) > budgeted.budget:
            if has_named_a_file and not budgeted.path:  # in the same words, it would read as a repeat
                yield budgeted.finding(f"as a whole is over too: its budget is {budgeted.budget:,} tokens.")
            else:
                yield budgeted.finding(f"is still over its budget of {budgeted.budget:,} tokens.")
            has_named_a_file = True
        elif sizes.most(budgeted.files) > budgeted.budget:
            to_count.append(budgeted)

    # On a cold cache this loads the full tokenizer, and fills the cache so that the next write need not.
    counts = bank.tokens(list({file.path: file for each in to_count for file in each.files}.values()))
    for budgeted in to_count:
        tokens = sum(counts[file.path] for file in budgeted.files)
        if tokens > budgeted.budget:
            yield budgeted.finding(f"now has {tokens:,} tokens, over its budget of {budgeted.budget:,}.")


def overflow(bank: Bank, edited: Mapping[str, BankFile]) -> list[Finding]:
    """`bank` is as it was before the write, and `edited` has the files that it changed."""
    return bank.workspace.config.heeded(_overflow(bank, edited))
