import mdformat
import pytest

from memorybank.bank.bank import open_workspace
from memorybank.features.specs import spec_context

REQUIREMENTS = """\
# Requirements

### Requirement 1: Tides

**User Story:** As a pilot, I want tides

#### Acceptance Criteria

1. WHEN asked THEN show high water
2. WHEN offline THEN use
   the last table
3. WHEN stale THEN warn

### Requirement 2

1. WHEN printing THEN fit a page
1. WHEN exporting THEN write CSV

## Glossary

1. Not a criterion
"""
TASKS = """\
# Plan

- [x] 1. Fetch tables
  - _Requirements: 1.1_
- [ ]* 2. Polish
- [ ] 3. Work offline

  - [-] 3.1 Cache tables
    - Keep a week
    - _Requirements: 1.2, 9.9_
- [ ] 3.2 Warn
  - _Requirements: 1.2, 1.3_

Notes about the plan.

```
- [ ] An example
```
<!--
- [ ] Dropped
-->
"""


def context_of(project, tasks, name="tides"):
    project.write(".kiro/specs/tides/requirements.md", REQUIREMENTS)
    project.write(".kiro/specs/tides/tasks.md", tasks)
    return spec_context(open_workspace(cwd=project.root, required=False), name)


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_context_is_each_open_task_and_what_it_is_first_to_cite(repo, end):
    assert context_of(repo, TASKS.replace("\n", end), "Tides") == [
        "- [ ]* 2. Polish",
        "- [ ] 3. Work offline",
        "- [-] 3.1 Cache tables\n  - Keep a week\n  - _Requirements: 1.2, 9.9_",
        "- Requirement 1.2: WHEN offline THEN use the last table",
        "- [ ] 3.2 Warn\n  - _Requirements: 1.2, 1.3_",
        "- Requirement 1.3: WHEN stale THEN warn",
    ]


@pytest.mark.parametrize(
    ("citation", "numbers"),
    [
        ("_Requirements: Requirement 2_", ["2.1", "2.2"]),
        ("_Requirements: 1_", ["1", "1.1", "1.2", "1.3"]),
        ("_Requirements: 1.2-2.1_", ["1.2", "1.3", "2.1"]),
        ("_Requirements: 1.1-2_", ["1.1", "1.2"]),
        ("**Validates: Requirements 2.2**", ["2.2"]),
        ("_Requirements: 1.1,\n    2.2_", ["1.1", "2.2"]),
        ("**Validates: Requirements\n    2.2**", ["2.2"]),
        ("_Requirements: 2.2_\n    1. A step", ["2.2"]),
        ("_要件: 2.2_", ["2.2"]),
        ("Pin requirements.txt to 1.2", []),
    ],
)
def test_forms_of_citation(repo, citation, numbers):
    blocks = context_of(repo, f"- [ ] 1. Task\n  - {citation}\n")
    assert [block.split()[2].rstrip(":") for block in blocks[1:]] == numbers


@pytest.mark.parametrize("name", ["other", "", "..", "../specs/tides"])
def test_an_unknown_spec_has_no_context(repo, name):
    assert context_of(repo, TASKS, name) == []


def test_list_shows_progress_and_survives_an_unreadable_spec(repo):
    repo.write(".kiro/specs/tides/tasks.md", TASKS)
    repo.write(".kiro/specs/early/requirements.md", REQUIREMENTS)
    repo.write(".kiro/specs/bad/tasks.md", b"\xff\xff")
    repo.write(".kiro/specs/notes.md", "Not a spec")
    assert repo.mb("spec", "list").out.splitlines() == [
        "bad    .kiro/specs/bad/tasks.md is not UTF-8 text (line 1).",
        "early  no tasks yet",
        "tides  ██░░░░░░░░ 1/5 done  now: 3.1 Cache tables",
    ]
    assert repo.json("spec", "list")["specs"][2] == {
        "name": "tides",
        "tasks": 5,
        "done": 1,
        "in_progress": 1,
        "next": "3.1 Cache tables",
        "error": None,
    }


@pytest.mark.parametrize(
    "tasks",
    [
        "- [ ] 1. Cache the tide tables\n  _Requirements: 1.1_\n",
        "- [ ] 1. Cache the\n      tide tables\n  - Keep a week\n",
        "* \\[ \\] 1. Cache the tide tables\n\n  Keep a week.\n",
        "- [ ] 1. Cache the tide tables\n  <!--\n  - [ ] Dropped\n  -->\n",
        "````\n```\n- [ ] An example\n```\n````\n- [ ] 1. Cache the tide tables\n",
        "- [ ] 1. Cache the tide tables\n  ~~~\n  - [ ] Another\n  ~~~\n",
        "Steps:\n\n    - [ ] 1. Cache the tide tables\n\n```\n- [ ] An example\n```\n",
    ],
)
def test_a_task_is_read_the_same_in_any_layout(repo, tasks):
    repo.write(".kiro/specs/tides/tasks.md", tasks)
    for _cache in ("cold", "warm"):
        (spec,) = repo.json("spec", "list")["specs"]
        assert (spec["tasks"], spec["next"]) == (1, "1. Cache the tide tables")


def test_mdformat_leaves_a_new_spec_as_it_is(repo):
    for file in repo.json("spec", "new", "user_login")["files"]:
        assert mdformat.text(repo.read(file["path"])) == repo.read(file["path"])


def test_new_scaffolds_at_the_root_what_is_missing(repo):
    repo.write("src/a.py", "")
    repo.write(".kiro/specs/login/design.md", "Mine")
    before = repo.snapshot()
    assert "+- [ ] 1." in repo.mb("spec", "new", "login", "--dry-run").out
    assert repo.snapshot() == before
    files = repo.json("spec", "new", "Login", cwd="src")["files"]
    assert [file["outcome"] for file in files] == ["created", "kept", "created"]
    assert repo.read(".kiro/specs/login/design.md") == "Mine"
    assert spec_context(open_workspace(cwd=repo.root, required=False), "login")[1].startswith(
        "- Requirement 1.1: WHEN"
    )


@pytest.mark.parametrize("name", ["../out", "a/b", "a\\b", ".hidden", "", "two words", "x" * 81])
def test_new_refuses_a_name_that_is_no_plain_folder(repo, name):
    assert "cannot be the name of a spec" in repo.mb("spec", "new", name, code=2).err
    assert repo.snapshot() == {}
