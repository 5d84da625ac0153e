"""An update follows the file as it would be with its archived text in place."""

import re

import pytest

FILE = "activeContext.md"
PUMPS = "## Pumps\n\n" + "".join(
    f"- Never restart pump{n} because the valve must drain first\n" for n in range(90)
)
TIDYING = "".join(f"- Tidied the footer of page {n}\n" for n in range(30))
DAY = ("--date", "2025-03-01")


def log(days):
    entry = "### 2024/01/{0:02} - Crane {0}\n\nNever lift crane{0} in wind, because it sways.\n\n{1}\n"
    return "".join(entry.format(day, TIDYING) for day in days)


@pytest.mark.parametrize("days", [range(1, 20), range(19, 0, -1)])
def test_a_log_that_is_all_in_a_digest_keeps_its_order_and_its_dates(project, days):
    text = f"# Active\n\n## Recent Changes\n\n{log(days)}{PUMPS}"
    project.put(FILE, text)
    project.mb("update", "Quay", *DAY)
    wanted = project.get(FILE)
    project.put(FILE, text)
    project.mb("compress", "--fit", "--budget", 1400)
    assert "Digest of 19" in project.get(FILE)
    project.mb("update", "Quay", *DAY)
    project.mb("restore")
    assert project.get(FILE) == wanted


@pytest.mark.parametrize("headings", ["## 最近の変更\n\n", "## Work\n\n### Recent Changes\n\n"])
def test_an_archived_section_gets_its_own_headings_again_in_its_own_place(project, headings):
    project.put(FILE, f"# Active\n\n{headings}{TIDYING}\n{PUMPS}")
    project.mb("compress", "--fit", "--budget", 500)
    before = project.get(FILE)
    assert re.findall("(?m)^##.*", before) == ["## Pumps"]
    project.mb("update", "Quay", *DAY)
    level = "#" * (headings.count("\n\n") + 2)
    assert project.get(FILE) == before.replace("## Pumps", f"{headings}{level} 2025/03/01 - Quay\n\n## Pumps")
    project.mb("restore")
    assert TIDYING in project.get(FILE) and project.get(FILE).endswith(PUMPS)


def with_section_archived(project, below=""):
    project.put(FILE, f"# Active\n\n## Recent Changes\n\n{TIDYING}\n{below}{PUMPS}")
    project.mb("compress", "--fit", "--budget", 500)
    assert re.findall("(?m)^##.*", project.get(FILE)) == ["## Pumps"]


@pytest.mark.parametrize(
    "between",
    [
        ["status"],
        ["compress", "--fit", "--budget", 300],
        ["compress", FILE, "--budget", 5000],
        ["edit", FILE, "--old", "page 7", "--new", "the shop"],
    ],
)
def test_a_heading_that_was_written_again_comes_back_once(project, between):
    with_section_archived(project, below=f"## Chores\n\n{TIDYING.replace('page', 'form')}\n")
    project.mb("update", "Quay", *DAY)
    project.mb(*between)
    assert "Quay" not in project.get(FILE).partition("\n## Recent Changes")[0].partition("/mb:digest")[2]
    project.mb("restore")
    found = re.findall("(?m)^##.*|page 29|form 29", project.get(FILE))
    assert found == [
        "## Recent Changes",
        "page 29",
        "### 2025/03/01 - Quay",
        "## Chores",
        "form 29",
        "## Pumps",
    ]


def test_a_note_is_not_put_under_an_archived_subheading(project):
    with_section_archived(project, below=f"### Forms\n\n{TIDYING.replace('page', 'form')}\n")
    project.mb("update", "--done", "Quay", "--to", FILE, "--section", "Recent Changes", *DAY)
    project.mb("restore")
    assert re.findall("(?m)^##.*", project.get(FILE).partition("Quay")[0])[-1] == "## Recent Changes"


def test_a_heading_that_the_file_had_twice_comes_back_twice(project):
    text = f"# Active\n\n## Pumps\n\n{TIDYING}\n{PUMPS}"
    project.put(FILE, text)
    project.mb("compress", "--fit", "--budget", 500)
    assert project.get(FILE).count("## Pumps") == 1
    project.mb("restore")
    assert project.get(FILE) == text


def test_a_missing_archive_does_not_stop_it(project):
    with_section_archived(project)
    for archive in (project.root / ".mb/archive").iterdir():
        archive.unlink()
    project.mb("update", "Quay", *DAY)
    assert project.get(FILE).endswith("## Recent Changes\n\n### 2025/03/01 - Quay\n")


def test_a_plan_stays_in_its_section_above_a_digest_that_ends_it(project):
    old = "### 2024/01/01 - Old plan\n\n### 2024/01/02 - Plan\n\n" + log(range(3, 20)).replace("### ", "## ")
    project.put(FILE, f"# Active\n\n## Current Focus\n\nNever stop the cranes, because ships wait.\n\n{old}")
    for words in ("Old plan", "02 - Plan"):
        project.mb("update", "--closes", project.id_of(FILE, words), "--to", "progress")
    project.mb("compress", FILE, "--budget", 700)
    assert "\n## Digest of" in project.get(FILE) and "### 2024" not in project.get(FILE)
    project.mb("update", "Quay", "--phase", "plan", *DAY)
    assert project.get(FILE).index("Quay") < project.get(FILE).index("## Digest of")
