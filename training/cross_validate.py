"""Measure the real commands on each labelled bank, with weights that were learned without that bank.

python -m training.cross_validate CHECKOUTS [MEASURE]...

context, hook   the briefing facts, and the outdated statements, in what an agent reads first
fit             the must-keep statements still live when a whole bank is cut to a quarter
digests         the same, when one log is
search, task    the answers in five results, and in a context of 2,000 tokens; these need --questions
"""

import contextlib
import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from memorybank.bank.roles import is_live
from memorybank.cli.main import run
from memorybank.words import worth
from memorybank.words.tokens import TokenCounter
from training.labels import LabelledBank, letters, read_banks
from training.train import argument_parser, examples_of, learn, write_weights

LARGE = 12_000
"""In tokens. Most of a smaller bank fits in a context anyway, and a quarter of it is mostly headings."""

count = TokenCounter()


class Question(NamedTuple):
    text: str
    answer: str


class Trial(NamedTuple):
    """One labelled bank, and a copy of it that may be changed."""

    bank: LabelledBank
    copy: Path
    questions: Sequence[Question]

    def mb(self, *args: object) -> str:
        with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
            with contextlib.chdir(self.copy.parent), contextlib.redirect_stdout(output):
                code = run([str(arg) for arg in args])
            if code > 1:
                raise SystemExit(f"mb {args[0]} exited {code} on {self.bank.repository}.")
            output.seek(0)
            return output.read()

    def live_texts(self) -> list[str]:
        texts = self.bank._replace(folder=self.copy).texts()
        return [text for path, text in texts.items() if is_live(path)]

    def size(self) -> int:
        return sum(map(count, self.live_texts()))


Outcomes = dict[str, list[bool]]
"""For each figure, whether each of its labels was met."""


def _found_in(text: str, quotes: Iterable[str]) -> list[bool]:
    whole = letters(text)
    return [letters(quote) in whole for quote in quotes]


def _briefed(trial: Trial, way: str, text: str) -> Outcomes:
    if trial.size() < LARGE:
        return {}
    labels = trial.bank.labels
    return {
        f"{way}: briefing facts": _found_in(text, (label.quote for label in labels if label.briefing)),
        f"{way}: outdated statements": _found_in(
            text, (label.quote for label in labels if label.is_outdated)
        ),
    }


def context(trial: Trial) -> Outcomes:
    return _briefed(trial, "context", trial.mb("context"))


def hook(trial: Trial) -> Outcomes:
    answer = json.loads(trial.mb("context", "--inject"))
    return _briefed(trial, "hook", answer["hookSpecificOutput"]["additionalContext"])


def fit(trial: Trial) -> Outcomes:
    if (size := trial.size()) < LARGE:
        return {}
    trial.mb("compress", "--fit", "--budget", size // 4)
    live = "\n".join(trial.live_texts()) if trial.size() <= size // 4 else ""
    quotes = [label.quote for label in trial.bank.labels if not (label.is_outdated or label.of_a_log)]
    return {"fit: must-keep statements": _found_in(live, quotes)}


def digests(trial: Trial) -> Outcomes:
    quotes_of = defaultdict(list)
    for label in trial.bank.labels:
        if label.of_a_log:
            log = trial.copy / (trial.bank.root / label.file).relative_to(trial.bank.folder)
            quotes_of[log].append(label.quote)
    kept = []
    for log, quotes in quotes_of.items():
        budget = count(log.read_text(encoding="utf-8-sig")) // 4
        trial.mb("compress", log, "--budget", budget, "--undated")
        after = log.read_text(encoding="utf-8-sig")
        kept += _found_in(after if count(after) <= budget else "", quotes)
    return {"digests: must-keep statements": kept}


def _answered(trial: Trial, ask: Callable[[str], str]) -> list[bool]:
    """The bank is compressed first, so that many of the answers are in the archive."""
    trial.mb("compress")
    return [letters(question.answer) in letters(ask(question.text)) for question in trial.questions]


def search(trial: Trial) -> Outcomes:
    def ask(question: str) -> str:
        report = json.loads(trial.mb("search", "--json", "--limit", 5, "--", question))
        return "\n".join(result["text"] for result in report["results"])

    return {"search: answers": _answered(trial, ask)}


def task(trial: Trial) -> Outcomes:
    def ask(question: str) -> str:
        return trial.mb("context", "--budget", 2000, f"--task={question}")

    return {"task: answers": _answered(trial, ask)}


MEASURES = {measure.__name__: measure for measure in (context, hook, fit, digests, search, task)}


@contextlib.contextmanager
def weights_from(file: Path) -> Iterator[None]:
    worth.weights_of.cache_clear()
    with mock.patch.object(worth, "WEIGHTS", file):
        yield
    worth.weights_of.cache_clear()


def held_out(banks: Sequence[LabelledBank], folds: int) -> Iterator[LabelledBank]:
    """Each bank, while the weights in use are ones that were learned without it."""
    examples = {bank.repository: examples_of(bank) for bank in banks}
    by_size = sorted(banks, key=lambda bank: -len(examples[bank.repository]))
    for fold in range(folds):
        tested = by_size[fold::folds]
        seen = [example for bank in banks if bank not in tested for example in examples[bank.repository]]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "weights.tsv")
            write_weights(learn(seen), file)
            with weights_from(file):
                yield from tested


def measure_bank(bank: LabelledBank, measure: str, questions: Sequence[Question]) -> Outcomes:
    with tempfile.TemporaryDirectory() as root:
        copy = Path(root, "memory-bank")
        for file in bank.folder.rglob("*.md"):
            target = copy / file.relative_to(bank.folder)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
        return MEASURES[measure](Trial(bank, copy, questions))


def read_questions(file: Path | None) -> dict[str, list[Question]]:
    """By the name of the bank's checkout."""
    questions = defaultdict(list)
    for line in file.read_text(encoding="utf-8").splitlines() if file else ():
        row = json.loads(line)
        if row.get("question"):
            questions[row["bank"]].append(Question(row["question"], row["quote"]))
    return questions


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("measures", nargs="*", metavar="MEASURE", help="default: all but search and task")
    parser.add_argument("--folds", type=int, default=6)
    parser.add_argument("--questions", type=Path, help="in the format of benchmarks/found.py")
    args = parser.parse_args()
    measures = args.measures or ["context", "hook", "fit", "digests"]
    if not set(measures) <= set(MEASURES):
        parser.error(f"the measures are {', '.join(MEASURES)}")
    if {"search", "task"} & set(measures) and not args.questions:
        parser.error("search and task need --questions")
    questions = read_questions(args.questions)

    totals: Outcomes = defaultdict(list)
    for bank in held_out(read_banks(args.checkouts, args.labels), args.folds):
        for measure in measures:
            for figure, met in measure_bank(bank, measure, questions[bank.root.name]).items():
                totals[figure] += met
    for figure, met in sorted(totals.items()):
        if met:
            print(f"{figure}: {sum(met) / len(met):.0%} of {len(met)}")


if __name__ == "__main__":
    main()
