"""`mb compress --fit` and `mb restore ID`, on a small bank of the usual kind."""

import json

import pytest

import memorybank
from tests.support import chores, tokens

CONSTRAINT = "Never run migrations on the replica, because it breaks replication."
REPEATED = "- The billing service must only be reached through the gateway on port 8443.\n"
TABLE = "| Service | Port |\n|---|---|\n| gateway | 8443 |\n| billing | 9000 |\n"
CODE = "```sh\nmake setup\nmake test\n```\n"


def filler(topic, count):
    return "".join(
        f"- The {topic} screen {n} has a nice and modern look and feel overall.\n" for n in range(count)
    )


def fill(project):
    project.put(
        "projectbrief.md",
        f"# Brief\n\nLedger keeps the books of small shops.\n\n## Feel\n\n{filler('shop', 30)}",
    )
    project.put(
        "techContext.md",
        f"# Tech\n\n## Looks\n\n{filler('admin', 40)}\n## Constraints\n\n- {CONSTRAINT}\n{REPEATED}\n"
        f"## Ports\n\n{TABLE}\n## Set-up\n\nRun these:\n\n{CODE}",
    )
    project.put(
        "systemPatterns.md", f"# Patterns\n\n## Network\n\n{REPEATED}\n## Views\n\n{filler('list', 20)}"
    )
    project.put(
        "activeContext.md",
        "# Active\n\n## Current Focus\n\nMoving invoices to the new tax rules.\n\n"
        f"## Next Steps\n\n- [ ] Round tax for each line\n\n## Recent Changes\n\n{chores(20)}",
    )
    for number in range(4):
        project.put(f"notes/idea-{number}.md", f"# Idea {number}\n\n{filler(f'idea {number}', 25)}")
    return project


@pytest.fixture
def bank(project):
    return fill(project)


def texts(project):
    return {
        path.relative_to(project.bank).as_posix(): path.read_bytes() for path in project.bank.rglob("*.md")
    }


def size(project):
    return project.json("status")["tokens"]


def fit(project, budget, *more, **how):
    return project.json("compress", "--fit", "--budget", budget, *more, **how)


def block_id(project, words):
    return project.json("search", words)["results"][0]["block"]


@pytest.mark.parametrize("budget", [500, 900, 2000, 4000])
def test_it_fits_uses_its_room_and_restores(bank, budget):
    before = texts(bank)
    fit(bank, budget)
    assert 0.8 * budget <= size(bank) <= budget
    once = bank.snapshot()
    fit(bank, budget)
    assert bank.snapshot() == once
    bank.mb("check")
    bank.mb("restore")
    assert texts(bank) == before


def test_plain_compress_names_the_command_that_works(bank):
    result = bank.mb("compress", "--budget", 900, code=1)
    assert "mb compress --fit --budget 900" in result.out + result.err


def test_configured_budgets_are_met_with_a_tenth_to_spare(bank):
    bank.write(".mb/config.toml", "version = 1\n[budgets]\nbank = 2000\n")
    bank.mb("compress", "--fit")
    assert 1500 < size(bank) <= 1800


def test_what_matters_stays_under_its_heading_and_filler_goes(bank):
    fit(bank, 900)
    assert f"## Constraints\n\n- {CONSTRAINT}\n" in bank.get("techContext.md")
    assert "## Current Focus\n\nMoving invoices to the new tax rules.\n" in bank.get("activeContext.md")
    assert "- [ ] Round tax for each line\n" in bank.get("activeContext.md")
    assert bank.get("techContext.md").count("nice and modern") < 10


@pytest.mark.parametrize("budget", range(500, 1300, 100))
def test_tables_and_code_stay_or_go_whole(bank, budget):
    fit(bank, budget)
    text = bank.get("techContext.md")
    assert TABLE in text or "|" not in text
    assert f"Run these:\n\n{CODE}" in text or ("```" not in text and "Run these:" not in text)


@pytest.mark.parametrize("flag", ["--fit", "--undated"])
@pytest.mark.parametrize("budget", [150, 300, 500])
def test_paired_markers_stay_or_go_together(project, flag, budget):
    pair = f"<!-- BEGIN list -->\n\n{filler('a', 10)}\n## More\n\n- {CONSTRAINT}\n\n<!-- END list -->\n"
    project.put("progress.md", f"# Progress\n\n## Old\n\n{pair}\n## New\n\n{filler('b', 30)}")
    project.mb("compress", flag, "--budget", budget, code=None)
    text = project.get("progress.md")
    assert "mb:digest" in text and ("<!-- BEGIN" in text) == ("<!-- END" in text)


def test_one_copy_of_a_duplicate_stays(bank):
    for name in ("techContext.md", "systemPatterns.md"):
        bank.put(name, f"{bank.get(name)}\n## Shared\n\n{filler('twin', 12)}")
    report = fit(bank, size(bank) - 140)
    everything = b"".join(texts(bank).values()).decode()
    assert all(line in everything for line in filler("twin", 12).splitlines())
    assert everything.count("twin screen") < 16 and everything.count("Chore") == 20
    assert any("duplicates" in file["reasons"] for file in report["files"])


def test_side_files_go_whole_and_are_listed(bank):
    report = fit(bank, 900)
    gone = [file for file in report["files"] if file["tokens_after"] == 0]
    assert {file["path"] for file in gone} == {f"notes/idea-{number}.md" for number in range(4)}
    assert "4 archived files" in bank.get("projectbrief.md")
    assert "idea 2 screen 7" in bank.mb("show", gone[2]["archive"]).out
    found = bank.json("search", "idea 2 screen 7")["results"][0]
    assert found["archived"] and found["file"] == "notes/idea-2.md"


def test_a_link_to_an_archived_file_is_not_broken(bank):
    links = "\nSee [the idea](notes/idea-1.md) and [the lost one](notes/lost.md).\n"
    fit(bank, 900)
    bank.put("techContext.md", bank.get("techContext.md") + links)
    (broken,) = [w for w in bank.json("status")["warnings"] if w["code"] == "broken-link"]
    assert "lost.md" in broken["message"]


def test_the_decision_log_stays(bank):
    bank.put("decisionLog.md", f"# Decisions\n\n{filler('choice', 25)}")
    fit(bank, 600)
    assert bank.get("decisionLog.md").startswith("# Decisions\n")


def test_a_file_that_a_rule_names_stays(bank):
    bank.write("AGENTS.md", "Read memory-bank/notes/idea-1.md first.\n")
    fit(bank, 900)
    assert [name for name in texts(bank) if "idea" in name] == ["notes/idea-1.md"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_archived_file_comes_back_as_it_was_saved(bank, encoding):
    saved = f"# Odd\r\n\r\n{filler('odd', 25)}".encode(encoding)
    (bank.bank / "odd.md").write_bytes(saved)
    fit(bank, 600)
    assert "odd.md" not in texts(bank)
    bank.mb("restore", "odd.md")
    assert texts(bank)["odd.md"] == saved


def test_below_the_floor_nothing_is_written_and_the_least_budget_works(bank):
    before = bank.snapshot()
    report = fit(bank, 20, code=1)
    assert bank.snapshot() == before
    assert str(report["floor"]) in bank.mb("compress", "--fit", "--budget", 20, code=1).err
    fit(bank, report["floor"])
    assert size(bank) <= report["floor"]


def test_live_state_goes_last_and_the_report_names_it(bank):
    bank.mb("update", "--decision", "Money is stored in whole cents, since floats round wrongly")
    assert not fit(bank, 900, "--dry-run")["given_up"]
    report = fit(bank, fit(bank, 20, code=1)["floor"])
    assert "whole cents" in json.dumps(report["given_up"]) and "Round tax" in json.dumps(report["given_up"])
    assert "whole cents" in bank.mb("log", "--category", "decision").out


def test_text_added_at_the_end_is_at_the_end_after_restore(bank):
    before = bank.get("techContext.md")
    fit(bank, 500)
    bank.put("techContext.md", bank.get("techContext.md") + "\n## Added\n\nTyped later.\n")
    bank.mb("restore")
    restored = bank.get("techContext.md")
    assert restored.startswith(before.rstrip()) and restored.endswith("## Added\n\nTyped later.\n")


def test_a_file_wrapped_in_a_fence_fits_too(project):
    text = (
        f"```markdown\n# Tech\n\n## Looks\n\n{filler('admin', 40)}\n## Constraints\n\n- {CONSTRAINT}\n```\n"
    )
    project.put("techContext.md", text)
    fit(project, 200)
    assert size(project) <= 200 and CONSTRAINT in project.get("techContext.md")
    project.mb("restore")
    assert project.get("techContext.md") == text


def test_a_date_in_a_file_name_makes_it_history(project):
    project.put("activeContext.md", "# Active\n")
    for day in (1, 2, 3):
        project.put(f"sessions/2025-03-0{day}.md", f"# Session\n\n## Work\n\n{filler(day, 30)}")
    project.mb("compress", "--budget", 1100)
    assert "mb:digest" in project.get("sessions/2025-03-01.md")
    assert "mb:digest" not in project.get("sessions/2025-03-03.md")


def test_one_block_comes_back_under_its_heading(bank):
    before = texts(bank)
    fit(bank, 500)
    assert "## Views" not in bank.get("systemPatterns.md")
    bank.mb("restore", block_id(bank, "list screen 7"))
    assert "## Views\n\n- The list screen 7 has" in bank.get("systemPatterns.md")
    assert bank.get("systemPatterns.md").count("nice and modern") == 1
    bank.mb("check")
    bank.mb("restore")
    assert texts(bank) == before


def test_one_file_comes_back_and_leaves_the_list(bank):
    before = texts(bank)
    fit(bank, 900)
    bank.mb("restore", "notes/idea-2.md")
    assert {name: text for name, text in texts(bank).items() if "idea" in name} == {
        "notes/idea-2.md": before["notes/idea-2.md"]
    }
    assert "3 archived files" in bank.get("projectbrief.md") and "idea-2" not in bank.get("projectbrief.md")
    bank.mb("restore")
    assert texts(bank) == before


def test_the_report_says_in_plain_words_what_left_each_file_and_the_folder(bank):
    report = bank.mb("compress", "--fit", "--budget", 900).out
    assert f"→ {tokens(bank.get('systemPatterns.md'))} tokens, details" in report
    assert "\n4 whole files moved out of the folder, to the archive:\n" in report
    report = bank.mb("compress", "--fit", "--budget", 230).out
    assert "mb context still gives the tasks and notes:" in report and "0 of 1 open tasks" in report
    assert "Round tax for each line" in bank.mb("context").out


def test_the_command_that_the_report_gives_undoes_only_that_run(bank):
    fit(bank, 900)
    bank.mb("restore", "notes/idea-2.md")
    before = texts(bank)
    report = bank.mb("compress", "--fit", "--budget", 700, "--bank", "memory-bank").out
    assert texts(bank) != before
    bank.mb(*report.partition("To undo: mb ")[2].partition(" · ")[0].split())
    assert texts(bank) == before


def test_a_restore_warns_only_if_it_goes_over_the_budget(bank):
    fit(bank, 900)
    bank.write(".mb/config.toml", "[budgets]\nbank = 1000\n")
    assert bank.json("restore", block_id(bank, "list screen 7"))["warnings"] == []
    foreseen = bank.mb("restore", "notes/idea-2.md", "--dry-run").err
    warning = bank.mb("restore", "notes/idea-2.md").err
    assert f"The bank now has {size(bank):,} tokens, over its budget of 1,000." in warning
    assert warning in foreseen


def test_one_digest_comes_back(bank):
    before = bank.get("techContext.md")
    fit(bank, 900)
    (digest,) = [
        block for block in bank.json("show", "techContext.md")["blocks"] if block["kind"] == "digest"
    ]
    bank.mb("restore", digest["id"])
    assert bank.get("techContext.md") == before and "mb:digest" in bank.get("projectbrief.md")


def test_an_unknown_id_restores_nothing(bank):
    fit(bank, 900)
    before = bank.snapshot()
    bank.mb("restore", "abcdef12", code=2)
    assert bank.snapshot() == before


@pytest.mark.parametrize("words", ["billing service", "Idea 2"])
def test_forget_reaches_archived_copies_and_the_list_of_files(bank, words):
    path = "systemPatterns.md" if words == "billing service" else "notes/idea-2.md"
    line = next(n for n, text in enumerate(bank.get(path).splitlines(), 1) if words in text)
    id = next(block["id"] for block in bank.json("show", path)["blocks"] if block["line"] == line)
    fit(bank, 900)
    bank.mb("forget", id)
    left = [path for path in bank.root.rglob("*.md") if words in path.read_text()]
    assert bank.bank / path not in left and len(left) == (
        words == "billing service"
    )  # another file's copy stays
    bank.mb("restore")


def test_a_model_can_write_the_digests(project):
    project.put("progress.md", f"# Progress\n\n{chores(60)}")
    plan = fit(project, 600, "--plan")
    summaries = [
        {"id": job["id"], "summary": "- Queues moved to shards, since retries piled up."}
        for job in plan["jobs"]
    ]
    project.write("answer.json", json.dumps({**plan, "summaries": summaries}))
    project.mb("compress", "--apply", project.root / "answer.json")
    assert "Queues moved to shards" in project.get("progress.md") and size(project) <= 600


def test_the_python_api_fits_and_restores(bank):
    before = texts(bank)
    memorybank.compress(budget=900, fit=True, bank=bank.bank)
    assert size(bank) <= 900
    memorybank.restore(bank=bank.bank)
    assert texts(bank) == before


def test_the_archive_grows_in_step_with_the_text(project):
    project.put("progress.md", "# Progress\n\n")
    entries = [f"{chores(1, first=run)}{filler(run, 5)}\n" for run in range(30)]
    for entry in entries:
        project.put("progress.md", project.get("progress.md") + entry)
        project.mb("compress", "--budget", 600, "--fit")
    stored = sum(path.stat().st_size for path in project.root.glob(".mb/archive/*.md"))
    assert tokens(project.get("progress.md")) <= 600 and 0 < stored <= 2.5 * len("".join(entries[:-3]))


def test_no_heading_is_left_with_only_a_rule_under_it(project):
    text = f"# Tech\n\n## Looks\n\n{filler('admin', 40)}\n---\n\n{CONSTRAINT}\n"
    project.put("techContext.md", text)
    fit(project, 75)
    assert project.get("techContext.md").endswith(f"## Looks\n\n{CONSTRAINT}\n")
    project.mb("restore")
    assert project.get("techContext.md") == text


def test_a_heading_whose_entries_went_to_a_digest_needs_no_marker(project):
    text = f"# Progress\n\n## What Works\n\n- 2019-01-01: Renamed a module.\n\n## Log\n\n{chores(40)}"
    project.put("progress.md", text)
    fit(project, 500)
    assert project.get("progress.md").count("<!-- mb:digest") == 1 and "What Works" not in project.get(
        "progress.md"
    )
    project.mb("restore")
    assert project.get("progress.md") == text
