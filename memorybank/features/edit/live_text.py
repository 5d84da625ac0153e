"""Make the live file that expands to the changed text.

Mostly it is enough to change the live lines. Where archived text changes, or would no longer find its
place, the digests are written again, less the lines that came from what has changed.
"""

from collections.abc import Iterator

from memorybank.archive.contents import StandsFor
from memorybank.archive.expansion import Expanded, Expansion, Placed, expand
from memorybank.archive.folding import (
    Cuts,
    DigestLine,
    Fold,
    Folded,
    fold_of,
    store_folded,
    stretches_of,
    without_empty_groups,
)
from memorybank.bank.bank import BankFile
from memorybank.bank.files import Change
from memorybank.errors import MbError
from memorybank.features.edit.replacements import Replacement, Replacements
from memorybank.features.forget.erase import WordJudge
from memorybank.markdown.digests import MODEL_WRITTEN, history_lead
from memorybank.markdown.lines import heading_level
from memorybank.markdown.tree import Tree
from memorybank.memory.lookup import Unfolded
from memorybank.memory.memory import Memory


def _in_live_lines(unfolded: Unfolded, replacement: Replacement) -> Replacement | None:
    """The same replacement by live line numbers, if all that it replaces is live and in one piece."""
    live = [unfolded.live_line.get(at, -1) for at in range(replacement.start, replacement.end)]
    if live:
        start = live[0]
    elif replacement.start == len(unfolded.lines):
        start = len(unfolded.live_lines)
    else:
        start = unfolded.live_line.get(replacement.start, -1)
    if start < 0 or live != list(range(start, start + len(live))):
        return None
    return replacement._replace(start=start, end=start + len(live))


def _by_live_lines(memory: Memory, unfolded: Unfolded, replacements: Replacements) -> BankFile | None:
    moved = [_in_live_lines(unfolded, each) for each in replacements.all]
    if None in moved:
        return None
    text = "".join(Replacements(filter(None, moved)).applied_to(unfolded.live_lines))
    after = memory.bank.edited(unfolded.file, text)
    expanded = expand(text, memory.bank.outline(after), memory.archives.lineage)
    return after if expanded.lines == replacements.applied_to(unfolded.lines) else None


class _Refolder:
    """Moves a file's folds to the changed text."""

    def __init__(self, unfolded: Unfolded, replacements: Replacements, tree: Tree) -> None:
        self._unfolded, self._replacements, self._tree = unfolded, replacements, tree

    def _is_replaced(self, line: int) -> bool:
        return bool(self._replacements.touching(line, line + 1))

    def _archived_lines(self, fold: Fold) -> set[int]:
        """New text stays in the archive if all that it replaces was there."""
        old = {at for stretch in fold.stretches for at in stretch}
        lines = {self._replacements.moved(at) for at in old if not self._is_replaced(at)}
        for each in self._replacements.all:
            replaced = range(each.start, each.end) or range(each.start - 1, each.end + 1)
            if old.issuperset(replaced):
                lines.update(self._replacements.new_lines(each))
        return lines

    def _change_to(self, source: int, *, whole: bool) -> Replacement | None:
        """What changes a block's own text, or with `whole` anything in it."""
        block = self._unfolded.block_at(source)
        end = (block.end if whole else block.own_end) if block else source + 1
        return self._replacements.touching(source, end)

    def _judge(self, fold: Fold) -> WordJudge:
        lines = [at for stretch in fold.stretches for at in stretch]
        erased = [self._unfolded.lines[at] for at in lines if self._is_replaced(at)]
        return WordJudge(erased, [self._unfolded.lines[at] for at in lines if not self._is_replaced(at)])

    def _body(self, fold: Fold, version: int, archived: set[int]) -> Iterator[DigestLine]:
        judge = self._judge(fold) if version == 1 else None
        is_by_model = any(MODEL_WRITTEN in line.text for line in fold.body)
        for text, sources in fold.body:
            changes = [change for at in sources if (change := self._change_to(at, whole=is_by_model))]
            if changes and (not judge or judge.tells_of_erased(text)):
                words = changes[0].words
                if not words or text.count(words[0]) != 1 or "\n" in words[1] or not words[1].strip():
                    continue
                text = text.replace(*words)
            moved = [at for at in map(self._replacements.moved, sources) if at in archived]
            yield DigestLine(text, tuple(dict.fromkeys(moved)))

    def _lead(self, fold: Fold, archived: set[int]) -> str:
        """A digest of entries counts them."""
        was = {at for stretch in fold.stretches for at in stretch}
        before = sum(entry.start in was for entry in self._unfolded.tree.outline.entries)
        entries = [entry for entry in self._tree.outline.entries if entry.start in archived]
        if fold.kind is not StandsFor.HISTORY or len(entries) in (0, before):
            return fold.lead
        return history_lead(heading_level(fold.lead), len(entries), [e.date for e in entries if e.date])

    def fold(self, expanded: Expanded) -> Fold | None:
        """None where the digest would stand for nothing."""
        fold = fold_of(expanded, self._unfolded.live_lines)
        archived = self._archived_lines(fold)
        if not fold.files and not any(self._tree.lines[at].strip() for at in archived):
            return None
        body = list(self._body(fold, expanded.record.version, archived))
        return fold._replace(
            line=self._replacements.moved(fold.line),
            stretches=stretches_of(archived),
            lead=self._lead(fold, archived),
            body=body if len(body) == len(fold.body) else without_empty_groups(body),
        )

    def placed(self) -> Iterator[Placed]:
        """The originals that are unchanged, which need not be stored again."""
        for start, end, original in self._unfolded.expansion.placed:
            if not self._replacements.touching(start, end):
                moved = self._replacements.moved(start)
                yield Placed(moved, moved + end - start, original)


def _refolded(
    memory: Memory, unfolded: Unfolded, replacements: Replacements, tree: Tree
) -> tuple[BankFile, list[Change]]:
    refolder, old = _Refolder(unfolded, replacements, tree), unfolded.expansion
    folds = [fold for expanded in old.digests if (fold := refolder.fold(expanded))]
    lines = replacements.applied_to(unfolded.lines)
    if not folds:
        return memory.bank.edited(unfolded.file, "".join(lines)), []
    expansion = Expansion(lines, old.line_end, list(refolder.placed()), old.digests)
    stored = store_folded(memory.bank, memory.archives, unfolded.file, Folded(expansion, tree, folds), Cuts())
    if not stored:
        raise MbError(
            f"The digests in {unfolded.file.path} would no longer restore, so nothing was written.",
            f"Run `mb restore {unfolded.file.path}` first.",
        )
    return stored.file, [stored.archive]


def live_file(
    memory: Memory, unfolded: Unfolded, replacements: Replacements, tree: Tree
) -> tuple[BankFile, list[Change]]:
    """The file as it will be, and any archive that its digests need. `tree` is that of the changed text."""
    if not unfolded.expansion.digests:
        after = memory.bank.edited(unfolded.file, "".join(replacements.applied_to(unfolded.lines)))
        memory.bank.remember(after, tree.outline)
        return after, []
    if changed := _by_live_lines(memory, unfolded, replacements):
        return changed, []
    return _refolded(memory, unfolded, replacements, tree)
