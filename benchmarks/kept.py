"""How many must-keep statements are still live once a log is cut to a quarter of its tokens.

    python benchmarks/kept.py BANKS [--labels FILE] [--share 0.25]

BANKS holds a folder for each project, and `facts.jsonl`: one object a line, with the project's folder as
`bank`, the log's path in it as `file`, and a `quote` from the log. One whose `keep` is false is skipped.
Each log is copied and compressed alone, with `--undated`. A log that stays over its budget scores nothing.
The baseline keeps the newest entries whole, as many as fit.
"""

import argparse
import datetime
import json
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from memorybank.bank.files import read_text
from memorybank.bank.workspace import find_workspace
from memorybank.features.compress.compress import compress
from memorybank.features.compress.workload import CompressRequest
from memorybank.markdown.lines import split_lines
from memorybank.markdown.outline import recency
from memorybank.markdown.outlining import read_outline
from memorybank.words.tokens import TokenCounter

count = TokenCounter()


def letters(text: str) -> str:
    """A quote counts whatever its markup, spacing and case."""
    return "".join(filter(str.isalnum, text)).lower()


def compressed(log: Path, budget: int) -> str:
    with tempfile.TemporaryDirectory() as root:
        copy = Path(root, "memory-bank", "log.md")
        copy.parent.mkdir()
        shutil.copyfile(log, copy)
        workspace = find_workspace(str(copy.parent), Path(root))
        report = compress(
            workspace, CompressRequest([copy.name], budget, undated=True), datetime.date.today()
        )
        return read_text(copy).text if report.met else ""


def newest(log: Path, budget: int) -> str:
    """Line by line, from the newest entry back. In a log without dates, from its end."""
    text = read_text(log).text
    lines = split_lines(text)
    entries = sorted(read_outline(text).entries, key=recency, reverse=True)
    order = [at for entry in entries for at in range(entry.start, entry.lead_end)] or range(len(lines))[::-1]
    kept = []
    for at in order:
        if (budget := budget - count(lines[at])) < 0:
            break
        kept.append(at)
    return "".join(lines[at] for at in sorted(kept))


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("banks", type=Path)
    parser.add_argument("--labels", type=Path, help="default: BANKS/facts.jsonl")
    parser.add_argument("--share", type=float, default=0.25, help="the share of its tokens that a log keeps")
    args = parser.parse_args()
    logs = defaultdict(list)
    for line in (args.labels or args.banks / "facts.jsonl").read_text(encoding="utf-8").split("\n"):
        if line.strip() and (fact := json.loads(line)).get("keep", True):
            logs[f"{fact['bank']}/{fact['file']}"].append(letters(fact["quote"]))
    if not logs:
        parser.error("no statement is labelled as one to keep")

    totals: Counter[str] = Counter()
    print(f"{'labels':>8}{'mb':>8}{'newest':>8}  log")
    for name, quotes in logs.items():
        log = args.banks / name
        budget = int(count(read_text(log).text) * args.share)
        row = {"labels": len(quotes)}
        for method, cut in (("mb", compressed), ("newest", newest)):
            row[method] = sum(map(letters(cut(log, budget)).__contains__, quotes))
        totals.update(row)
        print("".join(f"{number:8}" for number in row.values()) + f"  {name}")
    shares = (f"{totals[method] / totals['labels']:8.0%}" for method in ("mb", "newest"))
    print(f"{totals['labels']:8}{''.join(shares)}  in all")


if __name__ == "__main__":
    main()
