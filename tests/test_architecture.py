import ast
import json
import subprocess
import sys

import pytest

from tests.support import REPOSITORY, chores

PACKAGE = REPOSITORY / "memorybank"
LAYERS = {"errors": 0, "model": 1, "hosts": 2, "storage": 3, "operations": 4, "api": 5, "mcp": 5, "cli": 6}
IMPURE = {"os", "sys", "subprocess", "socket", "sqlite3", "shutil", "time", "typer", "rich"}
HEAVY = {
    "frontmatter",
    "huggingface_hub",
    "jinja2",
    "mcp",
    "numpy",
    "onnxruntime",
    "pydantic",
    "rich",
    "tomlkit",
    "yaml",
}
LOADED = """
import json, sys
from memorybank.cli.main import run

assert run(sys.argv[1:]) == 0
whole = "memorybank.words.tokens" in sys.modules and sys.modules["memorybank.words.tokens"].full_encoding
print(json.dumps([*sys.modules, *["the full tokenizer"] * bool(whole and whole.cache_info().currsize)]))
"""


def imports():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, layer, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path.name, layer, f"{node.module}.{alias.name}") for alias in node.names)


def test_imports_run_downwards_only():
    ours = [
        (file, layer, name.split(".")[1]) for file, layer, name in imports() if name.startswith("memorybank.")
    ]
    assert len(ours) > 100
    assert [found for found in ours if LAYERS.get(found[2], 0) > LAYERS.get(found[1], 9)] == []


def test_the_model_and_the_host_recipes_are_pure():
    assert [
        found for found in imports() if found[1] in ("model", "hosts") and found[2].split(".")[0] in IMPURE
    ] == []


def loaded(project, *args):
    done = subprocess.run(
        [sys.executable, "-c", LOADED, *args], cwd=project.root, input=b"{}", capture_output=True, check=True
    )
    return set(json.loads(done.stdout.splitlines()[-1]))


@pytest.fixture
def used(repo):
    repo.put("activeContext.md", "## Recent Changes\n\n" + chores(300))
    repo.mb("init")
    repo.mb("compress")
    repo.mb("problem", "start", "It fails")
    repo.commit()
    return repo


@pytest.mark.parametrize(
    "command", [["status"], ["context"], ["search", "queue"], ["log"], ["hook", "claude", "start"]]
)
def test_a_warm_read_loads_nothing_heavy(used, command):
    loaded(used, *command)
    assert loaded(used, *command) & {*HEAVY, "markdown_it", "tiktoken"} == set()


def test_neither_an_update_nor_the_status_after_it_loads_the_full_tokenizer(used):
    assert loaded(used, "update", "Cold") & {*HEAVY, "the full tokenizer"} == set()
    used.mb("status")
    assert loaded(used, "update", "Warm") & {*HEAVY, "the full tokenizer"} == set()
    assert loaded(used, "status") & {*HEAVY, "the full tokenizer", "markdown_it"} == set()
