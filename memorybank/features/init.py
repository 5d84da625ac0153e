"""`mb init`: start a bank, or add to one the roles that it lacks, and tell agents of it."""

import contextlib
import datetime
import itertools
import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from memorybank.bank import config
from memorybank.bank.bank import Bank
from memorybank.bank.config import HOW_TO_NAME, language_name
from memorybank.bank.files import Change, Touched, read_text
from memorybank.bank.roles import LAYOUTS
from memorybank.bank.templates import BUILT_IN, render
from memorybank.bank.workspace import LOCATIONS, Workspace, registration
from memorybank.bank.writer import write
from memorybank.errors import MbError
from memorybank.features.connect.host_edits import FinishedEdits, HostEdits, remove_folders
from memorybank.features.connect.hosts import INIT, host_named
from memorybank.features.connect.recipe import HostFolder
from memorybank.features.connect.rules import NamedBank, add_rule, named_bank
from memorybank.markdown.blocks import Kind
from memorybank.markdown.tree import Tree
from memorybank.words.display import shorten
from memorybank.words.patterns import regex
from memorybank.words.secrets import refuse_secrets

# What a repository shows of itself: its name, purpose, stack and test command. Nothing is guessed.

_MOST_DEPENDENCIES = 8
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun run", "bun.lockb": "bun run"}
_AFTER_PACKAGE_NAME = regex(r"[^\w.-]")
"""The `>` in `typer>=0.12`."""
_GO_MODULE = regex(r"^module +(\S+)", re.MULTILINE)
_GO_VERSION = regex(r"^go +(\S+)", re.MULTILINE)
_GO_REQUIREMENT = regex(r"^(?:require|\t) *(\S+) v\S+\s*$", re.MULTILINE)
"""`require example.com/tides v1.2.0`, or a line of a `require (…)` list. Not one marked `// indirect`."""
_LINK_TARGET = r"(?:\([^)]*\)|\[[^\]]*\])"
"""`(https://example.com)` or `[reference]`."""
_IMAGE_OR_TAG = regex(rf"!\[[^\]]*\]{_LINK_TARGET}|<[^>]*>")
"""`![build](badge.svg)` or `<p align="center">`."""
_LINK = regex(rf"\[(?P<words>[^\]]*)\]{_LINK_TARGET}")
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


def _read_facts(workspace: Workspace) -> ProjectFacts:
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


# Point out a side file that seems to do the job of a role which `init` has started a file for.
#
# It is only pointed out. A role decides where notes go, so a guess must not give one.

_LIKELY_NAMES = {
    "projectbrief": "project|overview|projectoverview|projectsummary|prd|requirements",
    "productContext": "product(overview|vision|brief)|vision",
    "systemPatterns": "(design|code|architectur(e|al))?patterns|system(design|architecture|overview)",
    "techContext": "(tech|technical|technology)?stack|technical(context)?|technolog(y|ies)",
    "activeContext": "active|now|current(context|focus|work|task|state)?",
    "progress": "(project)?status|progress(log|tracker)",
    "userFeedback": "feedback|(user)?preferences",
    "metaLearning": "lessons(learned|learnt)?|learnings|gotchas",
    "principleHierarchy": "principles",
}
"""Each is matched against the letters of a file's name: `03-tech-stack.md` has `techstack`."""


def _letters(path: str) -> str:
    return re.sub(r"[\W\d_]", "", path.lower().removesuffix(".md"))


def _role_notes(bank: Bank, created_roles: Iterable[str]) -> Iterator[str]:
    side_files = [file.path for file in bank.live_files if not file.role and "/" not in file.path]
    for role in created_roles:
        likely = [path for path in side_files if re.fullmatch(_LIKELY_NAMES[role], _letters(path))]
        if likely and role not in bank.roles:
            yield (
                f"If {likely[0]} is your {role}, delete the new {role}.md, "
                f'and put {role} = "{likely[0]}" under [roles] in {config.PATH}.'
            )


# `mb init`: start a bank, or add to one the roles that it lacks, and tell agents of it.


@dataclass(frozen=True)
class InitRequest:
    name: str | None = None
    brief: str | None = None
    layout: str = "full"
    templates: Path | None = None
    agents: Sequence[str] = ()
    """Hosts to connect besides AGENTS.md, or just "none" for no rule at all."""
    allow_secret: bool = False
    register: bool = False
    language: str | None = None


class RoleFile(NamedTuple):
    """The file that has a role in the bank, and what `init` did about it."""

    path: str
    """From the bank."""
    role: str
    outcome: str
    """created or kept."""


@dataclass(frozen=True)
class InitReport:
    bank: str
    files: list[RoleFile]
    rules: list[Touched]
    notes: list[str]
    diff: str | None = None
    kept: int = 0
    """How many files the bank had, with a role or without."""


def init(
    workspace: Workspace, request: InitRequest, today: datetime.date, *, dry_run: bool = False
) -> InitReport:
    """Create the files of the layout that the bank lacks, and write the rule. No bank file is changed."""
    if request.layout not in LAYOUTS:
        raise MbError(f"Unknown layout '{request.layout}'.", f"Use one of: {', '.join(LAYOUTS)}.")
    team_templates = _team_templates(workspace.cwd / request.templates) if request.templates else {}
    if not request.allow_secret:
        refuse_secrets(request.name, request.brief)
    values = _template_values(workspace, request, today)
    settings = _settings(workspace, request)

    def plan() -> tuple[list[Change], tuple[InitReport, list[Path]]]:
        bank = Bank(workspace, dry_run=True)
        changes = [_config_change(workspace, settings)] if settings else []
        files = []
        for role in LAYOUTS[request.layout]:
            path = bank.roles.get(role, f"{role}.md")
            is_there = path in bank.files or path in bank.unreadable
            if not is_there:
                template = team_templates.get(role, BUILT_IN / "bank" / f"{role}.md.j2")
                text = render(template.name, values, template.parent)
                changes.append(bank.file_at(path).content.changed_to(text))
            files.append(RoleFile(path, role, "kept" if is_there else "created"))
        if request.register:
            changes.append(registration(workspace))

        roles = bank.roles | {file.role: file.path for file in files}
        named = named_bank(workspace, roles, configured="bank" in settings)
        named = named._replace(language=settings.get("language", named.language))
        rules, notes = _add_rules(workspace, request.agents, named)
        notes += _role_notes(bank, [file.role for file in files if file.outcome == "created"])
        kept = len(bank.files) + len(bank.unreadable)
        report = InitReport(str(workspace.bank), files, rules.files, notes, kept=kept)
        return changes + rules.changes, (report, rules.emptied_folders)

    (report, emptied_folders), diff = write(workspace, plan, dry_run=dry_run)
    if not dry_run:
        remove_folders(emptied_folders)
    return replace(report, diff=diff)


def _team_templates(folder: Path) -> dict[str, Path]:
    """The templates in the folder given with `--templates`, by role."""
    templates: dict[str, Path] = {}
    for role in LAYOUTS["full"]:
        for name in (f"{role}.md.j2", f"{role}.md.jinja", f"{role}.md"):
            if (folder / name).exists():
                templates.setdefault(role, folder / name)
    if not templates:
        raise MbError(f"There are no templates in {folder}.", "Name each after its role: projectbrief.md.j2.")
    return templates


def _template_values(workspace: Workspace, request: InitRequest, today: datetime.date) -> dict[str, object]:
    """What a template may use. What the user typed outranks what the repository shows."""
    facts = _read_facts(workspace)
    return facts._asdict() | {
        "name": " ".join((request.name or facts.name).split()),
        "description": (request.brief or facts.description).strip(),
        "layout": request.layout,
        "today": today.isoformat(),
    }


def _settings(workspace: Workspace, request: InitRequest) -> dict[str, str]:
    """What the config must say from now on, by key."""
    settings = {}
    if request.language is not None:
        if not (language := language_name(request.language)):
            raise MbError(f"'{request.language}' is not a language that mb can name.", f"Give {HOW_TO_NAME}.")
        settings["language"] = language
    # A first bank in a place of its own is named, so that later commands need no --bank.
    is_in_a_usual_place = workspace.bank_name in LOCATIONS
    is_outside = workspace.bank_name.startswith("..")
    has_a_bank = workspace.config.bank or any((workspace.root / name).is_dir() for name in LOCATIONS)
    if not (is_in_a_usual_place or is_outside or has_a_bank):
        settings["bank"] = workspace.bank_name
    return settings


def _config_change(workspace: Workspace, settings: Mapping[str, str]) -> Change:
    file = read_text(workspace.state("config.toml"), config.PATH)
    text = file.text
    for key, value in settings.items():
        text = config.with_setting(text, key, value)
    return file.changed_to(text)


def _add_rules(
    workspace: Workspace, agents: Sequence[str], bank: NamedBank
) -> tuple[FinishedEdits, list[str]]:
    """The rule in AGENTS.md and in each agent's own file, and notes for the user."""
    if "none" in agents:
        if set(agents) != {"none"}:
            raise MbError("--agent none cannot go with another --agent.", "Pass one or the other.")
        return FinishedEdits(changes=[], files=[], emptied_folders=[]), []
    hosts = {INIT: host_named("agents")} | {name: host_named(name) for name in agents}
    edits = HostEdits(HostFolder(workspace.root, workspace))
    notes = []
    try:
        for owner, host in hosts.items():
            notes += add_rule(edits, host.scopes["project"], owner, bank)
    except MbError as error:
        raise MbError(error.message, f"{error.hint} Or pass --agent none.") from None
    return edits.finish(), list(dict.fromkeys(notes))
