"""No output has a credential, and one that is taken out leaves every archive."""

import re

import pytest

import memorybank
from tests.support import chores

TOKEN = "ghp_" + "a1B2" * 9
KEY = (
    "-----BEGIN RSA "
    + "PRIVATE KEY-----\n"
    + "c2VjcmV0c2VjcmV0c2VjcmV0\n" * 9
    + "-----END RSA PRIVATE KEY-----"
)
ENTRY = f"### 2019-11-05 - Staging with {TOKEN}\n\nRan the marmalade job.\n\n```\n{KEY}\n```\n\n"
LINE = f"- The marmalade job in `src/job.py` must never run without {TOKEN}\n"


@pytest.fixture
def leaky(repo):
    repo.commit()
    repo.put("progress.md", f"# Progress\n\n## Log\n\n{ENTRY}{chores(60)}")
    repo.put("techContext.md", f"# Tech\n\n{LINE}")
    return repo


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_no_command_prints_one(leaky, flags):
    for command in (
        "search marmalade",
        "search RSA",
        "show progress",
        f"show {leaky.id_of('progress', 'Staging')}",
        "log",
        "diff",
        "context",
        "context --files src/job.py",
        "compress progress --budget 300 --plan",
        "compress progress --budget 300 --dry-run",
        "edit techContext --old nowhere --new there",
        f"close {leaky.id_of('techContext', 'marmalade')} --dry-run",
    ):
        result = leaky.mb(*command.split(), *flags, code=None)
        assert result.out + result.err and not re.search("a1B2|c2Vj", result.out + result.err), command


def test_the_api_returns_none(leaky):
    assert "[REDACTED]" in memorybank.log(bank=leaky.bank).entries[-1].title


def test_a_closure_quotes_none(leaky):
    leaky.mb("update", "--closes", leaky.id_of("progress", "Staging"))
    assert "Staging with [REDACTED]" in leaky.get("activeContext.md")


def test_masked_text_is_not_written_over_one(leaky):
    leaky.mb("edit", leaky.id_of("techContext", "marmalade"), "-m", "It needs [REDACTED] daily", code=2)
    assert LINE in leaky.get("techContext.md")


@pytest.mark.parametrize("restored", [False, True])
def test_status_warns_until_no_archive_has_one(leaky, restored):
    leaky.put("techContext.md", "# Tech\n")
    leaky.mb("compress", "progress", "--budget", 300)
    if restored:
        leaky.mb("restore")
        leaky.put("progress.md", leaky.get("progress.md").replace(ENTRY, ""))
    for _ in range(2):
        if warning := leaky.warnings().get("credential"):
            leaky.mb("forget", warning["fix"].rpartition("mb forget ")[2])
    assert "credential" not in leaky.warnings()
    assert not re.search(b"a1B2|c2Vj", b"".join(leaky.snapshot().values()))


def test_an_edit_takes_one_out_of_every_archive(leaky):
    leaky.mb("compress", "progress", "--budget", 300)
    result = leaky.mb("edit", "techContext", "--old", TOKEN, "--new", "$FROM_VAULT")
    assert "masked in every archive" in result.err
    assert TOKEN.encode() not in b"".join(leaky.snapshot().values())
    leaky.mb("restore")
    assert leaky.get("progress.md").endswith(ENTRY.replace(TOKEN, "[REDACTED]") + chores(60))


def test_a_key_with_a_blank_line_stays_masked_when_its_body_is_archived_alone(project):
    project.put("techContext.md", "# Tech\n\n" + KEY.replace("-----\n", "-----\n\n", 1) + "\n")
    body = project.json("show", "techContext")["blocks"][-1]["id"]
    assert "masked" in project.mb("close", body).err
    assert b"c2Vj" not in b"".join(project.snapshot().values())


def test_a_line_that_has_it_with_no_label_is_named(project):
    project.put(
        "techContext.md", "# Tech\n\n- Set DB_PASS=Xk29fjq8Lm3Zp\n- Type Xk29fjq8Lm3Zp at the prompt\n"
    )
    result = project.mb("edit", project.id_of("techContext", "DB_PASS"), "-m", "It is in the vault")
    assert "techContext.md:4: This line has the credential too" in result.err


def test_a_usage_error_quotes_none(project):
    assert "[REDACTED]" in project.mb("update", "Title", TOKEN, code=2).err
