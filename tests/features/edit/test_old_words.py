"""An edit points at the other places that it should reach, with commands that work as they are printed."""

import shlex

import pytest


def paste(project, said):
    project.mb(*shlex.split(said[said.index("mb edit ") :])[1:])


def warnings_of(project, old, new):
    return project.json("edit", "techContext", "--old", old, "--new", new)["warnings"]


def test_three_places_are_named_with_commands_that_mend_them_and_the_rest_are_counted(project):
    project.put("techContext.md", "# Tech\n\n- Boot 4.1.0\n")
    text = "# Now\n\nThe API is on {0}.\nIt's {0} for jobs.\n\n- 2025/03/17 - Constraint: Stay on {0}\n"
    project.put("activeContext.md", text.format("4.1.0"))
    project.put("side notes.md", "- One 4.1.0\n- Two 4.1.0\n- Not 14.1.0 or 4.1.0.2\n")
    *named, rest = warnings_of(project, "4.1.0", "4.2.0")
    assert [each["line"] for each in named] == [3, 4, 6] and rest["message"] == "So do 2 more places."
    for each in named:
        paste(project, each["fix"])
    assert project.get("activeContext.md") == text.format("4.2.0")


@pytest.mark.parametrize(
    ("old", "new", "path", "other", "is_warned"),
    [
        ("Redis", "Valkey", "progress.md", "- Uses Redis\n", True),
        ("Redis", "Valkey", "progress.md", "## 2025-03-17 - Queue\n\nAdded Redis.\n", False),
        ("Redis", "Valkey", "sessions/2025-03-17.md", "- Added Redis\n", False),
        ("Redis", "Valkey", "changelog.md", "## 1.2\n\n- Added Redis\n", False),
        ("Redis", "Valkey", "archive.md", "- Uses Redis\n", False),
        ("Redis", "Valkey", "progress.md", "- Uses Redis\n" * 11, False),
        ("Redis", "Redis and S3", "progress.md", "- Uses Redis\n", False),
        ("18", "22", "progress.md", "- 18 tests\n", False),
        ("queue", "stream", "progress.md", "- A queue\n", False),
        ("In Progress", "Done", "progress.md", "- Login: In Progress\n", False),
        ("2025-03-17", "2025-04-01", "progress.md", "The lease ends on 2025-03-17 at noon.\n", False),
    ],
)
def test_only_what_may_be_the_same_fact_today_is_warned_of(project, old, new, path, other, is_warned):
    project.put("techContext.md", f"# Tech\n\n- It is {old} for now\n")
    project.put(path, "# Other\n\n" + other)
    assert [each["file"] for each in warnings_of(project, old, new)] == ([path] if is_warned else [])


@pytest.mark.parametrize(
    ("target", "text", "mended"),
    [
        (["techContext"], "- Node 18\n- Node 18\n", "- Node 22\n- Node 18\n"),
        (["techContext"], "- Node 18 here, Node 18 there\n", "- Node 22 here, Node 18 there\n"),
        (["techContext", "--section", "B"], "## A\n\nNode 18\n\n## B\n", "## A\n\nNode 22\n\n## B\n"),
        (["progress"], "- Node 18\n", "- Node 22\n"),
        (["progress"], "- Node 18\n- Node 18\n", "- Node 22\n- Node 18\n"),
    ],
)
def test_an_error_gives_the_command_for_the_first_place(project, target, text, mended):
    project.put("techContext.md", text)
    project.put("progress.md", "# Progress\n")
    paste(project, project.mb("edit", *target, "--old", "Node 18", "--new", "Node 22", code=2).err)
    assert project.get("techContext.md") == mended
