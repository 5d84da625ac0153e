import pytest

NOW = "# Active Context\n\nThe queue is in Postgres.\n"


def paths(project):
    return [file["path"] for file in project.json("status")["files"]]


@pytest.mark.parametrize(
    "name",
    [
        "activeContext (conflicted copy 2025-03-17 101500).md",
        "activeContext (Ana's conflicted copy 2025-03-17).md",
        "activeContext.sync-conflict-20250317-101500-ABCDEFG.md",
        "activeContext-DESKTOP-4F7K2QX.md",
        "activeContext_REMOTE_1234.md",
        "activeContext 2.md",
        "activeContext (1).md",
    ],
)
def test_a_conflicted_copy_is_named_and_not_read(project, name):
    project.put("activeContext.md", NOW)
    project.put(name, NOW.replace("Postgres", "Beanstalk"))
    assert paths(project) == ["activeContext.md"]
    assert project.warnings()["conflicted-copy"]["file"] == name


def test_a_numbered_file_and_a_copy_with_no_original_are_read(project):
    names = ["phase 2.md", "phase.md", "plan (conflicted copy 2025-03-17).md"]
    for name in names:
        project.put(name, NOW)
    assert paths(project) == names


@pytest.mark.parametrize("plain", [False, True])
def test_a_linked_subfolder_is_named(project, plain):
    project.put("activeContext.md", NOW)
    project.write("docs/depots.md", "# Depots\n")
    if plain:
        project.put("handbook", "../docs")
    else:
        (project.bank / "handbook").symlink_to("../docs")
    assert paths(project) == ["activeContext.md"]
    assert project.warnings()["linked-folder"]["file"] == "handbook"


def test_a_link_checked_out_as_a_plain_file_is_followed(project):
    project.write("docs/now.md", NOW)
    project.put("activeContext.md", "../docs/now.md")
    project.mb("update", "Moved the queue")
    assert project.get("activeContext.md") == "../docs/now.md"
    assert "Moved the queue" in project.read("docs/now.md")
    assert "in Postgres" in project.mb("context").out


def test_a_plain_link_cannot_lead_out_of_the_project(project):
    (project.root.parent / "outside.md").write_text(NOW)
    project.put("activeContext.md", "../../outside.md")
    assert "outside the project" in project.warnings()["unreadable"]["message"]
    project.mb("update", "Moved the queue", code=2)
    assert (project.root.parent / "outside.md").read_text() == NOW


def test_a_plain_link_to_the_bank_is_followed(project):
    project.write("docs/bank/activeContext.md", NOW)
    project.write("memory-bank", "docs/bank")
    assert paths(project) == ["activeContext.md"]


def test_forget_names_a_conflicted_copy_that_may_still_hold_the_text(project):
    for name in ("progress.md", "progress 2.md"):
        project.put(name, "- 2025-03-17: Moored\n")
    id = project.json("log")["entries"][0]["id"]
    assert "progress 2.md" in project.mb("forget", id).err
