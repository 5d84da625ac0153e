from tests.support import chores

FILE = "progress.md"
LOG = "# Progress\n\n### 2019-01-01 - Plans\n\nWe sell marmalade.\n\n" + chores(40)


def committed(repo, word):
    repo.commit()
    return repo.git("grep", "-l", word, "HEAD", code=None).split()


def test_the_archive_of_an_ignored_file_is_ignored_too(repo):
    repo.write(".gitignore", f"memory-bank/{FILE}\n")
    repo.put(FILE, LOG)
    repo.put("changelog.md", chores(40, first=100))
    for budget in (1200, 600):
        assert not repo.mb("compress", "--budget", budget).err
    assert committed(repo, "marmalade") == [] and committed(repo, "Chore 100")
    assert not repo.git("ls-files", ".mb/archive/.gitignore")
    assert not {"exposed-archive", "ignored-archive"} & repo.warnings().keys()
    repo.mb("restore")
    assert repo.get(FILE) == LOG


def test_an_archive_from_before_the_bank_was_ignored_is_warned_of(repo):
    repo.put(FILE, LOG)
    repo.mb("compress", "--budget", 600)
    assert "exposed-archive" not in repo.warnings()
    repo.write(".gitignore", "memory-bank/\n")
    assert repo.warnings()["exposed-archive"]["file"] == FILE


def test_an_ignored_archive_of_a_shared_bank_is_warned_of_until_it_is_added(repo):
    repo.write(".gitignore", "archive/\n")
    repo.put(FILE, LOG)
    assert "a clone gets the digests and none of the originals" in repo.mb("compress", "--budget", 600).err
    assert "ignored-archive" in repo.warnings()
    repo.git("add", "--force", ".mb/archive")
    assert "ignored-archive" not in repo.warnings()


def test_a_bank_that_is_private_with_its_archive_needs_no_warning(repo):
    repo.write(".gitignore", "memory-bank/\n.mb/\n")
    repo.put(FILE, LOG)
    assert not repo.mb("compress", "--budget", 600).err
    assert not (repo.root / ".mb/archive/.gitignore").exists()
