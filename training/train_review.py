"""Learn the weights by which `mb review` ranks its guesses, and write them into the package.

    python -m training.train_review CHECKOUTS [--folds 5]

With `--folds` it writes nothing, and measures each bank with what the others taught.
"""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from memorybank.bank.roles import assign_roles, is_live
from memorybank.features.review.outdated import CREDIT_SHARE, signs_of_pair, suspects, witnesses_of
from memorybank.features.review.ranking import REVIEW_WEIGHTS, Column, evidence_of, review_weights
from memorybank.features.review.reading import Reviewed, lines_with_signs
from memorybank.markdown.tree import Tree
from memorybank.memory.appraisal import Appraised
from memorybank.words.worth import ALWAYS, UNIT
from training.labels import LabelledBank, letters, read_banks
from training.train import BANK_SCALE, LEAST_WEIGHT, SLACK, argument_parser, write_weights

LEAST_BANKS = 5
PAIR_SLACK = 0.1
OF_WORDS = ("word:", "first:", "parent:", "above:", "label:", "file:", "code:")
"""The labels are too few to learn single words from."""
ONE_IN = 5
"""So few of the pairs with no label are learned from."""
FINDINGS, CHARACTERS = 20, 400


class Studied(NamedTuple):
    """One bank. The lists have an item for each line."""

    name: str
    lines: list[Reviewed]
    signs: list[set[str]]
    refuted: list[set[int]]
    """The numbers of the labels that call it outdated."""
    refutes: list[set[int]]
    """Those of the labels that give it as their evidence."""
    pairs: list[tuple[int, int, list[str]]]
    labels: int


def study(bank: LabelledBank) -> Studied:
    texts = {path: text for path, text in bank.texts().items() if is_live(path)}
    role_of = {path: role for role, path in assign_roles(texts, {}).items()}
    labels = [label for label in bank.labels if label.is_outdated]
    quotes = [(letters(label.quote), letters(label.by)) for label in labels]
    found = Studied(bank.repository, [], [], [], [], [], len(labels))
    for path, text in texts.items():
        for line, signs in lines_with_signs(Appraised(path, role_of.get(path), Tree(text))):
            found.lines.append(line)
            found.signs.append({sign for sign in signs if not sign.startswith(OF_WORDS)})
            opening, whole = letters(line.text[:CHARACTERS]), letters(line.text)
            found.refuted.append({number for number, (quote, _) in enumerate(quotes) if quote in opening})
            found.refutes.append({number for number, (_, by) in enumerate(quotes) if by and by in whole})
    witnesses = witnesses_of(found.lines)
    for at, line in enumerate(found.lines):
        for near in witnesses.on_subject(at):
            found.pairs.append((at, near.at, signs_of_pair(line, found.lines[near.at], near)))
    return found


def _fit(rows: Iterable[dict[str, int]], answers: Sequence[bool], slack: float) -> dict[str, int]:
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform(rows)
    table.indices, table.indptr = table.indices.astype("int32"), table.indptr.astype("int32")
    model = LogisticRegression(C=slack, solver="liblinear", intercept_scaling=10, tol=1e-3, random_state=0)
    weights = (round(UNIT * weight) for weight in model.fit(table, answers).coef_[0])
    named = zip(vectorizer.feature_names_, weights, strict=True)
    return {
        sign: weight for sign, weight in named if abs(weight) >= LEAST_WEIGHT and not sign.startswith("bank ")
    }


def _rescored(bank: Studied) -> list[Reviewed]:
    """The lines as the present weights judge them."""
    return [
        line._replace(
            suspicion=evidence_of(signs, Column.SUSPICION), credit=evidence_of(signs, Column.CREDIT)
        )
        for line, signs in zip(bank.lines, bank.signs, strict=True)
    ]


def _usual_strength(banks: Sequence[Studied]) -> float:
    """That of the best pair of an average statement."""
    best: dict[tuple[str, int], float] = {}
    for bank in banks:
        lines = _rescored(bank)
        for at, other, signs in bank.pairs:
            strength = evidence_of(signs, Column.PAIR) + CREDIT_SHARE * lines[other].credit
            best[bank.name, at] = max(strength, best.get((bank.name, at), strength))
    return statistics.fmean(best.values())


def learn(banks: Sequence[Studied]) -> None:
    """Puts the weights in the place of those that this process has read."""
    banks_with = Counter(sign for bank in banks for sign in set().union(*bank.signs))
    rows = [
        {sign: 1 for sign in signs if banks_with[sign] >= LEAST_BANKS} | {f"bank {bank.name}": BANK_SCALE}
        for bank in banks
        for signs in bank.signs
    ]
    pair_rows, pair_answers = [], []
    for bank in banks:
        for number, (at, other, signs) in enumerate(bank.pairs):
            is_true = bool(bank.refuted[at] & bank.refutes[other])
            if is_true or (not bank.refuted[at] and number % ONE_IN == 0):
                pair_rows.append(dict.fromkeys(signs, 1))
                pair_answers.append(is_true)
    weights = review_weights()
    weights[Column.SUSPICION] = _fit(rows, [bool(each) for bank in banks for each in bank.refuted], SLACK)
    weights[Column.CREDIT] = _fit(rows, [bool(each) for bank in banks for each in bank.refutes], SLACK)
    weights[Column.PAIR] = _fit(pair_rows, pair_answers, PAIR_SLACK)
    weights[Column.PAIR][ALWAYS] = -round(UNIT * _usual_strength(banks))


def found_in(bank: Studied) -> int:
    """How many of the bank's labels are among the first findings."""
    lines = _rescored(bank)
    refuted = {id(line): labels for line, labels in zip(lines, bank.refuted, strict=True)}
    first_of_block: dict[str, Reviewed] = {}
    for suspect in suspects(lines):
        first_of_block.setdefault(suspect.line.id, suspect.line)
    return len(set().union(*(refuted[id(line)] for line in list(first_of_block.values())[:FINDINGS])))


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--output", type=Path, default=REVIEW_WEIGHTS)
    parser.add_argument("--folds", type=int)
    args = parser.parse_args()
    labelled = read_banks(args.checkouts, args.labels)
    banks = [study(bank) for bank in labelled if any(label.is_outdated for label in bank.labels)]
    if not args.folds:
        learn(banks)
        write_weights(review_weights(), args.output)
        print(f"Learned from {len(banks)} banks: {args.output}")
        return
    found = 0
    for fold in range(args.folds):
        learn([bank for at, bank in enumerate(banks) if at % args.folds != fold])
        found += sum(map(found_in, banks[fold :: args.folds]))
    labels = sum(bank.labels for bank in banks)
    print(f"{found / labels:.0%} of {labels} outdated statements in {FINDINGS} findings ({found})")


if __name__ == "__main__":
    main()
