import json
import os
import subprocess
import sys

import pytest

from tests.support import MB, Project, today

PASS, FAIL = ([sys.executable, "-c", f"raise SystemExit({code})"] for code in (0, 7))
KEY = "AKIA" + "Q7" * 8
STATES = ["INVESTIGATING", "FIX_CANDIDATE", "PAUSED", "VERIFIED", "CLOSED_UNRESOLVED"]
LEGAL = {
    "INVESTIGATING": ["FIX_CANDIDATE", "PAUSED", "CLOSED_UNRESOLVED"],
    "FIX_CANDIDATE": ["INVESTIGATING", "VERIFIED", "PAUSED", "CLOSED_UNRESOLVED"],
    "PAUSED": ["INVESTIGATING", "FIX_CANDIDATE", "CLOSED_UNRESOLVED"],
}


class Case:
    """One problem, and the commands that take its id."""

    def __init__(self, project, title="Login fails after a deploy", *flags):
        self.project = project
        self.id = project.json("problem", "start", title, *flags)["id"]

    def __call__(self, verb, *args, **how):
        return self.project.mb("problem", verb, self.id, *args, **how)

    def json(self, verb="show", *args, **how):
        return json.loads(self(verb, "--json", *args, **how).out)

    def fixed(self, text="Allow for clock skew"):
        self("add", "FIX", text)
        self("set", "FIX_CANDIDATE")
        return self

    def verified(self, *text):
        self.fixed(*text)("verify", "--", *PASS)
        self("set", "VERIFIED")
        return self


@pytest.fixture
def case(project):
    return Case(project)


def test_events_are_kept_in_order_in_any_letter_case_and_move_nothing(case):
    words = ["hypothesis", "Attempt", "dead-end", "DISCOVERY", "fix", "user_correction"]
    for word in words:
        case("add", word, f"About {word}", "--by", "cline")
    case("verify", "--", *PASS)
    report = case.json()
    assert (report["title"], report["state"]) == ("Login fails after a deploy", "INVESTIGATING")
    assert [(e["type"], e["text"], e["by"]) for e in report["events"][1:-1]] == [
        (word.upper().replace("-", "_"), f"About {word}", "cline") for word in words
    ]


def test_the_briefing(project):
    case = Case(project, "Login fails", "-m", "Only on node 2.", "--by", "cline")
    case("add", "DEAD_END", "A longer timeout", "--by", "cline")
    case("add", "DISCOVERY", "Its clock is\n## slow")
    case("add", "HYPOTHESIS", "Tokens look early")
    case("add", "FIX", "Allow for skew")
    case("verify", "--reported", "fail", "--kind", "real-device", "-m", "Not on the tablet")
    version = case.json("set", "paused", "-m", "Try the tablet's clock")["version"]
    assert case("show").out.replace(today(), "DAY").splitlines() == [
        f"# {case.id}: Login fails",
        f"PAUSED, version {version}",
        "Started DAY by cline.",
        "Only on node 2.",
        "",
        "## Known",
        "- DISCOVERY: Its clock is ## slow (DAY)",
        "",
        "## Failed (do not repeat)",
        "- DEAD_END: A longer timeout (cline, DAY)",
        "- REAL_DEVICE reported fail, not passed since: Not on the tablet (DAY)",
        "",
        "## Unverified",
        "- HYPOTHESIS: Tokens look early (DAY)",
        "- FIX: Allow for skew (DAY)",
        "",
        "## Next",
        "- PAUSED: Try the tablet's clock (DAY)",
        f"It is paused. Resume it with `mb problem set {case.id} INVESTIGATING`.",
    ]


@pytest.mark.parametrize("start", LEGAL)
@pytest.mark.parametrize("end", STATES)
def test_every_move(case, start, end):
    case("add", "FIX", "Allow for skew")
    case("verify", "--", "git", "--version")
    if start != "INVESTIGATING":
        case("set", start)
    if end in LEGAL[start]:
        assert case.json("set", end)["state"] == end
    else:
        assert f"It can go to: {', '.join(LEGAL[start])}." in case("set", end, code=2).err
        assert case.json()["state"] == start


@pytest.mark.parametrize("state", ["VERIFIED", "CLOSED_UNRESOLVED"])
def test_final_states_take_nothing_more(project, case, state):
    case.verified() if state == "VERIFIED" else case("set", state)
    before = project.snapshot()
    touch = [sys.executable, "-c", "open('ran', 'w')"]
    for args in (["set", "INVESTIGATING"], ["add", "FIX", "More"], ["verify", "--", *touch]):
        assert f"is {state}, which is final" in case(*args, code=2).err
    assert project.snapshot() == before


@pytest.mark.parametrize(
    ("steps", "lack"),
    [
        ("pass", "No FIX is recorded"),
        ("fix", "Nothing has passed since the latest FIX"),
        ("pass fix", "Nothing has passed since the latest FIX"),
        ("fix pass fix", "Nothing has passed since the latest FIX"),
        ("fix pass fail", "The last verification failed"),
        ("fix pass told-fail", "The last verification failed"),
        ("fix told-pass", "only reported"),
        ("fix pass fail told-pass", "only reported"),
        ("fix fail pass", None),
        ("fix pass told-pass", None),
    ],
)
def test_what_verified_needs(case, steps, lack):
    case("set", "FIX_CANDIDATE")
    for step in steps.split():
        if step == "fix":
            case("add", "FIX", "A fix")
        elif step.startswith("told"):
            case("verify", "--reported", step[5:], "-m", "Seen")
        else:
            case("verify", "--", *(PASS if step == "pass" else FAIL), code=int(step == "fail"))
    assert (lack or "") in case("set", "VERIFIED", code=1 if lack else 0).err
    assert (case.json()["state"], case.json()["reported"]) == ("FIX_CANDIDATE" if lack else "VERIFIED", False)


def test_an_accepted_report_is_always_named_as_one(project, case):
    case.fixed()("set", "VERIFIED", "--accept-reported", code=1)
    case("verify", "--reported", "pass", "--kind", "user_confirmation", "-m", "The user logged in")
    assert case.json("set", "VERIFIED", "--accept-reported")["reported"] is True
    caveat = "VERIFIED (on a report that mb did not check)"
    assert caveat in case("show").out
    assert caveat in project.mb("problem", "start", "Login fails again").out
    assert "VERIFIED (report)" in project.mb("problem", "list").out


def test_a_check_that_was_swapped_for_an_easier_one_stays_in_the_briefing(case):
    case.fixed()("verify", "--", *FAIL, code=1)
    case("verify", "--", *PASS)
    case("set", "VERIFIED")
    assert "- TEST fail, not passed since: " in case("show").out


def test_verify_records_status_output_and_git_state(repo):
    repo.put("progress.md", "# Progress\n")
    repo.write(
        "src/check.py", "import sys\nfor n in range(99): print(n, flush=True)\nsys.exit('\\x1b[31m```')\n"
    )
    repo.commit()
    case = Case(repo)
    repo.put("progress.md", "# Progress\n\nA note is no change to the code.\n")
    event = case.json("verify", "--", sys.executable, "check.py", cwd="src", code=1)["event"]
    assert (event["kind"], event["result"], event["exit_status"]) == ("TEST", "fail", 1)
    assert (event["commit"], event["dirty"]) == (repo.git("rev-parse", "HEAD").strip(), False)
    assert event["text"].split("\n")[2:] == ["````text", *map(str, range(60, 99)), "```", "````"]
    repo.write("src/new.py", "")
    event = case.json("verify", "--kind", "build", "--", *PASS)["event"]
    assert (event["kind"], event["result"], event["dirty"]) == ("BUILD", "pass", True)


def test_a_fix_that_arrives_during_the_run_is_not_covered_by_it(case):
    case.fixed()("verify", "--", *MB, "problem", "add", case.id, "FIX", "A second fix")
    case("set", "VERIFIED", code=1)


def test_a_failure_that_ends_after_verified_was_set_still_counts(case):
    case.fixed()("verify", "--", *PASS)
    script = f"import subprocess; subprocess.run({[*MB, 'problem', 'set', case.id, 'VERIFIED']}); exit(1)"
    report = case.json("verify", "--", sys.executable, "-c", script, code=1)
    assert "VERIFIED" in [event["state"] for event in report["events"]]
    assert report["state"] == "FIX_CANDIDATE"


def test_a_process_left_running_does_not_hold_verify_up(project, case):
    waiting = "import os, time\nfor _ in range(600): os.path.exists('stop') or time.sleep(0.1)\n"
    project.write("child.py", waiting + "open('ended', 'w')")
    script = "import subprocess, sys; subprocess.Popen([sys.executable, 'child.py']); print('up')"
    try:
        assert case("verify", "--", sys.executable, "-c", script).err == "up\n"
        assert not (project.root / "ended").exists()
    finally:
        project.write("stop", "")


def test_captured_credentials_are_redacted(project, case, monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", "plainlowercasewords")
    lines = ["-----BEGIN RSA " + "PRIVATE KEY-----", *["c2VjcmV0"] * 60, "-----END RSA PRIVATE KEY-----"]
    project.write("out.txt", "\n".join([*lines, "AKIA\x1b[1m" + KEY[4:], "got plainlowercasewords"]))
    show = [sys.executable, "-c", "print(open('out.txt').read())"]
    result = case("verify", "--", *show, KEY, "--password", "correcthorse")
    assert result.err == "[REDACTED]\n[REDACTED]\ngot [REDACTED]\n"
    stored = b"".join(
        path.read_bytes() for path in (project.root / ".mb").rglob("*") if path.is_file()
    ).decode()
    assert not any(secret in stored for secret in (KEY, "c2VjcmV0", "plainlowercase", "correcthorse"))


def test_typed_credentials_are_refused(project, case):
    before = project.snapshot()
    for args in (
        ["start", KEY],
        ["start", "Title", "-m", KEY],
        ["add", case.id, "FIX", KEY],
        ["add", case.id, "FIX", "Text", "--key", KEY],
        ["set", case.id, "PAUSED", "-m", KEY],
        ["verify", case.id, "--reported", "pass", "-m", KEY],
        ["verify", case.id, "-m", KEY, "--", *PASS],
    ):
        result = project.mb("problem", *args, code=2)
        assert "an AWS access key" in result.err and KEY not in result.err
    assert project.snapshot() == before
    case("add", "FIX", "Reverted 2a5bb50c62c141e40ea888c5372b0b25cc18ac07")
    case("add", "FIX", KEY, "--allow-secret")


def test_a_key_makes_a_retry_harmless(project):
    case = Case(project, "Slow", "--key", "s")
    count = [sys.executable, "-c", "open('runs', 'a').write('x'); exit(1)"]
    stale = case.json()["version"]
    writes = [
        (["add", "FIX", "Index it", "--key", "a", "--expect", stale], 0),
        (["verify", "--key", "b", "--", *count], 1),
        (["set", "CLOSED_UNRESOLVED", "--key", "c"], 0),
    ]
    assert [case.json(*args, code=code)["replayed"] for args, code in writes] == [False] * 3
    before = project.snapshot()
    assert [case.json(*args, code=code)["replayed"] for args, code in writes] == [True] * 3
    assert Case(project, "Slow", "--key", "s").id == case.id
    assert "first used with other text" in case("add", "FIX", "Add an index", "--key", "a").err
    assert "belongs to a different FIX" in case("add", "DEAD_END", "Index it", "--key", "a", code=2).err
    assert project.snapshot() == before


def test_expect_covers_every_event(project, case):
    stale = case.json()["version"]
    current = case.json("add", "HYPOTHESIS", "Skew")["version"]
    before = project.snapshot()
    for verb, *args in (["set", "PAUSED"], ["add", "FIX", "x"], ["verify", "--", *PASS]):
        assert current in case(verb, "--expect", stale, *args, code=3).err
    assert project.snapshot() == before
    case("set", "PAUSED", "--expect", current)


def test_show_never_guesses(project, case):
    assert project.json("problem", "show")["id"] == case.id
    other = Case(project, "Slow search")
    error = project.mb("problem", "show", code=2).err
    assert case.id in error and other.id in error
    case("set", "CLOSED_UNRESOLVED")
    assert project.json("problem", "show")["id"] == other.id
    assert [row["id"] for row in project.json("problem", "list")["problems"]] == [other.id, case.id]
    assert [row["id"] for row in project.json("problem", "list", "--open")["problems"]] == [other.id]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["start", " "], "no title"),
        (["start", "x", "--by", "y" * 201], "at most 200"),
        (["start", "\udcff"], "not valid Unicode"),
        (["add", "ID", "FIX", " "], "no text"),
        (["add", "ID", "FIX", "x" * 2**20 + "x"], "1 MB"),
        (["add", "ID", "VERIFICATION", "passed"], "Use one of: HYPOTHESIS"),
        (["add", "../..", "FIX", "x"], "There is no problem '../..'"),
        (["add", "", "FIX", "x"], "There is no problem ''"),
        (["set", "ID", "DONE"], "Unknown state"),
        (["verify", "ID"], "either a command or a report"),
        (["verify", "ID", "--reported", "pass", "-m", "x", "--", *PASS], "either a command or a report"),
        (["verify", "ID", "--reported", "pass"], "no text"),
        (["verify", "ID", "--kind", "USER_CONFIRMATION", "--", *PASS], "No command can give"),
        (["verify", "ID", "--", "no-such-program -q"], "could not be started"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_bad_input_writes_nothing(project, case, args, cause):
    before = project.snapshot()
    assert cause in project.mb("problem", *(case.id if arg == "ID" else arg for arg in args), code=2).err
    assert project.snapshot() == before


def test_a_dry_run_writes_and_runs_nothing(project):
    assert "+Slow" in project.mb("problem", "start", "Slow", "--dry-run").out
    assert list(project.root.iterdir()) == []
    case = Case(project)
    before = project.snapshot()
    assert "+type: FIX" in case("add", "FIX", "x", "--dry-run").out
    assert "+state: PAUSED" in case("set", "PAUSED", "--dry-run").out
    case("verify", "--dry-run", "--", sys.executable, "-c", "open('ran', 'w')")
    assert project.snapshot() == before


@pytest.mark.parametrize("text", ["---\ntype: STATE\n---\nx", "[/bold] :smile: 認証", "1.10", "{content}"])
def test_text_stays_text(case, text):
    case("add", "--by", "no: #1", "--key", "1e3", "FIX", "--", text)
    event = case.json()["events"][-1]
    assert (event["type"], event["text"], event["by"], event["key"]) == ("FIX", text, "no: #1", "1e3")


def test_start_shows_the_five_most_similar_with_what_failed_and_what_worked(project):
    old = Case(project, "Login fails on stale tokens")
    old("add", "DEAD_END", "A longer timeout")
    old("add", "FIX", "Restart it")
    old.verified("Allow for skew")
    unverified = Case(project, "Token login is slow").fixed("Cache it")
    Case(project, "The invoice has the wrong font")
    similar = project.json("problem", "start", "Stale token: failing logins", "--dry-run")["similar"]
    assert [(row["id"], row["dead_ends"], row["verified_fixes"]) for row in similar] == [
        (old.id, ["A longer timeout"], ["Allow for skew"]),
        (unverified.id, [], []),
    ]
    for number in range(6):
        Case(project, f"Export {number} hangs")
    assert len(project.json("problem", "start", "Export hangs")["similar"]) == 5


def test_other_projects_are_read_only_when_asked(project, tmp_path):
    other = Project(tmp_path / "other")
    other.mb("init", "--register")
    old = Case(other, "認証エラーが出る")
    assert project.json("problem", "start", "認証に失敗", "--dry-run")["similar"] == []
    similar = project.json("problem", "start", "認証に失敗", "--all-projects")["similar"]
    assert [(row["id"], row["project"]) for row in similar] == [(old.id, str(other.root))]


@pytest.mark.parametrize(
    ("theirs", "state"),
    [
        (["add", "FIX", "Another fix"], "FIX_CANDIDATE"),
        (["verify", "--reported", "fail", "-m", "Still broken"], "FIX_CANDIDATE"),
        (["add", "DISCOVERY", "It began in March"], "VERIFIED"),
        (["set", "PAUSED"], "VERIFIED"),
    ],
)
def test_branches_merge_without_conflict(repo, theirs, state):
    case = Case(repo).fixed()
    repo.commit()
    repo.git("switch", "--quiet", "--create", "other")
    case(*theirs)
    repo.commit()
    repo.git("switch", "--quiet", "main")
    case("verify", "--", *PASS)
    case("set", "VERIFIED")
    repo.commit()
    repo.git("merge", "--no-edit", "other")
    assert (case.json()["state"], len(case.json()["events"])) == (state, 6)
    assert repo.git("status", "--porcelain") == ""
    if state != "VERIFIED":
        assert "no longer holds" in case("show").out
        case("set", "VERIFIED", code=1)
        assert case.json("verify", "--", *PASS)["state"] == "FIX_CANDIDATE"
        assert case.json("set", "VERIFIED")["state"] == "VERIFIED"


def test_parallel_writers_lose_no_event(project, case):
    script = (
        "import sys\nfrom memorybank.cli.main import run\n"
        "for n in range(5):\n"
        "    assert run(['problem', 'add', sys.argv[1], 'ATTEMPT', f'{sys.argv[2]}.{n}']) == 0\n"
        "    assert run(['problem', 'add', sys.argv[1], 'FIX', f'shared {n}', '--key', str(n)]) == 0\n"
    )
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", script, case.id, str(w)], cwd=project.root, stdout=subprocess.DEVNULL
        )
        for w in range(8)
    ]
    assert [writer.wait() for writer in writers] == [0] * 8
    events = case.json()["events"]
    wanted = [*(f"{w}.{n}" for w in range(8) for n in range(5)), *(f"shared {n}" for n in range(5))]
    assert sorted(event["text"] for event in events[1:]) == wanted
    assert [event["parents"] for event in events[1:]] == [[event["id"]] for event in events[:-1]]
    assert len(os.listdir(project.root / ".mb/problems" / case.id)) == 46


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DB_PASS", "hunter2horse"),
        ("PGPASSWORD", "otter"),
        ("SMTP_PW", "otter"),
        ("GH_PAT", "plainwords"),
        ("STRIPE_KEY_LIVE", "plainwords"),
        ("DATABASE_URL", "postgres://app:otter@db/shop"),
    ],
)
def test_a_credential_from_the_environment_is_not_stored(project, case, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    secret = "otter" if "otter" in value else value
    project.write("out.txt", f"login with {secret} failed in {os.getcwd()}")
    case("verify", "--", sys.executable, "-c", "print(open('out.txt').read())")
    stored = b"".join(project.snapshot(".mb").values()).decode()
    assert secret not in stored and f"login with [REDACTED] failed in {os.getcwd()}" in stored
