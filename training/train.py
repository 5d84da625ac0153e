"""Learn the scorer's weights from labelled banks, and write them into the package.

    python -m training.train CHECKOUTS

Each head is a logistic regression over the signs of every passage.
"""

import argparse
import bisect
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memorybank.bank.roles import assign_roles, is_live
from memorybank.markdown.passages import passages_of
from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import Appraised, Survey
from memorybank.words.worth import ALWAYS, UNIT, WEIGHTS, Head
from training.labels import HERE, Label, LabelledBank, letters, read_banks

LEAST_BANKS = 3
"""A sign that fewer banks have is about one project, not about memory banks."""
SLACK = 0.03
"""scikit-learn's C. The labels are few, so the weights are held close to zero."""
BANK_SCALE = 3
"""Each bank has a sign of its own while learning, since a large one has fewer labels for each passage."""
MOST_COPIES = 3
LEAST_WEIGHT = 4
OF_NAME = ("role:", "file:", "file topic:", "file cue:", "in a folder")
OF_PLACE = (
    *("file kilobytes", "section:", "latest section:", "newer entries", "dated", "depth", "under:"),
    *("siblings", "elder siblings", "hundreds before", "tenths before"),
)
UNSEEN = {Head.KEEP_ANYWHERE: OF_NAME + OF_PLACE}
"""How the signs begin that a head will not be shown, and so must not lean on."""

Weights = dict[Head, dict[str, int]]


class Example(NamedTuple):
    bank: str
    signs: set[str]
    labels: list[Label]


def _holders(quote: str, text: str, ends: Sequence[int]) -> Iterator[int]:
    """The passages that have the quote, or a part of it. `text` is all of them, and `ends` their ends."""
    start = -1
    for _ in range(MOST_COPIES):
        if (start := text.find(quote, start + 1)) < 0:
            return
        yield from range(bisect.bisect_right(ends, start), bisect.bisect_left(ends, start + len(quote)) + 1)


def examples_of(bank: LabelledBank) -> list[Example]:
    """One for each passage of the live files."""
    files = {path: text for path, text in bank.texts().items() if is_live(path)}
    role_of = {path: role for role, path in assign_roles(files, {}).items()}
    examples, texts = [], []
    for path, text in files.items():
        file = Appraised(path, role_of.get(path), Tree(text))
        passages = passages_of(file.tree)
        survey = Survey(file, passages)
        for at, passage in enumerate(passages):
            signs = survey.signs(at)
            examples.append(Example(bank.repository, signs, []))
            texts.append(letters(passage.text))
    whole, ends = "".join(texts), list(itertools.accumulate(map(len, texts)))
    for label in bank.labels:
        for at in _holders(letters(label.quote), whole, ends):
            examples[at].labels.append(label)
    return examples


def _is_asked(example: Example, head: Head) -> bool:
    """Whether the head learns from this example."""
    return bool(example.labels) or head is not Head.OUTDATED


def _says_yes(label: Label, head: Head) -> bool:
    if head is Head.BRIEF:
        return label.briefing
    if head is Head.OUTDATED:
        return label.is_outdated
    # One log's labels are denser than the rest of its bank's, and would teach that logs matter most.
    return not label.is_outdated and (head is Head.KEEP_ANYWHERE or not label.of_a_log)


def _common_signs(examples: Sequence[Example]) -> set[str]:
    banks_with: Counter[str] = Counter()
    for _, of_one_bank in itertools.groupby(examples, key=lambda example: example.bank):
        banks_with.update(set().union(*(example.signs for example in of_one_bank)))
    return {sign for sign, banks in banks_with.items() if banks >= LEAST_BANKS}


def _amounts(example: Example, common: set[str]) -> dict[str, int]:
    return dict.fromkeys(example.signs & common, 1) | {f"bank {example.bank}": BANK_SCALE}


def learn(examples: Sequence[Example]) -> Weights:
    common = _common_signs(examples)
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(_amounts(example, common) for example in examples)
    table.indices, table.indptr = table.indices.astype("int32"), table.indptr.astype("int32")
    names = vectorizer.feature_names_

    weights: Weights = {}
    for head in Head:
        rows = [at for at, example in enumerate(examples) if _is_asked(example, head)]
        columns = [at for at, name in enumerate(names) if not name.startswith(UNSEEN.get(head, ()))]
        answers = [any(_says_yes(label, head) for label in examples[at].labels) for at in rows]
        model = LogisticRegression(
            C=SLACK,
            solver="liblinear",
            intercept_scaling=10,
            tol=1e-3,
            random_state=0,
        ).fit(table[rows][:, columns], answers)
        weights[head] = {ALWAYS: round(UNIT * model.intercept_[0])}
        for column, weight in zip(columns, model.coef_[0], strict=True):
            if names[column] in common and abs(UNIT * weight) >= LEAST_WEIGHT:
                weights[head][names[column]] = round(UNIT * weight)
    return weights


def write_weights(weights: Mapping[Any, dict[str, int]], file: Path) -> None:
    rows = [["sign", *weights]]
    for sign in sorted(set().union(*weights.values())):
        rows.append([sign, *(str(of_head.get(sign, "")) for of_head in weights.values())])
    file.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8", newline="\n")


def argument_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkouts", type=Path, help="has a folder OWNER+NAME for each repository")
    parser.add_argument("--labels", type=Path, default=HERE, help="has banks.tsv and labels.jsonl")
    return parser


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    banks = read_banks(args.checkouts, args.labels)
    examples = [example for bank in banks for example in examples_of(bank)]
    write_weights(learn(examples), args.output)
    print(f"Learned from {len(examples):,} passages of {len(banks)} banks: {args.output}")


if __name__ == "__main__":
    main()
