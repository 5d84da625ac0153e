"""`aged` and `dead-path`, which git gives the evidence for. Without it there are none."""

import functools
import itertools
import re
import shlex
from collections.abc import Iterator, Sequence

from memorybank.bank.bank import Bank
from memorybank.features.review.doubts import Code, Doubt
from memorybank.features.review.reading import Reviewed
from memorybank.git.ages import LineAge, commit_ages, line_ages
from memorybank.git.deletions import Deletions
from memorybank.markdown.live_state import live_state
from memorybank.memory.assertions import Stance

_MANY_COMMITS = 20
_PATH = re.compile(
    r"""
    (?<![\w./:@-]) (?:\./)? (
        (?> (?: [\w.@-]++ / )+ ) [\w.@-]*+      # src/jobs/queue.py, src/jobs/
        | [\w-]++ (?> (?: \.[a-z]\w{0,7}+ )+ )  # queue.py
    )
    """,
    re.VERBOSE | re.ASCII,
)


def _aged_in(lines: Sequence[Reviewed], ages: dict[int, LineAge]) -> Iterator[Doubt]:
    """One finding for a section: its first old statement."""
    old = [line for line in lines if line.number in ages and ages[line.number].commits >= _MANY_COMMITS]
    is_kept_up = any(line not in old and not line.is_dated for line in lines)
    for line in old[:1] if not is_kept_up else ():
        commits, commit = ages[line.number]
        why = f"It claims to be current, but was written {commits:,} commits ago, in {commit}."
        yield Doubt(line.id, Code.AGED, line.file, line.number, line.text, why, f"mb edit {line.id} -m TEXT")


def aged_doubts(bank: Bank, lines: Sequence[Reviewed]) -> Iterator[Doubt]:
    """A section in which anything was changed by hand since is taken to have been looked over."""
    history = functools.cache(lambda: commit_ages(bank.workspace.root))
    for path, in_file in itertools.groupby(
        (line for line in lines if not line.is_archived), key=lambda line: line.file
    ):
        file = bank.files[path]
        sections = [each for each in live_state(bank.outline(file)) if each.kind in ("focus", "status")]
        if file.layer == "activity" and sections and len(history()) > _MANY_COMMITS:
            ages = line_ages(file.content.path, history())
            claims = [
                line for line in in_file if line.can_be_mended and (line.is_plan or not line.is_heading)
            ]
            for section in sections:
                yield from _aged_in(
                    [each for each in claims if section.start + 1 < each.number <= section.end], ages
                )


def dead_path_doubts(bank: Bank, lines: Sequence[Reviewed]) -> Iterator[Doubt]:
    """What a log says of a file was true on its day, and so is a line that tells of the file's removal."""
    deletions = Deletions(bank)
    for line in lines:
        is_history = (line.is_dated and not line.category) or line.section == "recent"
        if is_history or not line.can_be_mended or line.assertion.stance == Stance.REVISES:
            continue
        for written in _PATH.findall(line.text):
            path = written.rstrip("./")
            if not (deletion := deletions.of(path)):
                continue
            new = deletion.renamed_to
            if new and new in line.text.replace(written, ""):
                continue
            fate = f"renamed to {new}" if new else "deleted"
            is_exact = new and line.text.count(path) == 1
            fix = f"--old {shlex.quote(path)} --new {shlex.quote(new)}" if is_exact else "-m TEXT"
            why = f"{path} was {fate} in commit {deletion.commit}."
            yield Doubt(
                line.id, Code.DEAD_PATH, line.file, line.number, line.text, why, f"mb edit {line.id} {fix}"
            )
            break
