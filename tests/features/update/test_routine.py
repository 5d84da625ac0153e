"""What keeps the routine clean: hints, finished plans, ranked principles, and a long life."""

import datetime
import os
import random

import pytest

import memorybank
from tests.support import IS_LONG_RUN, today


@pytest.fixture
def bank(project):
    project.put("activeContext.md", "# Active\n\n## Next Steps\n\n- Index the tide tables\n")
    project.put("progress.md", "# Progress\n\n- [ ] Move uploads to S3\n- [x] Renew the certificate\n")
    return project


def hints(project, *args):
    return [
        warning["fix"]
        for warning in project.json("update", *args)["warnings"]
        if warning["code"] != "needs-review"
    ]


@pytest.mark.parametrize(
    ("old", "new", "is_named"),
    [
        ("Use Redis for the queue", "Use Postgres for the queue", True),
        ("Sign tokens with RSA", "Tokens are signed with EdDSA, for speed", True),
        ("Retry at most 3 times", "Retry at most 5 times", True),
        ("Use Redis for the queue", "Use Vite for the build", False),
        ("Redis for queue 1", "NATS for queue 2", False),
    ],
)
def test_a_note_names_the_open_one_that_it_may_repeat_or_reverse(bank, old, new, is_named):
    id = bank.json("update", "--decision", old)["written"][0]["id"]
    assert hints(bank, "--decision", new, "--closes", id, "--dry-run") == []
    assert hints(bank, "--decision", new) == [f"mb close {id}"] * is_named
    assert len(bank.titles()) == 2


def test_done_names_the_task_or_next_step(bank):
    bank.mb("update", "--next", "Write the harbour map")
    for done, file, words in (
        ("Uploads moved to S3", "progress", "[ ] Move"),
        ("The tide tables are indexed", "activeContext", "- Index"),
        ("Harbour map", "activeContext", "Next: Write"),
    ):
        assert hints(bank, "--done", done) == [f"mb close {bank.id_of(file, words)}"]
    assert hints(bank, "--done", "Renewed the certificate") == []


@pytest.mark.parametrize("days_ago", [0, 3])
def test_a_plan_is_finished_by_the_next_result_of_its_author_and_spec(bank, days_ago):
    bank.mb("update", "Earlier result", "--by", "ana", "--date", today(days=-days_ago))
    plan = ["update", "Marmalade", "--phase", "plan", "--by", "ana"]
    bank.mb(*plan, "--date", today(days=-days_ago))
    bank.mb("update", "Other work", "--by", "bo")
    bank.mb("update", "Other spec", "--by", "ana", "--spec", "Q-1")
    bank.mb("update", "--gotcha", "Only a note", "--by", "ana")
    assert "Marmalade" in bank.mb("context").out
    bank.mb("update", "Jarred", "--by", "ana")
    assert "Marmalade" not in bank.mb("context").out
    bank.mb(*plan)
    assert "Marmalade" in bank.mb("context").out


def test_principles_stand_in_the_order_of_their_rank(bank):
    bank.mb("update", "--principle", "Brevity", "--date", "2025-01-01")
    bank.mb("update", "--principle", "Safety", "--rank", 1)
    bank.mb("update", "--principle", "Speed")
    bank.mb("update", "--principle", "Clarity", "--rank", 2)
    for text in (bank.get("activeContext.md"), bank.mb("context").out):
        assert sorted(["Brevity", "Clarity", "Safety", "Speed"], key=text.index) == [
            "Safety",
            "Clarity",
            "Brevity",
            "Speed",
        ]
    assert "--rank places one" in bank.mb("update", "Title", "--rank", 1, code=2).err


PARTS = [
    "queue",
    "cache",
    "ledger",
    "mailer",
    "router",
    "parser",
    "search",
    "billing",
    "upload",
    "export",
    "login",
    "backup",
]


def test_many_tasks_with_reversals_leave_the_bank_true_and_within_budget(project, monkeypatch):
    """The agent follows the rule, and closes nothing but what `update` names."""
    chance, bank = random.Random(14), project.bank
    memorybank.init(name="Tides", agents="none", layout="core", bank=bank)
    project.write(".mb/config.toml", "[budgets]\nfile = 900\n")  # small files are quick to parse
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    decided, past, written = {}, [], []
    tasks = 300 if IS_LONG_RUN else 120
    for task in range(tasks):
        part, day = chance.choice(PARTS), datetime.date(2024, 1, 1) + datetime.timedelta(days=task // 3)
        plan, result, tool = f"plan{task}x", f"result{task}x", f"tool{task}x"
        if chance.random() < 0.3:  # a small task needs no plan
            memorybank.update(f"Rework {part}", f"Steps of {plan}.", phase="plan", date=day, bank=bank)
            past.append(plan)
            written.append(plan)
        notes = {"decision": f"The {part} store is {tool}"} if chance.random() < 0.25 else {}
        body = f"Finished {result}, since retries piled up. Added tests and tidied the imports of the module."
        report = memorybank.update(f"Reworked {part}", body, notes=notes, date=day, bank=bank)
        for warning in report.warnings:
            if warning.code == "similar-note":
                memorybank.close(warning.fix.removeprefix("mb close "), reason="Reversed", bank=bank)
        written.append(result)
        if notes:
            past += [decided[part]] if part in decided else []
            decided[part] = tool
            written.append(tool)
        if task % 20 == 19:  # "compress memory bank"
            memorybank.review(fix=True, bank=bank)
            memorybank.compress(fit=True, bank=bank)

    project.mb("check")
    markdown = "".join(data.decode() for data in project.snapshot("memory-bank").values())
    context = memorybank.context(bank=bank).text
    assert len(past) > 0.3 * tasks and "mb:digest" in markdown
    assert [word for word in past if word in markdown or word in context] == []
    assert [word for word in decided.values() if word not in markdown or word not in context] == []
    for start in range(0, len(written), 100):
        words = written[start : start + 100]
        results = memorybank.search(" ".join(words), limit=400, bank=bank).results
        texts = " ".join(result.text for result in results)
        assert [word for word in words if word not in texts] == []


@pytest.mark.parametrize(
    "heading",
    ["Decision Log", "3. Key Technical Decisions", "주요 결정 및 고려사항", "决策记录", "Журнал решений"],
)
def test_a_decision_goes_to_the_section_that_the_file_has_for_it(project, heading):
    project.put("activeContext.md", f"# Active\n\n## {heading}\n\n- SQLite\n\n## Links\n\nNone.\n")
    assert project.json("update", "--decision", "Exports are CSV")["written"][0]["section"] == heading


def test_a_question_that_calls_itself_resolved_is_not_open(project):
    settled = [
        "Which cone? **RESOLVED**: six",
        "**Answered** Who fires?",
        "Kiln size (resolved in v2)",
        "窯は？ 解決済み",
    ]
    still_open = [
        "How are conflicts resolved?",
        "Glaze: not resolved",
        "Default: closed?",
        "Is `a: done` valid",
    ]
    project.put(
        "activeContext.md", "## Open Questions\n\n" + "".join(f"- {q}\n" for q in settled + still_open)
    )
    assert [question["text"] for question in project.json("status")["open_questions"]] == still_open


@pytest.mark.parametrize("days_ago", [0, 3])
def test_a_partial_result_leaves_its_plan_open_and_the_last_one_asks_for_a_tidy(bank, days_ago):
    plan = bank.json("update", "Marmalade", "--phase", "plan", "--date", today(days=-days_ago))["written"][0]
    for _ in range(2):
        assert bank.mb("update", "Peeled", "--phase", "partial").err == ""
    assert bank.get("activeContext.md").count("Peeled (plan not finished)") == 1
    assert bank.json("review")["findings"] == []
    done = bank.mb("update", "Jarred")
    assert f"finishes the plan {plan['id']}" in done.out and "→ mb review --fix" in done.err
    assert "mb review --fix" in bank.mb("update", "Labelled").err
    bank.mb("review", "--fix")
    assert "Marmalade" not in bank.get("activeContext.md") and bank.mb("update", "Sold").err == ""
