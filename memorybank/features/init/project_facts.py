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
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_AFTER_PACKAGE_NAME = re.compile(r"[^\w.-]")
"""The `>` in `typer>=0.12`."""
_GO_MODULE = re.compile(r"^module +(\S+)", re.MULTILINE)
_GO_VERSION = re.compile(r"^go +(\S+)", re.MULTILINE)
_GO_REQUIREMENT = re.compile(r"^(?:require|\t) *(\S+) v\S+\s*$", re.MULTILINE)
"""`require example.com/tides v1.2.0`, or a line of a `require (…)` list. Not one marked `// indirect`."""
_LINK_TARGET = r"(?:\([^)]*\)|\[[^\]]*\])"
"""`(https://example.com)` or `[reference]`."""
_IMAGE_OR_TAG = re.compile(rf"!\[[^\]]*\]{_LINK_TARGET}|<[^>]*>")
"""`![build](badge.svg)` or `<p align="center">`."""
_LINK = re.compile(rf"\[(?P<words>[^\]]*)\]{_LINK_TARGET}")
_LONGEST_PARAGRAPH = 4000


class ProjectFacts(NamedTuple):
    name: str = ""
    description: str = ""
    stack: tuple[str, ...] = ()
    """A line for each manifest, such as `Python >=3.11: typer, rich`."""
    test_commands: tuple[str, ...] = ()


def _manifest_facts(
    package: dict[str, Any], language: str, dependencies: Iterable[str], test_command: str
) -> ProjectFacts:
    """`package` is the part of a manifest that has the name and the description."""
    names = list(dependencies)
    if len(names) > _MOST_DEPENDENCIES:
        names[_MOST_DEPENDENCIES:] = ["…"]
    listed = ", ".join(names)
    name, description = package.get("name"), package.get("description")
    return ProjectFacts(
        name=name if isinstance(name, str) else "",
        description=description if isinstance(description, str) else "",
        stack=(f"{language}: {listed}" if listed else language,),
        test_commands=(test_command,) if test_command else (),
    )


def _python(text: str, _: Workspace) -> ProjectFacts:
    manifest = tomllib.loads(text)
    poetry = manifest.get("tool", {}).get("poetry", {})
    project = poetry | manifest.get("project", {})
    language = f"Python {project.get('requires-python', '')}".strip()
    required = [line for line in project.get("dependencies", []) if line != "python"]
    names = [_AFTER_PACKAGE_NAME.split(line)[0] for line in required]
    return _manifest_facts(project, language, names, "pytest" if "pytest" in text else "")


def _node(text: str, workspace: Workspace) -> ProjectFacts:
    manifest = json.loads(text)
    dependencies = manifest.get("dependencies", {})
    installed = {**dependencies, **manifest.get("devDependencies", {})}
    language = "TypeScript" if "typescript" in installed else "JavaScript"
    runners = (runner for lock, runner in _NODE_RUNNERS.items() if (workspace.root / lock).exists())
    script = manifest.get("scripts", {}).get("test", "")
    has_tests = script and "no test specified" not in script
    test_command = f"{next(runners, 'npm')} test" if has_tests else ""
    return _manifest_facts(manifest, language, dependencies, test_command)


def _rust(text: str, _: Workspace) -> ProjectFacts:
    manifest = tomllib.loads(text)
    dependencies = manifest.get("dependencies", {})
    return _manifest_facts(manifest.get("package", {}), "Rust", dependencies, "cargo test")


def _go_package_name(module: str) -> str:
    """`tides`, for `example.com/tides/v2`."""
    return re.sub(r"/v\d+$", "", module).rpartition("/")[2]


def _go(text: str, _: Workspace) -> ProjectFacts:
    module = _GO_MODULE.search(text)
    package = {"name": _go_package_name(module[1])} if module else {}
    version = _GO_VERSION.search(text)
    language = f"Go {version[1]}" if version else "Go"
    dependencies = map(_go_package_name, _GO_REQUIREMENT.findall(text))
    return _manifest_facts(package, language, dependencies, "go test ./...")


def _plain_words(markdown: str) -> str:
    """The words of a title or a paragraph, without its badges, tags and link targets."""
    text = _IMAGE_OR_TAG.sub("", markdown[:_LONGEST_PARAGRAPH])
    text = _LINK.sub(r"\g<words>", text)
    return " ".join(text.split()).lstrip("> ")


def _is_description(words: str) -> bool:
    """A row of links, or a link's definition, describes nothing."""
    return bool(words) and not words.startswith("[") and " | " not in words


def _readme(text: str, _: Workspace) -> ProjectFacts:
    """The title, and the first paragraph above any other heading."""
    tree = Tree(text)
    opening = list(itertools.takewhile(lambda block: block.level < 2, tree.blocks))
    titles = (_plain_words(tree.lines[block.start].strip("# \r\n")) for block in opening if block.level)
    paragraphs = (_plain_words(tree.own_text(block)) for block in opening if block.kind is Kind.PARAGRAPH)
    return ProjectFacts(name=next(titles, ""), description=next(filter(_is_description, paragraphs), ""))


_READERS: dict[str, Callable[[str, Workspace], ProjectFacts]] = {
    "pyproject.toml": _python,
    "package.json": _node,
    "Cargo.toml": _rust,
    "go.mod": _go,
    "README.md": _readme,
    "readme.md": _readme,
    "README": _readme,
}


def _facts_by_file(workspace: Workspace) -> list[ProjectFacts]:
    found = []
    for name, reader in _READERS.items():
        # A manifest that is broken or oddly shaped shows nothing, which is no reason not to start a bank.
        with contextlib.suppress(MbError, AttributeError, RecursionError, TypeError, ValueError):
            file = read_text(workspace.inside(name))
            if file.exists:
                found.append(reader(file.text, workspace))
    return found


def read_facts(workspace: Workspace) -> ProjectFacts:
    """The first name and description that the manifests or the README give, and every manifest's stack."""
    name = description = ""
    stack: list[str] = []
    test_commands: list[str] = []
    for facts in _facts_by_file(workspace):
        name = name or facts.name
        description = description or facts.description
        stack += facts.stack
        test_commands += facts.test_commands
    return ProjectFacts(
        name=shorten(name or workspace.root.name, 80),
        description=shorten(description, 300),
        stack=tuple(shorten(line, 160) for line in stack),
        test_commands=tuple(test_commands),
    )
