"""`mb distill --apply`, and what the other commands then do."""

import re
import shlex
import shutil
import sys

import pytest

import memorybank
from tests.features.distill.conftest import NEW_PROGRESS, NEW_TECH, TECH, Draft
from tests.support import REPOSITORY, chores


def live(project):
    return "".join(data.decode() for data in project.snapshot("memory-bank").values())


def test_the_draft_is_the_bank_and_the_old_text_is_only_found(stale):
    old_id = stale.id_of("techContext", "postfix")
    out = Draft(stale).rewrite().apply().out
    assert "mb undo" in out and "ideas/plan.md" in out and "ferret" in out
    title, marker, *rest = stale.get("techContext.md").splitlines(keepends=True)
    assert "".join([title, *rest]) == NEW_TECH and marker.startswith("<!-- mb:distilled ")
    assert not (stale.bank / "ideas").exists() and not stale.warnings()
    stale.mb("check")

    briefing = stale.mb("context").out
    assert "msmtp" in briefing and not any(word in briefing for word in ("postfix", "ferret", "mb:distilled"))
    assert "ferret" in stale.mb("context", "--task", "teach the ferret").out
    (found,) = stale.json("search", "postfix")["results"]
    assert found["archived"] and "2525" in stale.mb("show", old_id).out
    assert [each["archived"] for each in stale.json("search", "relay dropped attachments")["results"]] == [
        False,
        True,
    ]
    assert "ferret" in stale.mb("show", "ideas/plan.md").out
    assert "Chore 1" in stale.titles("--archived") and not stale.titles()
    assert "mb distill" in stale.mb("close", old_id, code=2).err


def test_the_guard_accepts_it_only_with_its_archives(distilled):
    distilled.git("add", "memory-bank")
    distilled.mb("check", "--staged", code=1)
    distilled.git("add", ".mb")
    distilled.mb("check", "--staged")
    assert len(distilled.mb("diff").out.splitlines()) < 10


@pytest.mark.parametrize("way", ["undo", "restore"])
def test_the_old_bytes_come_back(stale, way):
    front = "---\r\ninclusion: always\r\n---\r\n"
    stale.put("techContext.md", (front + TECH.replace("\n", "\r\n")).encode("utf-16"))
    stale.put("ideas/plan.md", "\ufeff# Plan\n\n- [ ] Teach the ferret")
    stale.mb("update", "--decision", "Reports are sent as attachments")
    stale.commit()
    before = stale.snapshot("memory-bank")
    draft = Draft(stale).rewrite()
    draft.put("systemPatterns.md", draft.get("activeContext.md"))
    (draft.folder / "activeContext.md").unlink()
    draft.apply()
    assert (stale.bank / "techContext.md").read_bytes().decode("utf-16").startswith(f"{front}# Tech\r\n<!--")
    stale.commit()
    stale.mb(way)
    assert stale.snapshot("memory-bank") == before and not stale.warnings()
    assert "Reports are sent as attachments" in stale.titles("--open")


def test_a_restore_can_be_undone_and_done_again(distilled):
    after = distilled.snapshot("memory-bank")
    distilled.mb("restore")
    distilled.mb("undo")
    assert distilled.snapshot("memory-bank") == after and not distilled.warnings()
    distilled.mb("restore")
    assert distilled.snapshot("memory-bank") == distilled.original
    assert "Mail" in distilled.titles("--open")


def test_a_compressed_bank_is_distilled_from_its_originals(stale):
    stale.put("progress.md", stale.get("progress.md") + "\n" + chores(30, first=2))
    stale.put("ideas/plan.md", stale.get("ideas/plan.md") + "\n" + chores(20, first=50))
    before = stale.snapshot("memory-bank")
    stale.mb("compress", "--fit", "--budget", 300)
    assert not (stale.bank / "ideas").exists()
    draft = Draft(stale).rewrite()
    assert "Chore 60" in draft.sources()
    draft.apply()
    assert "ferret" not in stale.mb("context").out and not stale.warnings()
    stale.mb("restore")
    assert stale.snapshot("memory-bank") == before


def test_restore_keeps_what_was_written_since_and_lists_corrections(distilled):
    distilled.put("progress.md", distilled.get("progress.md") + "\n" + chores(30, first=100))
    distilled.mb("compress", "--fit", "--budget", 300)
    distilled.mb("update", "--constraint", "Reports stay in the building")
    distilled.mb("edit", "techContext", "--old", "40 pages", "--new", "50 pages")
    result = distilled.mb("restore")
    assert "edited after distilling: A report has at most 40 pages" in result.err
    text = live(distilled)
    assert all(text.count(words) == 1 for words in ("in the building", "50 pages", "Chore 129\n", "postfix"))
    assert "other shards" not in text and "<!--" not in text
    assert distilled.json("search", "other shards")["results"][0]["archived"]


def test_one_removed_file_comes_back_once(distilled):
    distilled.mb("restore", "ideas/plan.md")
    assert "ferret" in live(distilled) and "postfix" not in live(distilled)
    distilled.mb("restore")
    assert distilled.snapshot("memory-bank") == distilled.original


def test_a_later_run_works_in_only_what_is_new(distilled):
    distilled.mb("update", "Covers", "-m", "Each report has a cover.", "--to", "progress")
    untouched = distilled.get("techContext.md")
    assert "word for word" in distilled.mb("distill").out
    draft = Draft(distilled)
    assert "Each report has a cover." in draft.sources() and "msmtp" not in draft.sources()
    assert draft.get("techContext.md") == NEW_TECH
    draft.put("progress.md", NEW_PROGRESS + "- Reports have covers.\n")
    draft.apply()
    assert distilled.get("techContext.md") == untouched and distilled.get("progress.md").count("<!--") == 1
    assert not distilled.warnings()
    assert str(distilled.json("search", "other shards")).count("moved to other shards") == 1
    distilled.mb("restore")
    text = live(distilled)
    assert "Each report has a cover." in text and "have covers" not in text and "ferret" in text
    assert not distilled.warnings()


def test_what_is_written_meanwhile_is_carried_over_once(stale):
    draft = Draft(stale).rewrite()
    stale.mb("update", "Covers", "-m", "Each report has a cover.", "--to", "progress")
    stale.mb("edit", "techContext", "--old", "40 pages", "--new", "50 pages")
    stale.put("ideas/plan.md", stale.get("ideas/plan.md") + "- [ ] Buy stamps\n")
    draft.apply()
    for _ in range(2):
        assert all(live(stale).count(words) == 1 for words in ("has a cover", "50 pages", "Buy stamps"))
        assert "40 pages" not in live(stale)
        stale.mb("restore")


def test_an_overlap_keeps_the_draft_until_the_writer_has_seen_it(stale):
    draft = Draft(stale).rewrite()
    stale.mb("edit", "techContext", "--old", "2525", "--new", "2626")
    draft.apply(code=3)
    assert draft.get("techContext.md") == NEW_TECH
    assert "techContext.md" in stale.mb("distill").err and "2626" in draft.get("techContext.md")
    draft.rewrite().apply()


def test_the_same_words_under_another_heading_are_another_statement(stale):
    rule = "- A report has at most 40 pages.\n"
    draft = Draft(stale).rewrite()
    stale.put("techContext.md", f"# Tech\n\n## Faxes\n\n{rule}" + TECH.removeprefix("# Tech\n"))
    draft.apply()
    stale.put("techContext.md", stale.get("techContext.md") + f"\n## Letters\n\n{rule}")
    stale.mb("restore")
    assert all(re.search(f"## {name}\n+{rule}", stale.get("techContext.md")) for name in ("Faxes", "Letters"))


@pytest.mark.parametrize("change", ["tick", "close", "nest"])
def test_a_change_to_what_the_draft_has_in_other_words_is_an_overlap(stale, change):
    draft = Draft(stale).rewrite("- [ ] The ferret is to fetch invoices\n- Once `postfix` had port 2525.\n")
    if change == "nest":
        stale.put("techContext.md", TECH.replace("2525.\n", "2525.\n  - only on weekdays\n"))
    else:
        stale.mb(
            "close",
            stale.id_of(*(("ideas/plan.md", "ferret") if change == "tick" else ("techContext", "2525"))),
        )
    draft.apply(code=3)


def test_a_file_that_is_deleted_or_ignored_meanwhile_does_not_come_in(stale):
    draft = Draft(stale)
    stale.git("rm", "--cached", "memory-bank/ideas/plan.md")
    stale.write(".gitignore", "plan.md\n")
    assert "ignores" in stale.mb("distill", code=2).err
    (stale.bank / "ideas/plan.md").unlink()
    draft.apply()
    assert not (stale.bank / "ideas/plan.md").exists()


@pytest.mark.parametrize("command", [("close",), ("forget",), ("edit", "-m", "Mail goes by pigeon.")])
def test_no_write_takes_the_marker(distilled, command):
    distilled.mb(command[0], distilled.id_of("techContext", "# Tech"), *command[1:])
    distilled.put("progress.md", distilled.get("progress.md") + "\n" + chores(10, first=9))
    distilled.mb("compress", "--fit", "--budget", 150)
    distilled.mb("restore")
    assert "postfix" in live(distilled) and "ferret" in live(distilled)


def test_another_branch_is_refused(stale):
    draft = Draft(stale).rewrite()
    stale.git("switch", "--quiet", "--create", "side")
    assert "main" in draft.apply(code=3).err


def test_a_name_in_other_letters_is_the_same_file(stale):
    draft = Draft(stale).rewrite()
    (draft.folder / "techContext.md").rename(draft.folder / "techcontext.md")
    draft.apply()
    assert "msmtp" in stale.get("techContext.md")


def test_what_a_distilled_file_closed_elsewhere_stays_closed(stale):
    note = stale.json("update", "--decision", "Print on yellow paper")["written"][0]["id"]
    stale.mb("update", "--done", "White paper works", "--closes", note)
    draft = Draft(stale, "progress", "--budget", 100)
    draft.put("progress.md", NEW_PROGRESS)
    draft.apply()
    assert "Print on yellow paper" not in stale.titles("--open")


def test_notes_in_commits_are_taken_in_and_given_back(stale):
    stale.commit(
        "Tidy\n\n## Context (AI-Developer Memory)\n"
        "- Gotcha: The printer jams on Mondays\n- Decision: Reports have covers"
    )
    draft = Draft(stale).rewrite()
    assert draft.codes() == ["dropped-note"]
    assert draft.rewrite("- Reports have covers.\n").codes() == ["dropped-note"]
    draft.rewrite(draft.blocking()[0]["text"] + "\n").apply()
    assert (
        "printer" not in stale.mb("context").out and stale.json("search", "printer")["results"][0]["archived"]
    )
    stale.mb("restore")
    assert "printer" in stale.mb("context").out


def test_two_branches_that_both_distilled_are_distilled_together(stale):
    original = stale.snapshot("memory-bank")
    for branch, line in (("side", "- Retries piled up.\n"), ("other", "- The relay dropped them.\n")):
        stale.git("switch", "--quiet", "--create", branch, "main")
        Draft(stale).rewrite(line).apply()
        stale.commit()
    stale.git("merge", "side", code=1)
    draft = Draft(stale)
    assert "conflict-markers" in draft.codes()
    draft.rewrite("- Retries piled up.\n- The relay dropped them.\n").apply()
    stale.mb("check")
    stale.mb("restore")
    assert stale.snapshot("memory-bank") == original


def test_a_lost_marker_or_archive_is_named_and_mended(distilled):
    distilled.commit()
    marked = distilled.snapshot("memory-bank")
    distilled.put("techContext.md", NEW_TECH)
    assert "orphaned-archive" in distilled.warnings()
    distilled.mb("check", "--repair")
    assert distilled.snapshot("memory-bank") == marked
    shutil.rmtree(distilled.root / ".mb/archive")
    assert "missing" in distilled.mb("restore", code=2).err and "msmtp" in distilled.mb("context").out
    distilled.mb("check", "--repair")
    distilled.mb("restore")
    assert distilled.snapshot("memory-bank") == distilled.original


def test_forget_reaches_a_draft_and_the_old_text(stale):
    secret = "The spare key lies under the third flowerpot."
    id = stale.json("update", "Key", "-m", secret, "--to", "techContext")["written"][0]["id"]
    draft = Draft(stale)
    draft.put("progress.md", f"- It is so. {secret}\n")
    stale.mb("forget", id)
    assert not [
        file
        for file in (stale.root / ".mb").rglob("*")
        if file.is_file() and b"flowerpot" in file.read_bytes()
    ]
    draft.rewrite().apply()

    said = stale.mb("forget", stale.json("search", "2024 relay now goes")["results"][0]["id"]).err
    assert "same subject" in said or "other words" in said
    stale.mb("forget", stale.json("search", "postfix")["results"][0]["block"])
    stale.mb("restore")
    assert "postfix" not in live(stale) and "40 pages" in live(stale)


def test_an_apply_that_was_killed_after_its_write_is_not_made_twice(stale, monkeypatch):
    draft = Draft(stale).rewrite()
    with monkeypatch.context() as patch:
        patch.setattr("memorybank.features.distill.distill.remove_draft", lambda workspace: None)
        draft.apply()
    after = stale.snapshot("memory-bank")
    assert "no draft" in draft.apply(code=2).err
    assert stale.snapshot("memory-bank") == after and not draft.folder.exists()


def test_the_python_api(stale):
    draft = memorybank.distill(bank=stale.bank).draft
    stale.write(f"{draft}/techContext.md", NEW_TECH + "- The port is 99.\n")
    assert not memorybank.distill(apply=True, bank=stale.bank).ok
    stale.write(f"{draft}/techContext.md", NEW_TECH)
    assert (
        "+- Mail goes through `msmtp`." in memorybank.distill(apply=True, dry_run=True, bank=stale.bank).diff
    )
    assert stale.get("techContext.md") == TECH
    assert memorybank.distill(apply=True, bank=stale.bank).applied


def test_a_stored_distillation_restores(project):
    frozen = REPOSITORY / "tests/frozen/distilled"
    shutil.copytree(frozen / "project", project.root, dirs_exist_ok=True)
    project.mb("check")
    project.mb("restore")
    shutil.copytree(frozen / "restored", project.root / "expected")
    assert list(project.snapshot("memory-bank").values()) == list(project.snapshot("expected").values())


# A command as the writer.

ANSWER = f'<file name="techContext.md">\n{NEW_TECH}</file>\n<file name="progress.md">\n{NEW_PROGRESS}</file>'


def summarizer(project, code):
    opening = (
        f"import sys, time\nprompt = sys.stdin.read()\nopen({str(project.root / 'asked')!r}, 'a').write('x')"
    )
    script = project.write("summarise.py", f"{opening}\n{code}\n")
    return "--summarizer", shlex.join([sys.executable.replace("\\", "/"), script.as_posix()])


def test_a_command_gets_the_findings_back_and_its_draft_waits(stale):
    wrong = ANSWER.replace("40 pages", "45 pages")
    asking = summarizer(
        stale, f"assert 'postfix' in prompt\nprint({ANSWER!r} if \"'45'\" in prompt else {wrong!r})"
    )
    stale.mb("distill", *asking)
    assert stale.read("asked") == "xx" and stale.get("techContext.md") == TECH
    assert sorted(stale.snapshot(".mb/draft")) == [".mb/draft/progress.md", ".mb/draft/techContext.md"]
    stale.mb("distill", *asking, "--apply")
    assert "msmtp" in stale.get("techContext.md")


@pytest.mark.parametrize(
    ("code", "exit_code", "said"),
    [
        ("print('I cannot do that.')", 2, "I cannot do that"),
        ("sys.exit(7)", 2, "exit code 7"),
        ("time.sleep(60)", 2, "timed out"),
        (f"print({ANSWER[:-30]!r})", 2, "breaks off"),
        (f"print({ANSWER.replace('progress.md', '../x.md')!r})", 2, "not the name"),
        (f"print({ANSWER.replace('40', '45')!r})", 1, "'45'"),
    ],
)
def test_a_command_that_fails_changes_nothing(stale, code, exit_code, said):
    before, timeout = stale.snapshot("memory-bank"), 0.3 if "sleep" in code else 60
    result = stale.mb("distill", *summarizer(stale, code), "--apply", "--timeout", timeout, code=exit_code)
    assert said in result.out + result.err and stale.snapshot("memory-bank") == before
    assert exit_code == 2 or stale.read("asked") == "xxx"
