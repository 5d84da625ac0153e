import json
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

KINDS = ("identity", "state", "decision", "pitfall", "howto", "open", "outdated")


@pytest.fixture
def labelled(tmp_path):
    """Six banks in which `walrus` marks what must be kept. Only the first has `heron` in those lines."""
    index, labels = ["repository\tcommit\tfolder"], []
    for number in range(6):
        repository = f"owner/bank{number}"
        lines = [f"- The walrus {'heron ' * (number == 0)}speaks of {kind}" for kind in KINDS]
        filler = [f"- Badger {n} digs a hole under stall {n * 7}" for n in range(1100)]
        file = tmp_path / repository.replace("/", "+") / "bank/notes.md"
        file.parent.mkdir(parents=True)
        file.write_text("\n".join(filler[:900] + lines + filler[900:]) + "\n")
        index.append(f"{repository}\t0\tbank")
        for at, kind in enumerate(KINDS):
            place = {"file": "bank/notes.md", "line": 901 + at, "span": [2, len(lines[at])]}
            labels.append({"repository": repository, **place, "kind": kind, "briefing": kind != "outdated"})
    (tmp_path / "banks.tsv").write_text("\n".join(index) + "\n")
    (tmp_path / "labels.jsonl").write_text("".join(json.dumps(label) + "\n" for label in labels))
    return tmp_path


def run(script, folder, *args):
    command = [sys.executable, "-m", f"training.{script}", folder, *args, "--labels", folder]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True, check=True).stdout


def test_it_learns_the_words_that_several_banks_have(labelled):
    run("train", labelled, "--output", labelled / "weights.tsv")
    rows = (line.split("\t") for line in (labelled / "weights.tsv").read_text().splitlines())
    keep = {sign: weight for sign, weight, *_ in rows}
    assert keep["sign"] == "keep" and int(keep["word:walrus"]) > 0 > int(keep["word:badger"])
    assert "word:heron" not in keep


def test_cross_validation_runs_the_command_with_what_the_other_banks_taught(labelled):
    assert "context: briefing facts: 100% of 36\n" in run(
        "cross_validate", labelled, "context", "--folds", "2"
    )
