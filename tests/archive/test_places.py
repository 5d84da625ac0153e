"""Thinned text comes back under its own headings, whatever has become of the live text around it."""

import re

import pytest

FILE = "techContext.md"
RULE = "- Never restart the primary without draining, because orders are lost\n"
STAGING = "## Staging\n\n- Never run migrations during the day, because QA depends on it\n\n"
TIDYING = "".join(f"- Tidied the footer of page {n}\n" for n in range(30))
"""So much that the section does not stay or go whole."""
ICONS = "### Icons\n\n- Renamed the quince icon\n\n"
PRODUCTION = f"## Production\n\n{RULE}- Tidied the marmalade footer\n{TIDYING}\n{ICONS}"
PUMPS = "".join(f"- Never restart pump{n} because the valve must drain first\n" for n in range(150))


def headings_over(project, words):
    above = re.findall(r"(?m)^(##+) (.*)", project.get(FILE).partition(words)[0])
    last_section = max(at for at, (marks, _) in enumerate(above) if marks == "##")
    return [title for _, title in above[last_section:]]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("Renamed the quince icon", "The pear icon is red"),
        lambda text: text.replace(ICONS, ""),
        lambda text: text.replace(" the ", " the\n  "),
    ],
)
def test_restored_text_may_be_changed_like_any_other(project, change, named):
    project.put(FILE, f"# Tech\n\n{STAGING}{PRODUCTION}## Pumps\n\n{PUMPS}")
    id = project.id_of(FILE, "quince")
    project.mb("compress", "--fit", "--budget", 700)
    project.mb("restore", *[id] * named)
    project.put(FILE, change(project.get(FILE)))
    project.mb("check", "--only", "damage")


def test_a_restored_note_may_be_corrected_by_hand(project):
    notes = "".join(f"- 2024-01-{n:02} - Done: Tidied the footer of page {n}\n" for n in range(1, 29))
    project.put("progress.md", f"# Progress\n\n## What Works\n\n{notes}")
    project.mb("compress", "--budget", 250)
    assert "page 2\n" not in project.get("progress.md")
    project.mb("restore")
    project.put("progress.md", project.get("progress.md").replace("page 2\n", "the shop\n"))
    project.mb("check", "--only", "damage")


@pytest.mark.parametrize(
    ("change", "section"),
    [
        (lambda text: text.replace("## Production", "## Live system"), "Live system"),
        (lambda text: text.replace("# Tech", "# Technology"), "Production"),
        (lambda text: text.replace("without draining", "undrained"), "Production"),
        (lambda text: text.replace(RULE, ""), "Production"),
        (lambda text: text.replace(f"## Production\n\n{RULE}", ""), "Production"),
        (lambda text: text.replace("## Production\n\n", ""), "Production"),
        (lambda text: text.replace(RULE, "").replace("## Pumps\n\n", f"## Pumps\n\n{RULE}"), "Production"),
        (
            lambda text: text.replace(f"## Production\n\n{RULE}", "") + f"\n## Production\n\n{RULE}",
            "Production",
        ),
    ],
)
def test_archived_lines_stay_with_their_section(project, change, section):
    project.put(FILE, f"# Tech\n\n{STAGING}{PRODUCTION}## Pumps\n\n{PUMPS}")
    project.mb("compress", "--fit", "--budget", 700)
    assert RULE in project.get(FILE) and not re.search("marmalade|quince", project.get(FILE))
    project.put(FILE, change(project.get(FILE)).replace("depends on it\n", "depends on it\n- Typed later\n"))
    project.mb("restore")
    assert headings_over(project, "marmalade") == [section]
    assert headings_over(project, "quince") == [section, "Icons"]
    assert headings_over(project, "Typed later") == ["Staging"]
    assert headings_over(project, "pump149") == ["Pumps"]


def test_two_renamed_sections_that_look_alike_each_get_their_own_text(project):
    def section(name):
        tidying = TIDYING.replace("footer", f"{name} footer")
        return f"## {name}\n\n{tidying}\n### Rules\n\n{RULE.replace('primary', name)}\n"

    text = f"# Tech\n\n{section('Ferries')}{section('Tugs')}"
    project.put(FILE, text)
    project.mb("compress", "--fit", "--budget", 95)
    assert "footer" not in project.get(FILE) and project.get(FILE).count("### Rules") == 2

    def renamed(text):
        return text.replace("## Ferries", "## Liners").replace("## Tugs", "## Barges")

    project.put(FILE, renamed(project.get(FILE)))
    project.mb("restore")
    assert project.get(FILE) == renamed(text)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_text_below_a_fence_around_the_whole_file_goes_back_as_it_was(project, gap):
    text = f"```markdown\n# Tech\n\n## Pumps\n\n{PUMPS}\n## Rules\n\n{RULE}\n```\n{gap}## Chores\n\n{TIDYING}"
    project.put(FILE, text)
    project.mb("compress", "--fit", "--budget", 700)
    assert "## Chores" not in project.get(FILE)
    project.mb("restore")
    assert project.get(FILE) == text


def test_text_added_below_a_digest_is_not_taken_by_a_heading_that_returns(project):
    def notes(month):
        note = "- 2024-{0:02}-{1:02}: Never lift crane{0}x{1} in wind, because it sways\n"
        return "".join(note.format(month, day) for day in range(1, 9))

    newest = "## Now\n\n- 2024-06-01: Never idle, because ships wait\n"
    project.put("progress.md", f"# Progress\n\n## Cranes\n\n{notes(1)}\n## Quays\n\n{notes(2)}\n{newest}")
    project.mb("compress", "--fit", "--budget", 200, "--keep", 1)
    assert re.findall("(?m)^##.*", project.get("progress.md")) == ["## Cranes", "## Now"]
    project.put("progress.md", project.get("progress.md").replace("## Now", "- Typed later\n\n## Now"))
    project.mb("restore")
    assert re.findall("(?m)^##.*|Typed", project.get("progress.md")) == [
        "## Cranes",
        "Typed",
        "## Quays",
        "## Now",
    ]
