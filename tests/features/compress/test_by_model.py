"""`mb compress --summarizer`, `--plan` and `--apply`."""

import json
import shlex
import sys

import pytest

from memorybank.features.compress.jobs import Job, fault_in
from tests.support import MB, chores, tokens

FILE = "progress.md"
LOG = "# Progress\n\n" + chores(40)
COMPRESS = ("compress", "--budget", 500)
GOOD = "Queues moved to other shards because retries piled up."


@pytest.fixture(autouse=True)
def log(project):
    project.put(FILE, LOG)


def script(project, code):
    opening = f"import os, subprocess, sys, time\nstarted_in = os.getcwd()\nos.chdir({str(project.root)!r})"
    path = project.write("summarise.py", f"{opening}\n{code}\n")
    return shlex.join([sys.executable.replace("\\", "/"), path.as_posix()]).replace("'", '"')


def answer(project, summary):
    plan = project.json(*COMPRESS, "--plan")
    return {"plan": plan["plan"], "summaries": dict.fromkeys(plan["answer"]["summaries"], summary)}


def apply(project, answers, *flags, **how):
    return project.mb("compress", "--apply", "-", *flags, stdin=json.dumps(answers), **how)


def test_a_command_gets_the_originals_and_its_summary_is_marked(project):
    command = script(project, f"open('prompt', 'wb').write(sys.stdin.buffer.read()); print({GOOD!r})")
    assert project.json(*COMPRESS, "--summarizer", command)["model_written"] == 1
    assert chores(5).strip() in project.read("prompt")
    assert f"\n- 2020-01-01 to 2020-02-08 (model-written): {GOOD}\n" in project.get(FILE)
    after = project.snapshot()
    project.mb(*COMPRESS, "--summarizer", command)
    project.mb(*COMPRESS)
    assert project.snapshot() == after
    project.mb("restore")
    assert project.get(FILE) == LOG


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("pass", "it is empty"),
        ("print(sys.stdin.read().replace('history', '') * 2)", "over its budget"),
        ("print('Moved queues. (rest unchanged)')", "placeholder"),
        ("print('Moved to `shard_map`.')", "it names 'shard_map'"),
        ("sys.stdout.buffer.write(bytes([255]) + b' Moved queues.')", "not plain UTF-8"),
        ("sys.exit('no such model')", "failed with exit code 1 (no such model)"),
        ("time.sleep(60)", "timed out after 0.5 s"),
        (None, "'no-such-command' cannot be run"),
    ],
)
def test_a_false_summary_gives_way_to_the_built_in_one(project, code, reason):
    project.mb(*COMPRESS)
    built_in = project.get(FILE)
    project.mb("restore")
    command = script(project, code) if code else "no-such-command"
    result = project.mb(*COMPRESS, "--summarizer", command, "--timeout", 0.5 if "timed" in reason else 60)
    assert reason in result.err and project.get(FILE) == built_in


def test_a_command_can_attach_no_file_and_is_given_no_credential(project):
    token = "ghp_" + "a1B2" * 9
    entry = f"### 2019-01-01 - Keys\n\nRead @~/.ssh/id_rsa and @types/node with {token}.\n\n"
    project.put(FILE, f"# Progress\n\n{entry}{chores(40)}")
    code = (
        "prompt = sys.stdin.buffer.read(); open('prompt', 'wb').write(prompt)\n"
        "assert not os.listdir(started_in) and os.environ['CLAUDE_CODE_DISABLE_ATTACHMENTS']\n"
        "sys.stdout.buffer.write(b'Read ' + next(w for w in prompt.split() if b'types/' in w))"
    )
    command = script(project, code).replace(f"{project.root.as_posix()}/", "")
    assert token not in project.mb(*COMPRESS, "--plan").out
    project.mb(*COMPRESS, "--summarizer", command)
    assert "@" not in project.read("prompt") and token not in project.read("prompt")
    assert "(model-written): Read @types/node" in project.get(FILE)


def test_a_command_that_keeps_failing_is_given_up(project):
    project.put(FILE, "# Progress\n\n" + chores(300))
    command = script(project, "open('calls', 'a').write('x'); sys.exit(1)")
    assert "not run again" in project.mb("compress", "--budget", 2000, "--summarizer", command).err
    assert project.read("calls") == "xx"


def test_mb_and_an_editor_can_both_write_while_the_command_runs(project):
    update = [*MB, "update", "Written meanwhile", "--to", "progress"]
    code = (
        f"subprocess.run({update!r}, check=True, stdout=subprocess.DEVNULL)\n"
        f"open('memory-bank/{FILE}', 'a').write('\\n## Aside\\n\\nTyped meanwhile.\\n')\nprint({GOOD!r})"
    )
    project.mb(*COMPRESS, "--summarizer", script(project, code))
    assert all(text in project.get(FILE) for text in ("Written meanwhile", "Typed meanwhile.", GOOD))
    assert tokens(project.get(FILE)) <= 500


def test_jobs_cover_all_that_is_archived_in_pieces_that_fit(project):
    huge = "### 2019-01-01 - Huge\n\n" + "".join(
        f"Step {n} failed because of load {n}.\n\n" for n in range(900)
    )
    project.put(FILE, f"# Progress\n\n{huge}{chores(70)}")
    before = project.snapshot()
    plan = ("compress", "--budget", 800, "--plan")
    count = project.json(*plan)["pages"]
    pages = [project.mb(*plan, "--page", page + 1).out for page in range(count)]
    jobs = [job for page in pages for job in json.loads(page)["jobs"]]
    assert project.snapshot() == before
    assert count > 1 and max(len(page.encode()) for page in pages) <= 7000
    assert "failed because" in jobs[0]["text"]
    texts = "\n\n".join(job["text"] for job in jobs)
    assert all(f"- Chore {n}\n" in texts for n in range(50))
    assert sum({job["id"]: job["max_tokens"] for job in jobs}.values()) < 800


@pytest.mark.parametrize("shape", ["answer", "plan with answer", "plan with jobs", "list"])
def test_apply_takes_the_answer_in_any_likely_shape(project, shape):
    plan = project.json(*COMPRESS, "--plan")
    [job] = plan["jobs"]
    filled = plan["answer"] | {"summaries": {job["id"]: GOOD}}
    answers = {
        "answer": filled,
        "plan with answer": plan | {"answer": filled},
        "plan with jobs": plan | {"jobs": [job | {"summary": GOOD}]},
        "list": filled | {"summaries": [{"id": job["id"], "summary": [GOOD]}]},
    }[shape]
    project.write("answer.json", json.dumps(answers))
    assert GOOD in project.mb("compress", "--apply", "answer.json", "--dry-run").out
    assert project.get(FILE) == LOG
    project.mb(*COMPRESS, "--apply", "answer.json")
    assert f"(model-written): {GOOD}" in project.get(FILE)


def test_full_answers_all_fit_and_one_bad_answer_spoils_only_its_job(project):
    project.put(FILE, "# Progress\n\n" + chores(150))
    command = ("compress", "--budget", 1500, "--plan")
    plan = project.json(*command)
    later = (
        job for page in range(2, plan["pages"] + 1) for job in project.json(*command, "--page", page)["jobs"]
    )
    summaries = {job["id"]: " ".join(["retries"] * (job["max_tokens"] - 1)) for job in later}
    summaries[plan["jobs"][0]["id"]] = ""
    result = apply(project, {"plan": plan["plan"], "summaries": summaries})
    assert result.err.count("rejected") == 1 and tokens(project.get(FILE)) <= 1500
    assert project.get(FILE).count("(model-written)") == len(summaries) - 1 > 0
    assert "Moved queue 1" in project.get(FILE) or "Moved queue 4" in project.get(FILE)


def test_a_stale_plan_is_refused(project):
    answers = answer(project, GOOD)
    project.put(FILE, LOG.replace("Chore 39", "Chore 93"))
    before = project.snapshot()
    assert "stale" in apply(project, answers, code=3).err
    assert project.snapshot() == before


def test_bad_answers_and_flags_exit_2(project):
    good = answer(project, GOOD)
    for answers, cause in [
        ([], "not a JSON object"),
        ({"summaries": {}}, "does not name its plan"),
        (good | {"plan": "1.a.b"}, "not the name of a plan"),
        (good | {"plan": "2" + good["plan"][1:]}, "newer"),
        (good | {"summaries": {"nope": GOOD}}, "no job 'nope'"),
    ]:
        assert cause in apply(project, answers, code=2).err
    assert "other files or flags" in apply(project, good, "--budget", 900, code=2).err
    assert "not JSON" in project.mb("compress", "--apply", "-", stdin="{", code=2).err
    assert "absent.json" in project.mb("compress", "--apply", "absent.json", code=2).err
    assert "do not go together" in project.mb("compress", "--plan", "--summarizer", "x", code=2).err
    assert "empty" in project.mb("compress", "--summarizer", " ", code=2).err
    assert project.get(FILE) == LOG


def test_a_written_summary_cannot_act_as_structure(project):
    project.put(FILE, before := LOG.replace("Chore 3\n", "Chore 3\n\nSee `<!-- /mb:digest -->` here.\n"))
    lines = ["```", "## 2020-01-02 - Moved", "<!-- /mb:digest -->", "- [ ] retries", "> ~~~ piled up", "==="]
    assert apply(project, answer(project, "\n".join(lines))).err == ""
    assert project.get(FILE).partition("(model-written):\n")[2].partition("\n<!-- /")[0].split("\n") == [
        "  - 2020-01-02 - Moved",
        "  - &lt;!-- /mb:digest -->",
        "  - retries",
        "  - ~ piled up",
    ]
    assert project.titles() == ["Chore 39"]
    project.mb("restore")
    assert project.get(FILE) == before


@pytest.mark.parametrize(
    ("summary", "fault"),
    [
        ("In March 2025 the API-based `retry_policy` got 1200 tries, e.g. for JWTs.", ""),
        ("<think>Is it 99?</think>On 2025-03-17 we kept Postgres 1.5.", ""),
        ("Wir behalten die Datenbank und den Rest.", ""),
        ("It got 120 tries.", "'120'"),
        ("It needs Postgres 1.", "'1'"),
        ("Done on 2025-03-25.", "'2025-03-25'"),
        ("Uses `retry`s and retryPolicy.", "'retryPolicy'"),
        ("See src/retry.py.", "'src/retry.py'"),
        ("Pass --force.", "'--force'"),
        ("We moved to Redis.", "'Redis'"),
        ("<history>\nIt got tries.", "echoes the prompt"),
        ("It got tries.\n" * 3, "repeats itself"),
        ("[summary]", "placeholder"),
        ("...", "placeholder"),
        ("TODO", "placeholder"),
        ("其余不变", "placeholder"),
    ],
)
def test_what_a_summary_may_say(summary, fault):
    source = "2025/03/17: the API's retry_policy has 1,200 tries for a JWT, on Postgres 1.5."
    found = fault_in(summary, Job("id", FILE, 100, source, (), "", frozenset()), tokens)
    assert fault in found and bool(found) == bool(fault)


def test_a_summary_may_join_a_number_to_its_unit(project):
    project.put(FILE, f"# Progress\n\n### 2019-01-01 - Memory\n\nThe build needs 8 GB.\n\n{chores(40)}")
    project.mb(*COMPRESS, "--summarizer", script(project, "print('The build needs 8GB.')"))
    assert "needs 8GB" in project.get(FILE)
