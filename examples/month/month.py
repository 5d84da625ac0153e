"""Live through March 2025 in a made-up project, and write down what mb said.

    python examples/month/month.py [FOLDER]

It writes README.md, memory-bank/ and .mb/ into a new FOLDER, or by default beside this script.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

OPENING = """\
# A month at Crumb

<!-- Written by month.py. -->

Crumb takes a bakery's orders for the next morning. The project is made up, but all that `mb` prints below is
real: `python examples/month/month.py` runs each command in a new git repository, on the day that is named.
[memory-bank/](memory-bank) is the bank as the month left it. Its budget is small, so a month can fill it.
"""
CONFIG = "[budgets]\nbank = 450\n"
MB_ON_A_DAY = """
import datetime, sys

class Date(datetime.date):
    @classmethod
    def today(cls, day=sys.argv.pop(1)):
        return cls.fromisoformat(day)

datetime.date = Date
from memorybank.__main__ import main
main()
"""
"""mb has no flag for what day it is, so this starts it with a calendar that is set."""

ORDINARY_DAYS = {
    5: (
        "Order form",
        "Built the order form with a quantity for each loaf. Added validation, styled the buttons and wrote"
        " nine tests. Prices are whole cents, because a float lost one cent on a dozen rolls.",
    ),
    6: (
        "Baking list",
        "Added the page that sums tomorrow's orders by dough. Tidied the templates, renamed two helpers and"
        " made the list printable on one sheet.",
    ),
    7: (
        "Cut-off time",
        "Orders for tomorrow must close at 18:00, because the sourdough is mixed then. Added a banner that"
        " counts down, and tests for the minute before and after.",
    ),
    10: (
        "Confirmation mail",
        "Customers get a mail with their order and a link to cancel it. Wrote the text and HTML versions,"
        " set up a test inbox and updated the README.",
    ),
    11: (
        "Standing orders",
        "Cafes can repeat an order every week. Added the table, the form and a nightly job that copies them."
        " The job must never run on a public holiday, when the ovens are off.",
    ),
    12: (
        "Housekeeping",
        "Updated the dependencies, fixed the linter's warnings, removed an unused stylesheet and moved the"
        " fixtures into one folder. 41 tests pass.",
    ),
    20: (
        "Allergens",
        "Each loaf lists its allergens on the form and on the label. Added icons, a migration and an admin"
        " page, and filled in the twelve loaves.",
    ),
    21: (
        "Labels",
        "Bags get a printed label with the name and the pick-up time. The label printer drops any line over"
        " 32 characters without an error, so names are shortened first.",
    ),
    24: (
        "Sold out",
        "A loaf is greyed out once its oven space is taken. Added a capacity for each dough, a counter on the"
        " admin page and seven tests.",
    ),
    25: (
        "Small fixes",
        "Fixed a typo in the mail, made the footer stick, sorted the baking list by oven and compressed the"
        " photos on the form. 63 tests pass.",
    ),
}


class Month:
    """The project's folder, the day that it is there, and the page that is written about it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.day = "2025-03-03"
        self.page = [OPENING]

    def _run(self, *command: str) -> str:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("MB_", "GIT_"))}
        env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PYTHONUNBUFFERED": "1"}
        for role in ("GIT_AUTHOR", "GIT_COMMITTER"):
            env |= {f"{role}_NAME": "Crumb", f"{role}_EMAIL": "crumb@example.invalid"}
            env[f"{role}_DATE"] = f"{self.day}T17:00:00Z"
        together = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        done = subprocess.run(command, cwd=self.folder, env=env, check=False, **together)
        if done.returncode:
            sys.exit(f"{shlex.join(command)}\n{done.stdout}")
        return done.stdout

    def git(self, *args: str) -> None:
        self._run("git", *args)

    def commit(self, message: str) -> None:
        self.git("add", "--all")
        self.git("commit", "--message", message)

    def write(self, path: str, text: str) -> None:
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_text(text, encoding="utf-8", newline="\n")

    def quietly(self, *args: str) -> str:
        return self._run(sys.executable, "-c", MB_ON_A_DAY, self.day, *args)

    def show(self, *commands: str) -> None:
        """Run each command, and put it on the page with its output."""
        steps = [f"$ {command}\n{self.quietly(*shlex.split(command)[1:])}" for command in commands]
        self.page.append(f"```console\n{''.join(steps)}```\n")

    def say(self, text: str) -> None:
        self.page.append(f"{text}\n")

    def begin(self, day: int, title: str) -> None:
        self.day = f"2025-03-{day:02}"
        self.say(f"## {day} March: {title}")

    def work(self, first: int, last: int) -> None:
        """The ordinary days from one to the other, each with its entry and its commit."""
        for day, (title, body) in ORDINARY_DAYS.items():
            if first <= day <= last:
                self.day = f"2025-03-{day:02}"
                self.quietly("update", title, "-m", body)
                self.commit(title)


def start(month: Month) -> None:
    month.git("init")
    month.write("orders/store.py", '"""All the SQL."""\n')
    month.write(".mb/config.toml", CONFIG)
    month.write("memory-bank/projectbrief.md", "# Crumb\n\nTakes a bakery's orders for the next morning.\n")
    month.write("memory-bank/activeContext.md", "# Active Context\n")
    month.write(
        "memory-bank/techContext.md",
        "# Tech Context\n\n- Python 3.12, Flask and pytest\n- All SQL is in `orders/store.py`\n",
    )
    month.begin(3, "a decision")
    month.say(
        "The bank starts as three short files. The first day's work comes with a choice, and its reason."
    )
    month.show(
        'mb update "Orders are stored" -m "Added the orders table."'
        ' --decision "Keep orders in SQLite, because one till needs no server"'
    )
    month.commit("Store orders")


def reverse_the_decision(month: Month) -> None:
    month.begin(17, "the decision is reversed")
    month.say("Six ordinary days later, each with its `mb update`, a second till arrives.")
    month.show("mb log --category decision")
    (old,) = json.loads(month.quietly("log", "--category", "decision", "--json"))["entries"]
    month.say("The new decision closes the old one, so no agent is given it as current again.")
    month.show(
        'mb update "Second till" -m "Two tills wrote at once, and SQLite locked one out."'
        f' --decision "Keep orders in PostgreSQL, because two tills write at once" --closes {old["id"]}',
        "mb log --category decision --open",
    )
    month.git("mv", "orders/store.py", "orders/database.py")
    month.commit("Move to PostgreSQL")
    month.say("The same commit renames `orders/store.py`, and nobody tells the bank.")


def review(month: Month) -> None:
    month.begin(28, "a review")
    month.show("mb review")
    findings = json.loads(month.quietly("review", "--json"))["findings"]
    (renamed,) = (finding for finding in findings if finding["code"] == "dead-path")
    month.say("Each finding comes with the command that mends it. What they replace goes to the archive.")
    month.show(renamed["fix"], "mb review --fix")
    month.commit("Review the memory")


def fit(month: Month) -> None:
    month.begin(31, "a fit")
    month.say("The bank has outgrown its budget.")
    month.show("mb status", "mb compress --fit", "mb check")
    month.commit("Fit the memory")
    month.say("This is what an agent is told on 1 April.")
    month.show("mb context")
    month.say("Nothing is lost: not the routine work, and not the decision that was reversed.")
    month.show('mb search "unused stylesheet" -n 1', "mb search SQLite --category decision -n 1")


def main() -> None:
    target = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent
    with tempfile.TemporaryDirectory() as name:
        month = Month(Path(name))
        start(month)
        month.work(4, 16)
        reverse_the_decision(month)
        month.work(18, 27)
        review(month)
        fit(month)
        for folder in ("memory-bank", ".mb"):
            if not sys.argv[1:]:  # the last run's, whose archives may have other names
                shutil.rmtree(target / folder, ignore_errors=True)
            shutil.copytree(month.folder / folder, target / folder, ignore=shutil.ignore_patterns("local"))
    (target / "README.md").write_text("\n".join(month.page), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main()
