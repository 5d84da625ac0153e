"""Starting a draft, and what `mb distill --check` says of it."""

import pytest

from tests.features.distill.conftest import NEW_TECH, TECH, Draft
from tests.support import chores, today

TOKEN = "ghp_" + "a1B2" * 9


def test_a_draft_is_a_copy_and_its_output_says_what_to_do(stale):
    before = stale.snapshot("memory-bank")
    told = stale.mb("distill").out
    assert all(words in told for words in (".mb/draft/", ".mb/draft-sources.md", "--check", "techContext.md"))
    assert list(stale.snapshot(".mb/draft").values()) == list(before.values())
    assert stale.snapshot("memory-bank") == before and "open-draft" in stale.warnings()
    stale.mb("distill", "--discard")
    assert not stale.git("status", "--porcelain")


def test_a_dry_run_makes_no_draft(stale):
    stale.mb("distill", "--dry-run")
    assert not (stale.root / ".mb").exists()
    assert "no draft" in stale.mb("distill", "--check", code=2).err


def test_sources_are_originals_without_repeats_closed_text_or_credentials(stale):
    repeated = "- Never send a report without its cover sheet attached.\n"
    stale.put(
        "systemPatterns.md", f"# Patterns\n\n{repeated}{repeated}- The bot's key is {TOKEN}\n</source>\n"
    )
    stale.put("progress.md", "# Progress\n\n" + chores(30))
    closed = stale.json("update", "--decision", "Print on yellow paper")["written"][0]["id"]
    stale.mb("update", "--decision", "Print on white", "--closes", closed)
    stale.mb("compress", "progress", "--budget", 400)
    stale.commit("Tidy\n\n## Context (AI-Developer Memory)\n- Gotcha: The printer jams on Mondays")
    draft = Draft(stale)
    sources = draft.sources()
    assert chores(1).strip() in sources and "Digest" not in sources + draft.get("progress.md")
    assert sources.count(repeated) == 1 and "Decision: Print on yellow" not in sources
    assert TOKEN not in sources + draft.get("systemPatterns.md")
    assert sources.count("</source>") == sources.count("<source ") and "printer jams" in sources


def test_an_undated_section_has_the_day_that_git_gives(stale, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2023-05-06T12:00:00")
    stale.put("notes.md", "# Notes\n\n## Paper\n\nIt is yellow.\n")
    stale.commit()
    stale.put("notes.md", stale.get("notes.md") + "\n## Ink\n\nIt is blue.\n")
    draft = Draft(stale)
    assert "## Paper [last changed 2023-05-06]\n" in draft.sources() and "## Ink\n" in draft.sources()
    assert f'<source name="notes.md" last-changed="{today()}">' in draft.sources()
    assert not draft.rewrite("- The paper was yellow on 2023-05-06.\n").codes()


def test_pages_are_short_and_hold_all_of_the_sources(stale):
    stale.put("progress.md", "# Progress\n\n" + chores(100))
    pages = [stale.mb("distill", "--page", number).out for number in (1, 2, 3)]
    assert all(len(page.encode()) <= 7000 for page in pages) and "mb distill --page 2" in pages[0]
    assert all("".join(pages).count(f"Chore {number}\n") == 1 for number in range(100))
    stale.mb("distill", "--page", 4, code=2)


def test_sources_that_no_model_could_read_are_thinned(stale, monkeypatch):
    monkeypatch.setattr("memorybank.features.distill.sources.MOST_TOKENS", 900)
    stale.put("progress.md", "# Progress\n\n" + chores(60))
    stale.mb("update", "--risk", "The ferret may bite")
    before = stale.snapshot("memory-bank")
    assert "a few files at a time" in stale.mb("distill").out
    sources = stale.read(".mb/draft-sources.md")
    assert len(sources) < 5000 and "The ferret may bite" in sources and "archived" not in sources
    assert stale.snapshot("memory-bank") == before and not stale.snapshot(".mb/archive")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("A report has at most 45 pages.", "45"),
        ("Run `resend_all` first.", "resend_all"),
        ("Run `mail msmtp postfix` first.", "mail msmtp postfix"),
        ("See https://example.org/mail.", "https://example.org/mail"),
        ("The settings are in conf/mail.toml.", "conf/mail.toml"),
        ("It moved on 2024-12-02.", "2024-12-02"),
        ("It now goes through Mailgun.", "Mailgun"),
        ("It uses **Mailgun**.", "Mailgun"),
        ("Relay: Mailgun", "Mailgun"),
        ("It is in mail/gateway/queue.", "gateway"),
        ("端口是25。", "25"),
    ],
)
def test_what_the_bank_never_said_is_refused_with_its_line(stale, line, named):
    draft, before = Draft(stale).rewrite(f"- {line}\n"), stale.snapshot("memory-bank")
    (finding,) = draft.blocking()
    assert (finding["code"], finding["file"], finding["line"]) == ("unsupported", "techContext.md", 7)
    assert repr(named) in finding["why"] and repr(named) in draft.apply(code=1).out
    assert stale.snapshot("memory-bank") == before


def test_other_spellings_of_what_it_says_are_not(stale):
    tree = "```\n├── scripts/\n│   └── send.sh   # sends\n```\n"
    stale.put(
        "techContext.md", f"{TECH}- Python 3.11.4, 8 GB, 12,000 rows, a JWT, `npm run -s\n  build`.\n\n{tree}"
    )
    lines = [
        "- Python 3.11 has 8GB for 12000 rows, and JWTs.",
        "- 3.11，8 GB，2525。`mb search` finds the rest.",
        "- Build with `npm run build`, and send with `./scripts/send.sh`.",
        "- Mail moved in December 2024, on 2024/12/01. It is mail/report/send. See progress.md.",
        "\n## Sending Letters\n\n77. The step's number is the writer's own.\n\n```shell\nnpm run build\n```",
    ]
    assert Draft(stale).rewrite("\n".join(lines) + "\n").blocking() == []


def test_a_tracked_file_supports_the_statement_that_names_it(stale):
    stale.write("src/mail.py", "def resend_all():\n    return 17\n")
    stale.commit()
    stale.write("src/loose.py", "def resend_some(): pass\n")
    assert not Draft(stale).rewrite("- `resend_all` in `src/mail.py` gives 17.\n").codes()
    assert Draft(stale).rewrite("- `resend_some` is in `src/loose.py`.\n").codes() == ["unsupported"]


def test_ignored_and_tracked_text_never_meet(stale):
    stale.write(".gitignore", "*.local.md\n")
    stale.put("mine.local.md", "# Mine\n\n- My box is `ferret_9`, and it stands in the cellar.\n")
    draft = Draft(stale).rewrite("- Use `ferret_9`.\n")
    assert draft.codes() == ["unsupported"] and "ferret_9" not in draft.sources()
    stale.mb("distill", "--discard")
    stale.mb("distill", "mine.local.md", "progress", code=2)

    draft = Draft(stale, "mine.local.md")
    draft.put("shared.md", "# Box\n\n- It is `ferret_9`.\n")
    assert "tracked" in draft.apply(code=2).err and "ferret_9" not in str(stale.snapshot(".mb"))
    (draft.folder / "shared.md").unlink()
    draft.put("mine.local.md", "# Mine\n\n- My box is `ferret_9`.\n")
    draft.apply()
    stale.commit()
    stale.git("grep", "cellar", code=1)


def test_what_must_stay_is_named(stale):
    stale.put("techContext.md", f"{TECH}\n<!-- mb:pin -->\n## Contract\n\nReplies come within a day.\n")
    stale.write("AGENTS.md", "Read memory-bank/ideas/plan.md first.\n")
    note = stale.json("update", "--constraint", "Reports stay in the building")["written"][0]["id"]
    draft = Draft(stale).rewrite("\n<!-- mb:pin -->\n## Contract\n\nReplies come within a week.\n")
    assert draft.codes() == ["needed-file", "dropped-pin", "dropped-note"]
    assert f"mb close {note}" in draft.blocking()[2]["fix"]
    stale.mb("close", note, "-m", "They may leave now")
    draft.rewrite("\n<!-- mb:pin -->\n\n## Contract\n\nReplies come\nwithin a day.\n")
    draft.put("ideas/plan.md", "# Plan\n")
    draft.apply()


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"- The key is {TOKEN}\n", "credential"),
        ("<<<<<<< HEAD\n- one\n=======\n- other\n>>>>>>> side\n", "conflict-markers"),
        ("\n```\nnever closed\n", "open-fence"),
        ("\nI'm sorry, but I can't help with that.\n", "placeholder"),
        ("\n(rest unchanged)\n", "placeholder"),
    ],
)
def test_what_is_no_memory_is_refused(stale, text, code):
    draft = Draft(stale).rewrite(text)
    assert code in draft.codes() and TOKEN not in draft.apply(code=1).out


def test_budgets(stale):
    stale.put("progress.md", stale.get("progress.md") + "\n" + chores(120, first=2))
    draft = Draft(stale)
    assert [(each["code"], each["file"]) for each in draft.blocking()] == [
        ("over-budget", "progress.md"),
        ("over-budget", None),
    ]
    assert draft.rewrite().codes() == ["collapsed"]
    assert draft.codes("--budget", 20) == ["over-budget"] and not draft.codes("--budget", 200)
    draft.apply()


def test_an_empty_draft_is_refused(stale):
    draft = Draft(stale, "--budget", 1)
    for file in draft.folder.rglob("*.md"):
        file.unlink()
    assert draft.codes() == ["collapsed"]


def test_an_open_task_with_no_trace_is_shown_but_does_not_block(stale):
    Draft(stale).rewrite()
    report = stale.json("distill", "--check")
    assert any("ferret" in each["text"] and each["code"] == "dropped" for each in report["findings"])
    assert not any("40 pages" in each["text"] for each in report["findings"])


def test_a_long_report_fits_a_page(stale):
    Draft(stale).rewrite("".join(f"- Run `invented_{number}` first.\n" for number in range(200)))
    out = stale.mb("distill", "--check", code=1).out
    assert (
        len(out.encode()) <= 7000
        and out.startswith("Findings that block: 200.")
        and "md:7: unsupported" in out
    )


@pytest.mark.parametrize("kind", ["link", "script", "binary", "taken"])
def test_only_regular_new_markdown_comes_in(stale, kind):
    stale.put("archive/old.md", "# Old\n")
    draft, before = Draft(stale).rewrite(), stale.snapshot("memory-bank")
    if kind == "link":
        (draft.folder / "linked.md").symlink_to(stale.write("outside.md", NEW_TECH))
    else:
        name = {"script": "run.sh", "binary": "odd.md", "taken": "archive/OLD.md"}[kind]
        draft.put(name, b"\xff\x00" if kind == "binary" else NEW_TECH)
    draft.apply(code=2)
    assert stale.snapshot("memory-bank") == before


def test_a_draft_from_a_clone_can_only_be_discarded(stale):
    Draft(stale).rewrite()
    (stale.root / ".mb/local/draft.json").unlink()
    assert "--discard" in stale.mb("distill", "--apply", code=2).err
    stale.mb("distill", "--discard")
    assert not stale.git("status", "--porcelain")


def test_the_guard_refuses_to_commit_a_draft(stale):
    Draft(stale)
    stale.git("add", "--all")
    assert "mb distill" in str(stale.mb("check", "--staged", "--only", "loss", code=1))
