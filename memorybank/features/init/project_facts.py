"""What a repository shows of itself: its name, purpose, stack and test command. Nothing is guessed."""

import contextlib
import itertools
import json
import re
import tomllib
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from memorybank.bank.files import read_text
from memorybank.bank.workspace import Workspace
from memorybank.errors import MbError
from memorybank.markdown.blocks import Kind
from memorybank.markdown.tree import Tree
from memorybank.words.display import shorten

_MOST_DEPENDENCIES = 8


class Facts(NamedTuple):
    name: str = ""
    description: str = ""
    stack: tuple[str, ...] = ()
    test_commands: tuple[str, ...] = ()


def _facts(about: dict[str, Any], language: str, dependencies: Iterable[str], test: str) -> Facts:
    names = list(dependencies)
    listed = ", ".join(names[:_MOST_DEPENDENCIES]) + (", …" if len(names) > _MOST_DEPENDENCIES else "")
    name, description = (
        value if isinstance(value := about.get(key), str) else "" for key in Facts._fields[:2]
    )
    return Facts(name, description, (language + (f": {listed}" if listed else ""),), (test,) if test else ())


def _python(text: str, _: Workspace) -> Facts:
    data = tomllib.loads(text)
    poetry = data.get("tool", {}).get("poetry", {})
    project = poetry | data.get("project", {})
    names = [re.split(r"[^\w.-]", line)[0] for line in project.get("dependencies", []) if line != "python"]
    return _facts(
        project, f"Python {project.get('requires-python', '')}".strip(), names, "pytest" * ("pytest" in text)
    )


def _node(text: str, workspace: Workspace) -> Facts:
    data = json.loads(text)
    language = (
        "TypeScript"
        if "typescript" in {**data.get("dependencies", {}), **data.get("devDependencies", {})}
        else "JavaScript"
    )
    locks = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
    runner = next((name for lock, name in locks.items() if (workspace.root / lock).exists()), "npm")
    script = data.get("scripts", {}).get("test", "")
    tested = script and "no test specified" not in script
    return _facts(data, language, data.get("dependencies", {}), f"{runner} test" if tested else "")


def _rust(text: str, _: Workspace) -> Facts:
    data = tomllib.loads(text)
    return _facts(data.get("package", {}), "Rust", data.get("dependencies", {}), "cargo test")


def _go(text: str, _: Workspace) -> Facts:
    def last_part(module: str) -> str:
        return re.sub(r"/v\d+$", "", module).rpartition("/")[2]

    module, version = (re.search(rf"(?m)^{key} +(\S+)", text) for key in ("module", "go"))
    required = re.findall(r"(?m)^(?:require|\t) *(\S+) v\S+\s*$", text)
    about = {"name": last_part(module[1]) if module else ""}
    return _facts(about, f"Go {version[1]}" if version else "Go", map(last_part, required), "go test ./...")


def _plain(markdown: str) -> str:
    """The words of a title or a paragraph, without its badges, tags and link targets."""
    text = re.sub(r"!\[[^\]]*\](?:\([^)]*\)|\[[^\]]*\])|<[^>]*>", "", markdown[:4000])
    return " ".join(re.sub(r"\[([^\]]*)\](?:\([^)]*\)|\[[^\]]*\])", r"\1", text).split()).lstrip("> ")


def _readme(text: str, _: Workspace) -> Facts:
    """The title, and the first paragraph above any other heading."""
    tree = Tree(text)
    opening = list(itertools.takewhile(lambda block: block.level < 2, tree.blocks))
    titles = (_plain(tree.lines[block.start].strip("# \r\n")) for block in opening if block.level)
    paragraphs = (_plain(tree.own_text(block)) for block in opening if block.kind is Kind.PARAGRAPH)
    # A row of links, or a link's definition, describes nothing.
    description = next(
        (words for words in paragraphs if words and words[0] != "[" and " | " not in words), ""
    )
    return Facts(next(titles, ""), description)


_READERS: dict[str, Callable[[str, Workspace], Facts]] = {
    "pyproject.toml": _python,
    "package.json": _node,
    "Cargo.toml": _rust,
    "go.mod": _go,
    "README.md": _readme,
    "readme.md": _readme,
    "README": _readme,
}


def read_facts(workspace: Workspace) -> Facts:
    found = []
    for name, reader in _READERS.items():
        # A manifest that is broken or oddly shaped shows nothing, which is no reason not to start a bank.
        with contextlib.suppress(MbError, AttributeError, RecursionError, TypeError, ValueError):
            if (file := read_text(workspace.inside(name))).exists:
                found.append(reader(file.text, workspace))
    return Facts(
        shorten(next((facts.name for facts in found if facts.name), workspace.root.name), 80),
        shorten(next((facts.description for facts in found if facts.description), ""), 300),
        tuple(shorten(line, 160) for facts in found for line in facts.stack),
        tuple(command for facts in found for command in facts.test_commands),
    )
