"""One choice of what a file archives, which gives its text for any summary."""

from collections.abc import Collection, Iterator, Sequence

from memorybank.archive.contents import StandsFor
from memorybank.archive.folding import Cuts, DigestLine, Fold, Folded, stretches_of
from memorybank.features.compress.history import History, Source, outermost
from memorybank.features.compress.placing import DigestPlace, place_digests
from memorybank.features.compress.summary import Count, Summary, set_out
from memorybank.markdown.digests import history_lead
from memorybank.markdown.tree import Tree, open_tasks
from memorybank.words.display import shorten


def _task_lines(tree: Tree, sources: Sequence[Source], only: Collection[int] | None) -> Iterator[DigestLine]:
    """The entries' open tasks, each once, under a line that says where they are from."""
    carried: set[str] = set()
    for entry in (source.entry for source in sources):
        found = open_tasks(tree, entry.start, entry.end)
        tasks = [task for task in found if task.text not in carried and (only is None or task.line in only)]
        carried.update(task.text for task in tasks)
        if tasks:
            title = shorten(entry.title, 50)
            named = f'"{title}"' if title.endswith("…") else title  # the colon is no part of a cut title
            origin = " ".join(filter(None, ("Open from", entry.date, named)))
            yield from (DigestLine(""), DigestLine(f"{origin}:", (entry.start,)))
            yield from (DigestLine(task.text, (task.line,)) for task in tasks)


class FileLayout:
    def __init__(
        self,
        history: History,
        placements: Sequence[DigestPlace],
        other_folds: Sequence[Fold],
        only_tasks: Collection[int] | None = None,
        duplicates: Collection[int] = (),
    ) -> None:
        """`other_folds` are the marker for thinned text and the list of archived files, if any.

        `only_tasks` are the lines of the open tasks that the digests carry, if they have no room for all.
        """
        self.history, self.placements, self._other_folds = history, placements, other_folds
        self.sources = sorted((s for each in placements for s in each.sources), key=lambda s: s.entry.start)
        self._tasks = [list(_task_lines(history.tree, each.sources, only_tasks)) for each in placements]
        self.listed_files = [archive for fold in other_folds for archive in fold.files]
        starts = {source.entry.start for source in self.sources}
        self.cuts = Cuts(starts, history.closed, duplicates)

    def _fold(self, placement: DigestPlace, tasks: list[DigestLine], summary: Summary) -> Fold:
        entries = [source.entry for source in placement.sources]
        statements = set_out([said for entry in entries for said in summary.get(entry.start, ())])
        lead = history_lead(placement.level, len(entries), [entry.date for entry in entries if entry.date])
        body = [DigestLine(""), *statements, *tasks] if statements else tasks
        return Fold(StandsFor.HISTORY, placement.line, placement.stretches, lead, body)

    def folded(self, summary: Summary) -> Folded:
        folds = [self._fold(*pair, summary) for pair in zip(self.placements, self._tasks, strict=True)]
        return Folded(self.history.expansion, self.history.tree, [*folds, *self._other_folds])

    def text(self, summary: Summary) -> str:
        """The live file."""
        return self.folded(summary).text()


def lay_out(
    history: History, chosen: Sequence[Source], count: Count, file_list: Fold | None = None
) -> FileLayout:
    """The chosen entries go to digests, with those that are in one already. All else stays as it is,
    but for the list of archived files if there is a new one.
    """
    placements = place_digests(history, outermost([*history.archived, *chosen]), count)
    other_folds = history.other_folds
    if file_list:
        other_folds = [*(fold for fold in other_folds if fold.kind is not StandsFor.FILES), file_list]
    if any(fold.stretches for fold in other_folds):
        digested = {line for placement in placements for stretch in placement.stretches for line in stretch}
        other_folds = [
            fold._replace(stretches=stretches_of(set().union(*fold.stretches) - digested))
            for fold in other_folds
        ]
    return FileLayout(history, placements, other_folds)
