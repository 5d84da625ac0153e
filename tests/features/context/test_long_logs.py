"""After an edit, only part of a long log is read again. That must never show in what comes out."""

import datetime
import shutil

import pytest

from memorybank.features.context import sources as judging
from memorybank.features.search import indexing as topics
from memorybank.memory import appraisal as old_history

LOG = "memory-bank/progress.md"
ENTRIES = 240
FILLER = ", and as steadily" * 10
FORMS = {
    "heading": "### {day} - Part {n}\n\n- Moved shard {n} behind the ledger{n} queue.\n- Held {n}{more}.\n\n",
    "bullet": "- {day}: Moved shard {n} behind the ledger{n} queue, which held{more}.\n",
    "row": "| {day} | Moved shard {n} behind the ledger{n} queue, which held{more}. |\n",
    "line": "[{day} 10:00:00] - Moved shard {n} behind the ledger{n} queue, which held{more}.\n",
}
LEADS = {"bullet": "Migration steps:\n", "row": "| Date | Change |\n|---|---|\n"}
QUESTIONS = [
    ["context"],
    ["context", "--task", "ledger7", "--budget", "800"],
    ["search", "ledger7 migration", "--json"],
    ["search", "overhaul front", "--json"],
]


def write_log(project, form="heading", newest_first=True):
    first = datetime.date(2020, 1, 1)
    entries = [
        FORMS[form].format(day=first + datetime.timedelta(n), n=n, more=FILLER) for n in range(ENTRIES)
    ]
    assert sum(map(len, entries[20:])) > old_history.RECENT_HISTORY
    body = "".join(reversed(entries) if newest_first else entries)
    project.write(LOG, f"# Progress\n\n## Recent Changes\n\n{LEADS.get(form, '')}{body}")


def change(project, old, new):
    text = project.read(LOG)
    assert old in text
    project.write(LOG, text.replace(old, new, 1))


def answers(project):
    return [project.mb(*question).out for question in QUESTIONS]


def answers_afresh(project):
    shutil.rmtree(project.root / ".mb/local")
    return answers(project)


@pytest.mark.parametrize(
    ("form", "newest_first"), [("heading", True), ("bullet", True), ("row", False), ("line", False)]
)
def test_after_edits_the_answers_are_those_of_an_empty_cache(project, form, newest_first):
    write_log(project, form, newest_first)
    before = answers(project)
    project.mb("update", "Tuned the retry", "-m", "It backs off.", "--to", "progress")
    change(project, "shard 12 behind", "shard 12 in front of")
    after = answers(project)
    assert after == answers_afresh(project) != before
    assert "ledger7 queue" in after[1] and "shard 12 in front of" in after[3]


def test_old_entries_are_found_by_a_heading_that_has_changed_above_them(project):
    write_log(project, "bullet")
    answers(project)
    change(project, "Migration steps", "Overhaul steps")
    assert answers(project) == answers_afresh(project)


def test_after_an_update_little_is_scored_or_indexed_again(project, monkeypatch):
    write_log(project)
    answers(project)
    project.mb("update", "Tuned the retry", "-m", "It backs off.", "--to", "progress")
    scored, indexed = [], []
    score, index = judging._value, topics._Indexer.topic
    monkeypatch.setattr(judging, "_value", lambda *args: scored.append(1) or score(*args))
    monkeypatch.setattr(topics._Indexer, "topic", lambda *args: indexed.append(1) or index(*args))
    assert "Tuned the retry" in project.mb("context").out
    project.mb("search", "retry")
    assert 0 < len(scored) < 100
    assert 0 < len(indexed) < 10


def test_old_history_is_counted_and_still_comes_when_it_is_wanted(project):
    write_log(project)
    change(project, "- Moved shard 3 ", "- [ ] Retire shard 3.\n- Moved shard 3 ")
    usual = project.json("context")
    given = usual["text"].count("\n- ")
    assert "Retire shard 3." in usual["text"] and "ledger5 " not in usual["text"]
    assert usual["omitted"] + given == 2 * ENTRIES + 1
    assert "ledger5 " in project.mb("context", "--budget", "100000").out
    assert "ledger5 " in project.mb("context", "--task", "ledger5").out
