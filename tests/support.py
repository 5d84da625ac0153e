"""A real folder to run the real command line in."""

import contextlib
import datetime
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from memorybank.cli.main import run
from memorybank.words.tokens import full_encoding

REPOSITORY = Path(__file__).resolve().parent.parent
MB = [sys.executable, "-m", "memorybank"]
IS_LONG_RUN = os.environ.get("HYPOTHESIS_PROFILE") == "long"


def today(separator="-", *, days=0):
    return (datetime.date.today() + datetime.timedelta(days=days)).isoformat().replace("-", separator)


def tokens(text):
    """A count of the whole text at once, as against mb's own, which is by line and cached."""
    return len(full_encoding().encode_ordinary(text))


def is_insertion(before, after):
    """Whether `after` is `before` with something added in one place."""
    same = next((at for at, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), len(before))
    return len(after) > len(before) and after[same:].endswith(before[same:])


def chores(count, *, first=0, level=3):
    """Dated entries, oldest first, of about 50 tokens each."""
    start = datetime.date(2020, 1, 1)
    return "".join(
        f"{'#' * level} {start + datetime.timedelta(days=n)} - Chore {n}\n\n"
        f"Moved queue {n} to shard {n * 7 % 97} because retries piled up. "
        f"Added {n % 9} tests, renamed the worker and tidied the imports in its module.\n\n"
        for n in range(first, first + count)
    )


@dataclass
class Result:
    code: int
    out: str
    err: str


class Project:
    def __init__(self, root):
        self.root = Path(root).resolve()
        self.root.mkdir(parents=True, exist_ok=True)
        self.bank = self.root / "memory-bank"

    def write(self, path, content):
        """`path` is from the root. Text is written as UTF-8, with its line ends as given."""
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def put(self, name, content):
        """Write a file of the bank."""
        return self.write(self.bank / name, content)

    def get(self, name):
        return self.read(self.bank / name)

    def snapshot(self, folder="."):
        """Every file's bytes, but for git's own and `.mb/local/`."""
        files = {
            p.relative_to(self.root).as_posix(): p for p in (self.root / folder).rglob("*") if p.is_file()
        }
        return {
            name: p.read_bytes() for name, p in files.items() if not name.startswith((".git/", ".mb/local/"))
        }

    def mb(self, *args, code=0, stdin="", cwd="."):
        """Run mb in this process. `code` is the exit code to expect, or None for any."""
        out, err = io.StringIO(), io.StringIO()
        source = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()), "utf-8")
        with (
            contextlib.chdir(self.root / cwd),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.object(sys, "stdin", source),
        ):
            result = Result(run([str(arg) for arg in args]), out.getvalue(), err.getvalue())
        assert code in (None, result.code), result
        return result

    def json(self, *args, **how):
        return json.loads(self.mb(*args, "--json", **how).out)

    def spawn(self, *args, code=0, stdin="", env=None):
        """Run mb as a process of its own."""
        done = subprocess.run(
            [*MB, *map(str, args)],
            cwd=self.root,
            input=stdin.encode(),
            env={**os.environ, **(env or {})},
            capture_output=True,
            check=False,
        )
        result = Result(
            done.returncode, *(data.decode(errors="replace") for data in (done.stdout, done.stderr))
        )
        assert code in (None, result.code) and "Traceback" not in result.err, result
        return result

    def git(self, *args, code=0):
        done = subprocess.run(
            ["git", *map(str, args)], cwd=self.root, capture_output=True, encoding="utf-8", check=False
        )
        assert code in (None, done.returncode), done
        return done.stdout

    def commit(self, message="work"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)

    def titles(self, *flags):
        return [entry["title"] for entry in self.json("log", *flags)["entries"]]

    def id_of(self, file, words):
        """The id of the first block whose first line has these words."""
        lines = self.json("show", file)["text"].splitlines(keepends=True)
        return next(line[:8] for line in lines if words in line and line[:8].strip())

    def warnings(self):
        return {warning["code"]: warning for warning in self.json("status")["warnings"]}
