import ast
import functools
import graphlib
import json
import re
import subprocess
import sys
from collections import Counter, defaultdict

import pytest

from tests.support import REPOSITORY, chores

PACKAGE = REPOSITORY / "memorybank"
LAYERS = [
    "errors",
    "words",
    "markdown",
    "bank",
    "git",
    "archive",
    "memory",
    "features",
    "api",
    "mcp",
    "cli",
    "__main__",
]
"""From the bottom up. Each may import only those before it."""
FEATURES = {
    "browse": {"problems"},
    "by_path": set(),
    "check": {"edit", "forget", "guard", "merge", "problems"},
    "commits": set(),
    "compress": {"connect"},
    "connect": set(),
    "context": {"by_path", "search", "specs"},
    "diff": {"guard"},
    "distill": {"check", "compress", "edit", "merge"},
    "edit": {"compress"},
    "forget": {"compress", "guard"},
    "guard": set(),
    "hooks": {"by_path", "connect", "context", "guard"},
    "init": {"connect"},
    "merge": set(),
    "problems": set(),
    "restore": {"compress", "distill", "merge"},
    "review": {"edit"},
    "search": {"problems"},
    "specs": set(),
    "status": {"connect", "guard", "problems"},
    "undo": {"edit", "merge"},
    "update": {"by_path"},
}
"""Each feature, and the other features that it imports."""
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


@functools.cache
def modules():
    """The syntax tree of each module by its dotted name, less the package's own lazy `__init__`."""
    paths = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})
    names = (".".join(path.relative_to(REPOSITORY).with_suffix("").parts) for path in paths)
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in paths)
    return {name.removesuffix(".__init__"): tree for name, tree in zip(names, trees, strict=True)}


def imports():
    """Each pair of a module and one that it imports, anywhere in its code."""
    trees = modules()
    for name, tree in trees.items():
        for node in ast.walk(tree):
            if isinstance(node, ast.Import):
                yield from ((name, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{name} has a relative import"
                for alias in node.names:
                    inner = f"{node.module}.{alias.name}"
                    yield name, inner if inner in trees else node.module


@functools.cache
def own_imports():
    return [(name, imported) for name, imported in imports() if imported.startswith("memorybank.")]


def layer(module):
    return module.split(".")[1]


def feature(module):
    return module.split(".")[2] if module.startswith("memorybank.features.") else None


def test_every_layer_and_feature_is_known():
    assert set(map(layer, modules())) == set(LAYERS)
    assert set(map(feature, modules())) - {None} == set(FEATURES)


def test_imports_run_downwards_only():
    pairs = own_imports()
    assert len(pairs) > 100
    assert [(a, b) for a, b in pairs if LAYERS.index(layer(b)) > LAYERS.index(layer(a))] == []


def test_features_import_just_the_features_that_are_listed():
    used = {name: set() for name in FEATURES}
    for name, imported in own_imports():
        if feature(name) and feature(imported) not in (None, feature(name)):
            used[feature(name)].add(feature(imported))
    assert used == FEATURES


def test_there_is_no_cycle_among_modules_or_features():
    graph = defaultdict(set)
    for name, imported in own_imports():
        graph[name].add(imported)
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) > 100
    assert len(list(graphlib.TopologicalSorter(FEATURES).static_order())) == len(FEATURES)


def test_words_and_markdown_are_pure():
    pure = [(name, imported) for name, imported in imports() if layer(name) in ("words", "markdown")]
    assert pure and [pair for pair in pure if pair[1].split(".")[0] in IMPURE] == []


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `(?:a|b)*+` may match wrongly. `(?>(?:a|b)*)` means the same."""
    sources = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    assert [name for name, source in sources.items() if re.search(r"\)[*+?]\+", source)] == []


def test_no_class_name_is_used_twice():
    nodes = (node for tree in modules().values() for node in ast.walk(tree))
    names = Counter(node.name.lstrip("_") for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []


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
