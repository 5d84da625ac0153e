"""A block that was left open at the end of a file hides nothing when it comes back from the archive."""

import pytest

from memorybank.markdown.tree import Tree

FILE = "techContext.md"
VIEWS = "".join(f"- The screen {n} has a nice and modern look and feel overall.\n" for n in range(40))
HEAD = f"# Tech\n\n## Constraints\n\n- Never migrate the replica.\n\n## Views\n\n{VIEWS}\n## Set-up\n\n"
STEPS = "".join(f"make step-{n}\n" for n in range(60))
LATER = "\n## Ports\n\n- The gateway must listen on 8443.\n\n```sh\nmake ports\n```\n"


def fitted(project, opener="```sh\n", steps=STEPS):
    project.put(FILE, HEAD + opener + steps)
    project.mb("compress", "--fit", "--budget", 120)
    assert "make step" not in project.get(FILE)
    return project


def headings(text):
    return [section.title for section in Tree(text).outline.sections]


@pytest.mark.parametrize(
    ("opener", "closer"), [("```sh\n", "```\n"), ("~~~~\n", "~~~~\n"), ("<!--\n", "-->\n")]
)
@pytest.mark.parametrize("steps", [STEPS, STEPS.rstrip()], ids=["ended", "unended"])
def test_it_is_closed_above_text_that_was_added_since(project, opener, closer, steps):
    fitted(project, opener, steps).put(FILE, project.get(FILE) + LATER)
    project.mb("restore")
    assert opener + STEPS + closer in project.get(FILE)
    assert "Ports" in headings(project.get(FILE))


def test_with_nothing_added_it_comes_back_as_it_was(project):
    fitted(project).mb("restore")
    assert project.get(FILE) == HEAD + "```sh\n" + STEPS


def test_it_is_closed_once_however_often_it_is_compressed(repo):
    fitted(repo).mb("update", "--gotcha", "The gateway drops idle sockets", "--to", FILE)
    repo.commit()
    for budget in (100, 200):
        assert (
            "not-restorable" not in repo.mb("compress", "--fit", "--budget", budget, "--json", code=None).out
        )
        repo.mb("check")
    repo.mb("restore")
    assert repo.get(FILE).count("```") == 2
    assert repo.titles() == ["The gateway drops idle sockets"]
    repo.mb("check")


def test_a_file_that_went_whole_does_not_hide_the_one_made_under_its_name(project):
    project.put("projectbrief.md", "# Brief\n\nLedger keeps the books of small shops.\n")
    project.put("notes/setup.md", f"# Set-up\n\n```sh\n{STEPS * 5}")
    project.mb("compress", "--fit", "--budget", 120)
    assert not (project.bank / "notes/setup.md").exists()
    project.put("notes/setup.md", LATER)
    project.mb("restore")
    assert headings(project.get("notes/setup.md"))[-1] == "Ports"
