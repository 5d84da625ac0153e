import pytest

from tests.support import chores

RULES = "".join(f"- Only berth{n} may write table dock{n}, since crane{n} caches it.\n" for n in range(8))
HEAD = "# Progress\n\nOne service for each berth.\n\n"
WHOLE = f"{HEAD}## Owners\n\n{RULES}\n## Log\n\n{chores(12)}"


@pytest.fixture
def repo(repo):
    repo.put("progress.md", WHOLE)
    repo.put("techContext.md", "# Tech\n")
    repo.commit()
    return repo


@pytest.mark.parametrize("is_compressed", [False, True])
@pytest.mark.parametrize("now", [HEAD, None], ids=["overwritten", "deleted"])
def test_an_accepted_loss_is_archived_as_closed(repo, now, is_compressed):
    if is_compressed:
        repo.mb("compress", "--fit", "--budget", 300)
        repo.commit()
    repo.put("progress.md", now) if now else (repo.bank / "progress.md").unlink()
    lost, before = repo.json("check", code=1)["lost"], repo.snapshot()
    assert repo.json("check", "--accept", "--dry-run", code=1)["accepted"] == lost
    assert repo.snapshot() == before
    assert repo.json("check", "--accept")["accepted"] == lost
    assert repo.snapshot("memory-bank").items() <= before.items()
    assert repo.json("check", "--accept")["accepted"] == []
    for words in ("crane3", "Chore 0"):
        assert repo.json("search", words)["results"][0]["closed"] and words not in repo.mb("context").out
    for block in lost:
        assert repo.json("show", block["id"])["closed"]
    repo.git("add", "--all")
    repo.mb("check", "--staged")
    repo.mb("undo")
    assert repo.json("check", code=1)["lost"] == lost


def test_neither_what_was_forgotten_nor_a_credential_goes_to_the_archive(repo):
    key = "ghp_" + "a1B2" * 9
    repo.put(
        "progress.md", f"{HEAD}### 2020-01-01 - Access\n\n- Ask Ops for {key}\n- The door code is walrus\n"
    )
    repo.commit()
    repo.mb("forget", repo.id_of("progress", "walrus"))
    repo.put("progress.md", HEAD)
    repo.mb("check", "--accept")
    stored = b"".join(repo.snapshot(".mb").values()).decode()
    assert "Ask Ops" in stored and "walrus" not in stored and key not in stored


@pytest.mark.parametrize("flags", ["--staged", "--repair", "--only budget"])
def test_flags_that_clash_with_accept(repo, flags):
    repo.mb("check", "--accept", *flags.split(), code=2)
