"""Read the labelled banks. The project has only the labels' addresses, so their words come from the banks."""

import csv
import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent


class Label(NamedTuple):
    file: str
    """From the root of the repository."""
    quote: str
    kind: str
    briefing: bool
    of_a_log: bool
    """Whether it was chosen from one log, as against from the whole bank."""
    by: str = ""
    """For an outdated statement, the one that shows it to be false."""

    @property
    def is_outdated(self) -> bool:
        return self.kind == "outdated"


class LabelledBank(NamedTuple):
    repository: str
    root: Path
    folder: Path
    labels: list[Label]

    def texts(self) -> dict[str, str]:
        """The Markdown files by their paths in the bank."""
        files = sorted(self.folder.rglob("*.md"))
        return {file.relative_to(self.folder).as_posix(): _read(file) for file in files}


def letters(text: str) -> str:
    """A quote counts whatever its markup, spacing and case."""
    return "".join(filter(str.isalnum, text)).lower()


def _read(file: Path) -> str:
    return file.read_bytes().decode("utf-8-sig", "replace")


def _quote(root: Path, place: dict[str, Any]) -> str:
    start, end = place["span"]
    return str(_read(root / place["file"]).split("\n")[place["line"] - 1][start:end])


def _label(root: Path, row: dict[str, Any]) -> Label:
    by = _quote(root, row["by"]) if "by" in row else ""
    return Label(
        row["file"], _quote(root, row), row["kind"], row.get("briefing", False), row.get("log", False), by
    )


def read_banks(checkouts: Path, labels: Path = HERE) -> list[LabelledBank]:
    """`checkouts` has a folder `OWNER+NAME` for each repository, and `labels` the two lists."""
    rows = defaultdict(list)
    for line in (labels / "labels.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        rows[row["repository"]].append(row)
    banks = []
    with (labels / "banks.tsv").open(encoding="utf-8") as index:
        for listed in csv.DictReader(index, delimiter="\t"):
            repository = listed["repository"]
            root = checkouts / repository.replace("/", "+")
            if not (root / listed["folder"]).is_dir():
                raise SystemExit(f"{root / listed['folder']} is missing. See training/README.md.")
            found = [_label(root, row) for row in rows[repository]]
            banks.append(LabelledBank(repository, root, root / listed["folder"], found))
    return banks
