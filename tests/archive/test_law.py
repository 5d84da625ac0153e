"""Compression changes no result: the same random work is done to a bank and to its uncompressed twin."""

import contextlib
import os
import random
import re
import shutil
import textwrap
from collections import Counter

import pytest

from tests.support import IS_LONG_RUN, Project

ONCE_FAILED = [5233893, 56794939, 241680693, 260597048, 327409751, 522109050, 828136880, 888393440]
ONCE_FAILED += [953019045, 995336031]
SEEDS = [None] * 2000 if IS_LONG_RUN else [*range(5), *ONCE_FAILED]
VALUABLE = "Never restart {} because the valve must drain first"
FILLER = "Tidied {} and its imports in the panel folder"
MARK = r"\bw\d+x\b"
"""Each statement has a word of its own, by which it is found in both banks."""


class Stop(Exception):
    """A conflict ends the series. So does a merge without the driver, which need only lose nothing."""


def statements(text):
    """Each statement, unwrapped, with the headings above it."""
    headings, found = [], Counter()
    for line in re.sub(r"\n +(?=[^ -])", " ", text).splitlines():
        if level := len(line) - len(line.lstrip("#")):
            headings = [*(above for above in headings if above.index(" ") < level), line]
            found[tuple(headings)] = 1
        elif line.strip():
            found[*headings, line] += 1
    return found


def texts(project):
    return {path.name: path.read_text() for path in sorted(project.bank.iterdir())}


def outside_digests(text):
    return re.sub(r"(?s)<!-- mb:digest .*?<!-- /mb:digest -->", "", text)


def wrapped(text):
    def wrap(item):
        return textwrap.fill(item[0], 44, subsequent_indent=item[1] + "  ", break_on_hyphens=False)

    return re.sub(r"(?m)^( *)- (?!\d).*", wrap, text)


def not_headings(text):
    return Counter(path[-1] for path in statements(text).elements() if not path[-1].startswith("#"))


class Twins:
    def __init__(self, folder, seed):
        self.random, self.folder, self.marks, self.day = random.Random(seed), folder, 0, 0
        self.plain, self.compressed = self.both = Project(folder / "plain"), Project(folder / "compressed")
        files = {"techContext.md": self.reference("Tech", 4), "progress.md": self.log()}
        files |= {f"{name}.md": self.reference(name.title(), 1) for name in ("ferries", "tugs")}
        for project in self.both:
            project.git("init", "--quiet", "--initial-branch", "main")
            for name, text in files.items():
                project.put(name, text)
            project.write(".mb/config.toml", 'date_format = "YYYY-MM-DD"\n')
        self.forgotten = []
        self.renames_sections = self.random.random() < 0.2
        self.has_driver = self.random.random() < 0.75
        self.plain.mb("connect", "git")
        if self.has_driver:
            self.compressed.mb("connect", "git")

    def mark(self):
        self.marks += 1
        return f"w{self.marks}x"

    def date(self):
        self.day += 1
        return f"2024-{self.day // 28 + 1:02}-{self.day % 28 + 1:02}"

    def sentence(self):
        return self.random.choice([VALUABLE, FILLER, FILLER]).format(self.mark())

    def body(self):
        forms = ["- {}\n", "- {}\n", "- {}\n  - {}\n", "- [ ] {}\n"]
        chosen = self.random.choices(forms, k=self.random.randint(2, 4))
        items = "".join(form.format(self.sentence(), self.sentence()) for form in chosen)
        return self.random.choice(["", f"{self.sentence()}.\n\n"]) + items + "\n"

    def reference(self, title, sections):
        text = f"# {title}\n\n"
        for _ in range(sections):
            text += f"## Panel {self.mark()}\n\n{self.body()}"
            text += self.random.choice(["", f"### Details\n\n{self.body()}"])
        return text

    def log(self):
        entries = (f"### {self.date()} - Chore {self.mark()}\n\n{self.body()}" for _ in range(8))
        return f"# Progress\n\n## Log\n\n{''.join(entries)}## Ports\n\n{self.body()}"

    def any_mark(self, project, pattern=MARK):
        """A file, and a mark in its live text."""
        found = [
            (name, mark)
            for name, text in texts(project).items()
            for mark in re.findall(pattern, re.sub(r" \(closes .*", "", outside_digests(text)))
        ]
        return self.random.choice(found or [("", "")])

    def in_both(self, *args):
        code = self.plain.mb(*args, code=None).code
        self.compressed.mb(*args, code=code)

    def update(self):
        where = ("--to", "progress", "--date", self.date())
        self.in_both("update", f"Fix {self.mark()}", "-m", self.body(), "--section", "Log", *where)

    def note(self):
        self.in_both("update", "--done", self.sentence(), "--date", self.date())

    def edit(self):
        name, mark = self.any_mark(self.plain)
        self.in_both("edit", name, "--old", mark, "--new", self.mark())

    def close(self):
        self.in_both("close", self.plain.id_of(*self.any_mark(self.plain)))

    def forget(self):
        name, mark = self.any_mark(self.plain)
        self.in_both("forget", self.plain.id_of(name, mark))
        self.forgotten.append(mark.encode())
        self.look_for(self.forgotten[-1:])

    def look_for(self, marks):
        in_plain, in_compressed = (b"".join(project.snapshot().values()) for project in self.both)
        assert not [mark for mark in marks if mark in in_compressed and mark not in in_plain]

    def compress(self):
        self.compressed.mb("compress", "progress", "--budget", self.random.choice([300, 500, 700]), code=None)

    def fit(self):
        self.compressed.mb("compress", "--fit", "--budget", self.random.choice([400, 800, 1400]), code=None)

    def restore_part(self):
        self.compressed.mb("restore", self.plain.id_of(*self.any_mark(self.plain)))

    def by_hand(self):
        name, mark = self.any_mark(
            self.compressed, rf"(?<=## Panel ){MARK}" if self.renames_sections else MARK
        )
        line = mark and re.search(rf"(?m)^.*{mark}.*\n", outside_digests(self.compressed.get(name)))[0]
        # A renamed section of which no live line is left as it was cannot be told from a new one.
        if not line or line.startswith("## ") != self.renames_sections:
            return
        changes = [line.replace(mark, self.mark()), line.replace("[ ]", "[x]")]
        if line.startswith("- ") and not line[2].isdigit():
            changes += [f"- {self.sentence()}\n{line}"]
        if re.search(rf"(?m)^- [^\d].*{mark}.*(folder|first)\n(?! )", self.plain.get(name)):
            changes += [""]
        changed = self.random.choice(changes)
        if line not in self.plain.get(name) and self.renames_sections:
            self.compare()  # an old heading was written again
        for project in self.both:
            assert project.get(name).count(line) == 1
            project.put(name, project.get(name).replace(line, changed))

    def rewrap(self):
        for project in self.both:
            for name, text in texts(project).items():
                project.put(name, wrapped(text))

    def work(self, steps):
        """Give the compressed bank something to do in about every other step."""
        kinds = [self.update, self.note, self.edit, self.close, self.forget, self.by_hand, self.by_hand]
        kinds += [self.compress, self.fit, self.fit, self.restore_part]
        for step in self.random.choices(kinds, k=steps):
            step()

    def merge(self):
        self.compare()
        for command in (["checkout", "-qB", "side"], ["checkout", "-q", "main"]):
            for project in self.both:
                project.commit()
                project.git(*command)
            self.work(self.random.randint(1, 3))
        for project in self.both:
            project.commit()
            project.git("merge", "--no-edit", "side", code=None)
        in_plain, in_compressed = (project.git("status", "--porcelain") for project in self.both)
        if not self.has_driver:
            if not (in_plain or in_compressed):
                restored = "".join(self.restored().values())
                assert set(re.findall(MARK, "".join(texts(self.plain).values()))) <= set(
                    re.findall(MARK, restored)
                )
            raise Stop
        if (
            in_plain
            and not in_compressed
            and self.compressed.mb("check", "--only", "damage", code=None).code != 1
        ):
            self.merge_in_the_same_order(code=0)
        if in_plain or in_compressed:
            has_forgotten = (self.plain.root / ".mb/forgotten").exists()
            assert has_forgotten or not re.search("(?m)^(UU|AA) .mb/", in_compressed)
            # Git itself stops where a file that one branch edits is archived whole in another.
            if not (in_plain or re.search("(?m)^(DU|UD|AA|UU(?= .mb/)) ", in_compressed)):
                self.merge_in_the_same_order(code=1)
            raise Stop
        self.check()

    def merge_in_the_same_order(self, code):
        """The law leaves a section's order open. Given the same order, the twin must merge the same way."""
        for project in self.both:
            project.git("reset", "--quiet", "--hard", "ORIG_HEAD")
        for branch in ("side", "main"):
            for project in self.both:
                project.git("checkout", "--quiet", branch)
            self.compare()
            self.plain.commit()
        self.plain.git("merge", "--no-edit", "side", code=code)

    def check(self):
        """Only the other branch's copies of forgotten text may need a repair."""
        failures = self.compressed.json("check", "--only", "damage", code=None)["failures"]
        if any("Two versions of" in failure["message"] for failure in failures):
            raise Stop  # one branch has archived a file whole, and the other has its own version
        assert {failure["code"] for failure in failures} <= {"forgotten-entry"}, failures
        if self.forgotten:
            self.in_both("check", "--only", "damage", "--repair")
            self.look_for(self.forgotten)

    def restored(self):
        shutil.rmtree(self.folder / "copy", ignore_errors=True)
        copy = Project(shutil.copytree(self.compressed.root, self.folder / "copy"))
        copy.mb("restore")
        return texts(copy)

    def has_retired_text(self):
        """The twin has an archive or a tombstone only after an edit, a closure or `forget`."""
        return any((self.plain.root / ".mb" / name).exists() for name in ("archive", "forgotten"))

    def compare(self):
        """The twin then takes the restored text, so that both have the same wrapping and order."""
        restored, plain = self.restored(), texts(self.plain)
        assert restored.keys() == plain.keys()
        for name, text in restored.items():
            if self.renames_sections and statements(text) != statements(plain[name]):
                # Once the line beside archived text has changed too, that comes back under its old heading.
                assert self.has_retired_text()
                assert not_headings(text) == not_headings(plain[name]), name
                raise Stop
            assert statements(text) == statements(plain[name]), name
            self.plain.put(name, text)

    def play(self):
        self.random.choice([self.compress, self.fit, self.fit])()
        for _ in range(2):
            self.work(self.random.randint(1, 4))
            if self.random.random() < 0.3:
                self.rewrap()
            self.merge()
        self.compare()


@pytest.mark.skipif(os.name == "nt", reason="It reads text with the platform's line ends.")
@pytest.mark.parametrize("seed", SEEDS)
def test_a_compressed_bank_ends_as_its_twin_does(tmp_path, seed):
    if seed is None:  # drawn only now, since parallel workers must collect the same tests
        seed = random.randrange(10**9)
    print(f"To play this series again, add {seed} to SEEDS.")
    with contextlib.suppress(Stop):
        Twins(tmp_path, seed).play()
