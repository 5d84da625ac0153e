"""Make a draft the bank, and take that back. Both keep all the text that they replace."""

import datetime
import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from memorybank.archive.contents import Archive, How, Part, StandsFor, WrittenLine
from memorybank.archive.folding import Cuts, Sharing, whole_file_archive
from memorybank.bank.bank import BankFile
from memorybank.bank.draft import Start
from memorybank.bank.files import Change, TextFile, refuse_large_file
from memorybank.errors import Finding, MbError
from memorybank.features.check.put_back import ready_for_more
from memorybank.features.distill.carrying import difference, hashed_blocks, with_blocks, words_part
from memorybank.features.distill.subject import Subject
from memorybank.features.edit.revision import Revision
from memorybank.features.merge.diff3 import merge_two
from memorybank.markdown.blocks import Kind
from memorybank.markdown.digests import without_markers
from memorybank.markdown.lines import line_end, with_line_end
from memorybank.markdown.outline import Conventions
from memorybank.markdown.pins import with_marker
from memorybank.markdown.tree import Tree
from memorybank.memory.distilled import ReplacedFile
from memorybank.memory.lookup import Lookup, Unfolded
from memorybank.memory.memory import Memory, Record
from memorybank.memory.replacements import Replacement, Why
from memorybank.words.display import shorten
from memorybank.words.likeness import line_set
from memorybank.words.patterns import regex

# From the draft to the bank.


def _front_matter(tree: Tree) -> str:
    return "".join(tree.own_text(block) for block in tree.blocks[:1] if block.kind is Kind.FRONT_MATTER)


def _finished(text: str, old: Unfolded | None, conventions: Conventions) -> Tree:
    """With the front matter and the line ends of the file that it replaces, since hosts act on the former."""
    text = text.strip("\n") + "\n"
    if old and (front := _front_matter(old.tree)):
        text = ready_for_more(front, "\n") + text.removeprefix(_front_matter(Tree(text, conventions)))
    return Tree(with_line_end(text, old.expansion.line_end if old else "\n"), conventions)


class Application:
    """Works out the changes. After `changes`, `files` has each file that is written, as it will be."""

    def __init__(
        self, subject: Subject, start: Start, texts: Mapping[str, str], today: datetime.date
    ) -> None:
        self._subject, self._start, self._texts, self._today = subject, start, texts, today
        self._memory, self._bank = subject.memory, subject.bank
        self._archives: dict[Change, str] = {}
        self.files: dict[str, BankFile] = {}

    def _archive(self, path: str, part: Part) -> str:
        """Store all that the file says now, and give the archive's name. `part` has all but the slots."""
        if old := self._subject.files.get(path):
            file = self._memory.returning(path) if old.went_whole else old.file
            archive = whole_file_archive(self._bank, file, old.expansion, old.tree, Cuts())
            archive = archive._replace(whole_file=file.content.exists or old.went_whole)
        else:
            archive = Archive(self._bank.workspace.bank_name, path, "\n", [], [Part([])])
        slots = next(filter(None, archive.parts)).slots
        part = part._replace(
            slots=slots, kind=StandsFor.DISTILLED, after=self._memory.distilled.marked.get(path, ())
        )
        name, change = self._memory.archives.add(archive._replace(parts=[part]))
        self._archives[change] = path
        if old and self._memory.distilled.expansion(name).text != old.expansion.text:
            raise MbError(
                f"{path} would not restore to the same text, so nothing was written.",
                "`mb status` shows what is odd in it.",
            )
        return name

    def _is_as_it_was(self, path: str, tree: Tree) -> bool:
        """Whether it was distilled before, and neither the bank nor the draft has changed it since."""
        old = self._subject.files.get(path)
        is_same = old and without_markers(old.file.text).strip() == "".join(tree.lines).strip()
        return bool(is_same) and self._subject.unseen(path) == []

    def _closers_of_other_files(self) -> Iterator[Record]:
        """What they closed must stay closed, though the draft has left them out."""
        elsewhere = (r for r in self._memory.records if r.closed and r.file not in self._subject.files)
        closers = {self._memory.closer_of.get(record.entry.id) for record in elsewhere}
        return (record for record in self._subject.records if record.entry in closers and record.entry.closes)

    def _closures(self) -> list[Change]:
        revision = Revision(self._memory, self._today)
        for record in self._closers_of_other_files():
            revision.retire(record, Why(How.SWEPT, "it was distilled"))
        return revision.changes()

    def changes(self) -> list[Change]:
        """The archives come first, and the files that go come last, so that no text is ever nowhere."""
        subject, bank = self._subject, self._bank
        gone = [path for path in subject.files if path not in self._texts]
        had_text = [path for path in gone if path in bank.files or subject.files[path].went_whole]
        notes = sorted(set(self._start.notes) - self._memory.distilled.commit_notes)
        # The first file is the one that leads to the files and the notes that have no marker of their own.
        part = Part([], files=[self._archive(path, Part([])) for path in had_text], notes=notes)
        for path in dict.fromkeys([*(path for path in subject.files if path in self._texts), *self._texts]):
            tree = _finished(self._texts[path], subject.files.get(path), subject.conventions)
            if part.files or part.notes or not self._is_as_it_was(path, tree):
                written = list(map(WrittenLine, hashed_blocks(tree).values()))
                name = self._archive(path, part._replace(written=written))
                self.files[path] = bank.edited(bank.file_at(path), with_marker(tree, name))
                refuse_large_file(path, self.files[path].content.data)
                part = Part([])

        sharing = Sharing(bank.workspace, {change.path: path for change, path in self._archives.items()})
        changes = [*sharing.keeping_private(), *self._archives, *self._closures()]
        for path, file in self.files.items():
            changes.append(Change(file.content.path, bank.file_at(path).content.data, file.content.data))
        removed = (bank.files[path].content for path in gone if path in bank.files)
        return [*changes, *(Change(content.path, content.data, None) for content in removed)]


# And back.

_CONFLICT_MARKER = regex(r"(?m)^(?:[<|>]{7} .*|={7}\r?)\n")
"""Where two branches both distilled a file, the markers are no text that was written since."""


class Reversal:
    """Gives distilled files their earlier text, with all that was written into them since."""

    def __init__(self, memory: Memory, today: datetime.date) -> None:
        self._memory, self._bank, self._distilled = memory, memory.bank, memory.distilled
        self._conventions, self._today = memory.bank.workspace.config.conventions, today
        self.texts: dict[str, str | None] = {}
        """By path, what each file is to be. None for one that the distillation made, and that goes."""
        self.archives: dict[str, str] = {}
        """By its path, the archive of each file that comes back."""
        self.warnings: list[Finding] = []

    def _corrections(self, path: str, gone: set[str]) -> Iterator[Finding]:
        """`gone` are the hashes of the distilled words that the file no longer has."""
        lookup, fix = Lookup(self._memory), "make the same change in the restored text, if it says this too"
        for retired in (each for each in self._memory.archives.retired if each.file == path):
            hashes = set(map(words_part, hashed_blocks(lookup.tree_of(retired.ref)).values()))
            if hashes & gone:
                gone -= hashes
                message = (
                    f"This was {retired.retirement.how} after distilling: {shorten(retired.entry.title, 80)}"
                )
                yield Finding("not-carried-back", path, 1, message, fix)
        if gone:
            message = f"{len(gone):,} of its distilled blocks were changed or deleted by hand."
            yield Finding("not-carried-back", path, 1, message, fix)

    def _earlier(self, path: str, text: str, names: Sequence[str]) -> str | None:
        """`text` is the file at some time, and `names` are the archives of what it was distilled from."""
        if not names:
            return text
        versions, written = [], Counter[str]()
        for replaced in (self._distilled.replaced[name] for name in names):
            written += Counter(line.hash for line in replaced.part.written)
            own = self._distilled.expansion(replaced.name).text
            earlier = self._earlier(path, own, replaced.part.after) if replaced.archive.whole_file else None
            versions += [] if earlier is None else [earlier]
        text = _CONFLICT_MARKER.sub("", text) if names[1:] else text
        tree = Tree(without_markers(text), self._conventions)
        still_there = map(words_part, hashed_blocks(tree).values())
        self.warnings += self._corrections(path, set(map(words_part, written)).difference(still_there))
        old = functools.reduce(
            lambda one, other: merge_two(one, other, line_end(one)).text, dict.fromkeys(versions or [""])
        )
        if added := difference(tree, written.elements()).added:
            return with_blocks(old, tree, added, self._conventions)
        return old if versions else None

    def add_file(self, path: str) -> None:
        """A distilled file, with the files that went when it was distilled."""
        if fault := self._distilled.faults.get(path):
            raise MbError(f"{path} cannot be restored. {fault.message}", fault.hint)
        if path not in self.texts and (names := self._distilled.marked.get(path)):
            self.texts[path] = self._earlier(path, self._memory.expand(self._bank.files[path]).text, names)
            for replaced in self._distilled.behind(names):
                if replaced.was_removed:
                    self.add_removed(replaced)

    def add_removed(self, replaced: ReplacedFile) -> None:
        """A file that has been made under its name since goes below the text that comes back."""
        path, own = replaced.path, self._distilled.expansion(replaced.name).text
        self.add_file(path)
        old = self._earlier(path, own, replaced.part.after)
        later = self.texts.get(path, self._bank.files[path].text if path in self._bank.files else None)
        if old is not None and not (later and self._memory.is_same_file(path, old, later)):
            end = line_end(old)
            self.texts[path] = ready_for_more(old, end) + end + later if later else old
            self.archives[path] = replaced.name

    def changes(self) -> list[Change]:
        """What only the distilled files said goes to the archive, as after `mb undo`."""
        revision, why = Revision(self._memory, self._today), Why(How.UNDONE, "the earlier text was restored")
        staying = line_set("\n".join(filter(None, self.texts.values())))
        for path, text in self.texts.items():
            file = (
                self._memory.returning(path, self.archives[path])
                if path in self.archives
                else self._bank.files[path]
            )
            removed = file._replace(content=TextFile(file.content.path, None))
            revision.give(removed if text is None else self._bank.edited(file, text))
            now = revision.unfolded(path)
            for block in hashed_blocks(now.tree):
                if block.kind is not Kind.SECTION and not line_set(now.tree.own_text(block)) <= staying:
                    revision.replace(now, Replacement(block.start, block.own_end, [], why))
        return revision.changes()
