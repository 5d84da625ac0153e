"""A short tour of mb, on a copy of the Tidewatch example. Run it with the Python that has mb."""

import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parent / "tidewatch"
REWRITE = EXAMPLE.with_name("tidewatch-draft")
"""A model wrote this beforehand, so that the tour needs none."""
APPLY = "distill --apply"

STEPS = [
    ("Adopt the bank: add the files that it lacks, and teach agents the routine.", "init"),
    ("Before starting work, look at it. progress.md is over its budget.", "status"),
    (
        "After a task, record the result and what was learnt.",
        'update "Early-closing notices" -m "Booked windows are recomputed on each surge update."'
        ' --gotcha "Phones in battery saver get a push up to 15 minutes late"',
    ),
    ("Ask what is no longer true, and archive what is certain.", "review --fix"),
    (
        "Correct a fact. The old words are archived.",
        'edit techContext --old "PostgreSQL 16" --new "PostgreSQL 17"',
    ),
    ("Start a draft. This is what your agent is told.", "distill progress"),
    ("A model's rewrite is now in the draft. Check it, and make it the bank.", APPLY),
    ("The old text is still found.", 'search "which hour occurs twice in autumn?" --limit 1'),
    ("Take that back.", "undo"),
    ("With no model, make it fit. What goes is kept in .mb/archive/, behind a digest.", "compress --fit"),
    ("And the gate for CI passes.", "check"),
]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copytree(EXAMPLE, Path(folder, EXAMPLE.name))
        for remark, command in STEPS:
            if command == APPLY:
                shutil.copytree(REWRITE, copy / ".mb/draft", dirs_exist_ok=True)
            print(f"\n# {remark}\n$ mb {command}", flush=True)
            subprocess.run([sys.executable, "-m", "memorybank", *shlex.split(command)], cwd=copy, check=True)


if __name__ == "__main__":
    main()
