"""How often `mb search` and `mb context --task` bring back the answer to a labelled question.

    python benchmarks/found.py BANKS [search|semantic|context]...

BANKS holds a folder for each project, with its bank where mb looks for one, and `facts.jsonl`: one
object a line, with the project's folder as `bank`, a `question`, and a `quote` from the bank that
answers it. An optional `index.tsv` with the columns `name` and `folder` says where each bank is.
Each bank is copied and compressed first, so that many of the answers are in the archive.
"""

import argparse
import csv
import datetime
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from memorybank.bank.workspace import LOCATIONS, Workspace, find_workspace
from memorybank.features.context.context import context
from memorybank.features.context.request import ContextRequest
from memorybank.features.search.search import SearchRequest, search

WAYS = ("search", "semantic", "context")
RESULTS, BUDGET = 5, 2000


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).lower()


def bank_folder(banks: Path, name: str) -> Path:
    if (index := banks / "index.tsv").is_file():
        rows = csv.DictReader(index.read_text(encoding="utf-8").splitlines(), delimiter="\t")
        return next(banks / name / row["folder"] for row in rows if row["name"] == name)
    return next(banks / name / place for place in LOCATIONS if (banks / name / place).is_dir())


def compressed_copy(source: Path, root: Path) -> Workspace:
    bank = root / LOCATIONS[0]
    for file in source.rglob("*.md"):
        (bank / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, bank / file.relative_to(source))
    command = [sys.executable, "-m", "memorybank", "compress", "--bank", str(bank)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return find_workspace(bank, root)


def answer(workspace: Workspace, question: str, way: str) -> str:
    today = datetime.date.today()
    if way == "context":
        return context(workspace, ContextRequest(budget=BUDGET, task=question), today).text
    report = search(workspace, SearchRequest(question, RESULTS, semantic=way == "semantic"))
    for warning in report.warnings:
        if warning.code == "no-semantic":
            sys.exit(warning.message)
    return "\n".join(result.text for result in report.results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("banks", type=Path)
    parser.add_argument("ways", nargs="*", metavar="WAY", help="Default: search and context.")
    parser.add_argument("--facts", type=Path, help="Default: facts.jsonl in BANKS.")
    args = parser.parse_args()
    ways = args.ways or ["search", "context"]
    if not set(ways) <= set(WAYS):
        parser.error(f"the ways are {', '.join(WAYS)}")
    asked = defaultdict(list)
    with (args.facts or args.banks / "facts.jsonl").open(encoding="utf-8") as lines:
        for fact in map(json.loads, filter(str.strip, lines)):
            asked[fact["bank"]].append(fact)

    totals: Counter[str] = Counter()
    for name, facts in asked.items():
        with tempfile.TemporaryDirectory() as root:
            workspace = compressed_copy(bank_folder(args.banks, name), Path(root))
            found = {
                way: sum(letters(f["quote"]) in letters(answer(workspace, f["question"], way)) for f in facts)
                for way in ways
            }
        totals.update(found)
        print(f"{name}: " + ", ".join(f"{way} {count} of {len(facts)}" for way, count in found.items()))
    questions = sum(map(len, asked.values()))
    print(", ".join(f"{way} {totals[way] / questions:.0%}" for way in ways) + f" of {questions} questions")


if __name__ == "__main__":
    main()
