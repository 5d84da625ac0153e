import pytest

import memorybank
from memorybank.features.by_path.notes import covers
from tests.support import chores, today, tokens

JWT = "src/auth/jwt.py"


@pytest.fixture
def work(repo):
    repo.write(JWT, "MAX_SKEW = 3\n\nclass Signer:\n    def rotate_keys(self): ...\n\ndef main(): ...\n")
    repo.write("src/auth/session.py", "")
    repo.write("tools/jwt.py", "")
    repo.put("activeContext.md", "# Active\n")
    repo.commit()
    return repo


def about(project, *args, **how):
    return project.json("context", "--files", *args, **how)["text"]


@pytest.mark.parametrize(
    ("text", "is_about"),
    [
        ("Quartz lives in `src/auth/jwt.py`.", True),
        ("Quartz lives in src/auth/jwt.py.", True),
        ("Quartz: see [the signer](../src/auth/jwt.py).", True),
        ("Quartz is at `src\\auth\\jwt.py:12`.", True),
        ("Quartzの署名はsrc/auth/jwt.pyで行う。", True),
        ("`auth/jwt.py` is generated. Never edit Quartz by hand.", True),
        ("Everything in `src/auth/` needs Quartz.", True),
        ("Everything in src/auth needs Quartz.", True),
        ("Quartz lints `src/**/*.{py,pyi}`.", True),
        ("Quartz calls rotate_keys nightly.", True),
        ("`Signer` wraps Quartz.", True),
        ("Quartz reads MAX_SKEW.", True),
        ("## `jwt.py`\n\n- Uses Quartz", True),
        ("| File | Why |\n|---|---|\n| `jwt.py` | Quartz |", True),
        ("Quartz lives in `src/auth/session.py`.", False),
        ("Quartz lives in `tools/jwt.py`.", False),
        ("Quartz lives in `src/auth/jwt.pyc` and `src/authz/`.", False),
        ("Quartz is at https://example.invalid/src/auth/jwt.py now.", False),
        ("Quartz starts in `main()`, as the Signer of auth.", False),
        ("- `src/auth/`:\n  - `session.py` holds Quartz", False),
    ],
)
def test_what_counts_as_about_a_file(work, text, is_about):
    work.put("systemPatterns.md", f"# Patterns\n\n{text}\n")
    assert ("Quartz" in about(work, JWT)) == is_about


def test_a_name_that_many_files_have_points_to_none(work):
    work.put("systemPatterns.md", "Quartz is in `jwt.py`.\n")
    work.write("tests/jwt.py", "")
    work.commit()
    assert about(work, JWT) == f"The memory bank says nothing about {JWT}.\n"


@pytest.mark.parametrize(
    ("glob", "path", "matches"),
    [
        ("*.sql", "db/a.sql", True),
        ("src/*.py", "src/a/b.py", False),
        ("src/**", "src/a/b.py", True),
        ("src/**/b.py", "src/b.py", True),
        ("src/", "lib/src/b.py", True),
        ("src/", "src", False),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", True),
        ("**/" * 200 + "x", "a/" * 200 + "y", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_globs(glob, path, matches):
    assert covers(glob, path) == matches


def test_update_ties_an_entry_and_its_notes_to_files(work):
    command = ("update", "Skew", "-m", "Clocks drift.", "--gotcha", "Times are UTC", "--by", "Ana")
    files = ("--files", "auth/*.py", "--files", "*.sql")
    work.mb(*command, *files, cwd="src")
    line = f"- {today('/')} - Gotcha: Times are UTC (files: `src/auth/*.py`, `*.sql`) (by: Ana)\n"
    assert line in work.get("activeContext.md")
    assert work.json(*command, *files, cwd="src")["written"] == []
    for path in (JWT, "db/new.sql", "src/auth"):
        assert "Gotcha: Times are UTC [" in about(work, path) and "Clocks drift." in about(work, path)
    assert "Times" not in about(work, "tools/jwt.py")
    assert "Times" in about(work, "tools/jwt.py", work.root / JWT)
    assert "Times" in about(work, "jwt.py", cwd="src/auth")
    assert "Clocks" not in about(work, JWT, "--category", "gotcha")


def test_the_python_api_takes_files(work):
    memorybank.update(notes={"gotcha": "Times are UTC"}, files="src/auth/", bank=work.bank)
    assert "Times are UTC" in memorybank.context(files=[JWT], bank=work.bank).text


def test_what_is_closed_is_not_served_and_what_is_archived_is(work):
    id = work.json("update", "--decision", "Sign with RSA", "--files", JWT)["written"][0]["id"]
    assert "RSA" in about(work, JWT)
    work.mb("update", "--closes", id)
    work.put("progress.md", f"# Progress\n\n### 2019-01-01 - Old\n\nTidied `{JWT}`.\n\n{chores(40)}")
    work.mb("compress", "progress", "--budget", 500)
    assert JWT not in work.get("progress.md")
    assert "RSA" not in about(work, JWT) and "Tidied" in about(work, JWT)


@pytest.mark.parametrize("budget", [5, 60, 200, 700])
@pytest.mark.parametrize("task", [(), ("--task", "queue shard")])
def test_the_budget_holds_and_pitfalls_come_first(work, budget, task):
    lines = "".join(f"- Helper {n} was moved into `{JWT}`\n" for n in range(80))
    work.put("progress.md", f"# Progress\n\n{lines}\n{chores(30)}")
    work.mb("update", "--gotcha", "Times are UTC", "--files", JWT)
    report = work.json("context", "--files", JWT, "--budget", budget, *task)
    assert tokens(report["text"]) == report["tokens"] <= budget and report["omitted"] > 0
    if budget >= 200:
        assert report["text"].splitlines()[2].startswith("- Gotcha: Times are UTC")
        assert ("queue" in report["text"]) == bool(task)


def test_a_credential_is_masked(work):
    key = "AKIA" + "Q7" * 8
    work.put("techContext.md", f"`{JWT}` signs with {key}.\n")
    assert "signs with" in about(work, JWT) and key not in about(work, JWT)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["context", "--files", "../other.py"], "outside the project"),
        (["context", "stray"], "Put --files before paths"),
        (["update", "Title", "--files", "a`b"], "no backtick"),
        (["update", "--closes", "abcd1234", "--files", "a"], "no entry or note"),
    ],
)
def test_bad_input(work, args, cause):
    before = work.snapshot()
    assert cause in work.mb(*args, code=2).err
    assert work.snapshot() == before
