"""An id names one block for good, and a write changes only what it names.

The model is a bank whose blocks are objects. Headings and lines repeat, within a file and between files, so
that the model can tell apart blocks which read the same.
"""

import json
import random
from dataclasses import dataclass, field

import pytest

from tests.support import IS_LONG_RUN

FILES = ("techContext.md", "progress.md", "side.md")
HEADINGS = ("Setup", "Staging", "Decision")
LINES = (
    "Never run the migration without a fresh backup of the kiln",
    "Run make",
    "[ ] Write the tests",
    "Accepted",
    "Old branches go with `git branch -d`",
    "Old branches go with `git branch -D`",
    "2024-03-05: Moved the queue to the second shard",
)


@dataclass(eq=False)
class Node:
    line: str
    children: list = field(default_factory=list)

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()

    def render(self):
        inside = "".join(child.render() for child in self.children)
        return f"\n{self.line}\n\n{inside}" if self.line.startswith("#") else f"{self.line}\n{inside}"


def unticked(node):
    return node.render().replace("[x]", "[ ]")


def written(text):
    return [line for line in text.splitlines() if line]


def new_section(chance, lines=LINES):
    items = [Node(f"- {line}") for line in chance.choices(lines, k=chance.randint(1, 4))]
    filler = Node(f"- Tidied widget{chance.randrange(10**9)} and its imports in the panel folder")
    return Node(f"## {chance.choice(HEADINGS)}", [*items, filler] if chance.random() < 0.7 else items)


class Series:
    def __init__(self, project, seed):
        self.project, self.chance = project, random.Random(seed)
        self.files = {name: Node("# Notes", [new_section(self.chance) for _ in range(4)]) for name in FILES}
        for name, top in self.files.items():
            project.put(name, top.render().lstrip())
        self.printed = {}
        """Each id, with the blocks that it was printed for."""
        self.read_as = {}
        self.passed_over = {}
        """Each id, with the blocks that read the same as its own."""
        self.is_folded = False
        self.read_ids()

    def nodes(self):
        return [node for top in self.files.values() for node in top.walk()]

    def read_ids(self):
        """An id never passes to a block that only read the same as its own."""
        for name, top in self.files.items():
            ids = [block["id"] for block in self.project.json("show", name)["blocks"]]
            for id, node in list(zip(ids, top.walk(), strict=True))[1:]:
                twins = [other for other in self.nodes() if other.render() == node.render()]
                assert node not in self.passed_over.setdefault(id, set()), id
                self.printed.setdefault(id, set()).add(node)
                self.read_as[id] = unticked(node)
                if not node.line.startswith("- 2024"):  # identical entries share an id, which no write takes
                    self.passed_over[id].update(other for other in twins if other is not node)

    def remove(self, node):
        parent = next(each for each in self.nodes() if node in each.children)
        parent.children.remove(node)

    def is_current(self, id):
        """As against the id of an earlier wording, which `forget` takes out of the archive alone."""
        shown = self.project.mb("show", id, "--json", code=None)
        report = json.loads(shown.out) if shown.code == 0 else {"blocks": [], "entries": []}
        return bool(report["blocks"]) or any(not entry["closed"] for entry in report["entries"])

    def write_by_id(self):
        """With any id that was ever printed, however stale. It does what it says to its block, or nothing."""
        id = self.chance.choice(sorted(self.printed))
        command = self.chance.choice(["close", "forget", "edit"])
        words = f"Reworded as number {self.chance.randrange(10**9)}"
        arguments = [command, id, *(["-m", words] if command == "edit" else [])]
        is_current = self.is_current(id)
        result = self.project.mb(*arguments, code=None)
        named = [node for node in self.nodes() if node in self.printed[id]]
        named = [node for node in named if unticked(node) == self.read_as[id]]
        is_done = result.code == 0 and not result.out.startswith("Already")
        if is_done and (is_current or command != "forget"):
            (node,) = named
            if command == "edit" and node.line.startswith("#"):
                node.children = [Node(words)]
            elif command == "edit":
                kept = next(
                    mark
                    for mark in ("- [ ] ", "- [x] ", "- 2024-03-05: ", "- ", "")
                    if node.line.startswith(mark)
                )
                node.line = kept + words
            elif command == "close" and node.line.startswith("- [ ]"):
                node.line = node.line.replace("[ ]", "[x]")
            else:
                self.remove(node)
        assert result.code in (0, 2)
        if self.chance.random() < 0.5:
            self.project.mb(*arguments, code=None)

    def write_by_words(self):
        name = self.chance.choice(FILES)
        arguments = ["edit", name, "--old", "Run make", "--new", "Run make all"]
        named = [node for node in self.files[name].walk() if "Run make" in node.line]
        for _ in range(2):
            self.project.mb(*arguments, code=(0 if len(named) == 1 else 2) if not self.is_folded else None)
        if len(named) == 1 and name in self.live_files():
            named[0].line = "- Run make all"

    def live_files(self):
        return [name for name in FILES if (self.project.bank / name).exists()]

    def edit_by_hand(self):
        """A section goes, and one with new text comes under a heading that the file has had."""
        self.restore()
        name = self.chance.choice(FILES)
        sections = self.files[name].children
        if sections and self.chance.random() < 0.7:
            sections.remove(self.chance.choice(sections))
        sections.insert(
            self.chance.randint(0, len(sections)),
            new_section(self.chance, [f"Typed {self.chance.randrange(10**9)}"]),
        )
        self.project.put(name, self.files[name].render().lstrip())

    def compress(self):
        self.project.mb("compress", "--fit", "--budget", self.chance.choice([200, 300]), code=None)
        self.is_folded = True

    def restore(self):
        if self.is_folded:
            self.project.mb("restore")
            self.is_folded = False
        assert {name: written(self.project.get(name)) for name in FILES} == {
            name: written(top.render()) for name, top in self.files.items()
        }
        self.read_ids()

    def run(self, steps):
        moves = [self.write_by_id, self.write_by_words, self.edit_by_hand, self.compress, self.restore]
        for move in self.chance.choices(moves, [10, 1, 1, 2, 1], k=steps):
            move()
            if not self.is_folded:
                self.restore()
        self.restore()


@pytest.mark.parametrize("seed", range(300 if IS_LONG_RUN else 6))
def test_every_id_names_its_block_or_is_refused_and_nothing_else_changes(project, seed):
    series = Series(project, seed)
    before = len(series.nodes())
    series.run(25)
    assert len(series.printed) > before / 2 and project.snapshot(".mb")
