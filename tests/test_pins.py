"""A pin stays with its block, whatever is written around it."""

PIN = "<!-- mb:pin -->\n"
SECOND = "### 2025/02/01 - Second\n\nWatered.\n"
LOG = f"# Active\n\n## Recent Changes\n\n### 2025/01/01 - First\n\nDug.\n\n{SECOND}"


def test_an_update_goes_above_the_next_pin(project):
    pinned = f"{PIN}## Deploy\n\nNever on Friday.\n"
    project.put("metaLearning.md", f"# Learning\n\n## Gotchas\n\n- Seeds rot.\n\n{pinned}")
    project.put("activeContext.md", LOG.replace(SECOND, PIN + SECOND))
    project.mb("update", "Between", "--date", "2025-01-15", "--gotcha", "Frost kills")
    assert project.get("metaLearning.md").endswith(pinned) and PIN + SECOND in project.get("activeContext.md")


def test_a_merge_leaves_it_on_its_entry(project):
    project.write("base", LOG)
    project.write("ours", LOG.replace(SECOND, f"### 2025/01/15 - Between\n\nWeeded.\n\n{SECOND}"))
    project.write("theirs", LOG.replace(SECOND, PIN + SECOND))
    project.mb("merge-driver", "base", "ours", "theirs", "memory-bank/activeContext.md")
    assert PIN + SECOND in project.read("ours") and project.read("ours").count(PIN) == 1


def test_the_guard_misses_no_pinned_line(repo):
    repo.put("techContext.md", f"# Tech\n\n{PIN}## Deploy\n\n- Never on Friday.\n- Tag first.\n")
    repo.commit()
    repo.put("techContext.md", repo.get("techContext.md").replace("- Never on Friday.\n", ""))
    assert "Never on Friday" in repo.mb("check", code=1).out
