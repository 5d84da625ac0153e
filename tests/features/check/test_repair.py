import shutil

import pytest

from tests.support import chores

FILE = "progress.md"
HEAD = "# Progress\n\nWe keep queues.\n\n## Recent Changes\n\n"
NOTE = "## Decided\n\n- 2020/02/02 - Decision: EdDSA over RSA\n"
TASK = "### 2019-12-01 - Plan\n\n- [ ] Rotate the keys\n\n"


def repair(project, *flags, code=0):
    return [
        (done["code"], done["file"])
        for done in project.json("check", "--repair", *flags, code=code)["repaired"]
    ]


def fix(what):
    return f"### 2020-02-01 - Fix\n\n{what} was wrong.\n\n```\nrun {what}\n```\n\nAll tests pass.\n\n"


def merge_with_conflict(repo, base, ours, theirs, *options):
    repo.put(FILE, base)
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "side")
    repo.put(FILE, theirs)
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    ours() if callable(ours) else repo.put(FILE, ours)
    repo.commit()
    repo.git(*options, "merge", "side", code=1)


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
@pytest.mark.parametrize("committed", [False, True])
def test_entries_that_git_cut_into_hunks_come_out_whole(repo, style, committed):
    base = HEAD + chores(2)
    merge_with_conflict(
        repo, base, base + fix("Login"), base + fix("Cache"), "-c", f"merge.conflictStyle={style}"
    )
    if committed:
        repo.commit()
    assert repair(repo) == [("conflict-markers", FILE)]
    assert repo.get(FILE) == base + fix("Login") + fix("Cache")


def test_a_conflict_with_a_compression_revives_nothing(repo):
    def compress():
        repo.mb("update", "Ours", "--to", FILE)
        repo.mb("compress", "--budget", 200)

    merge_with_conflict(repo, HEAD + chores(12)[:-1], compress, HEAD + chores(13)[:-1])
    repair(repo)
    assert "Chore 0" not in repo.titles()
    repo.mb("restore")
    assert repo.get(FILE).startswith(HEAD + chores(13)) and len(repo.titles()) == 14


def test_a_real_clash_is_left_while_the_entries_are_resolved(repo):
    ours, theirs = (
        HEAD.replace("queues", w) + chores(2) + chores(1, first=n) for w, n in (("a", 3), ("b", 2))
    )
    merge_with_conflict(repo, HEAD + chores(2), ours, theirs)
    repair(repo, code=1)
    marked = "<<<<<<< ours\nWe keep a.\n=======\nWe keep b.\n>>>>>>> theirs"
    assert repo.get(FILE) == HEAD.replace("We keep queues.", marked) + chores(4)
    assert repair(repo, code=1) == []


def marked(ours, theirs):
    return f"<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> side\n"


def test_added_entries_are_resolved_without_git(project):
    example = "```\n<<<<<<< a\n1\n=======\n2\n>>>>>>> b\n```\n\n"
    text = HEAD + example + chores(1) + marked(chores(1, first=2) + NOTE, chores(1, first=1))
    project.put(FILE, text.replace("\n", "\r\n"))
    assert "-<<<<<<< HEAD" in project.mb("check", "--repair", "--dry-run", code=1).out
    assert project.get(FILE) == text.replace("\n", "\r\n")
    repair(project)
    assert project.get(FILE).rstrip() == (HEAD + example + chores(3) + NOTE).replace("\n", "\r\n").rstrip()


@pytest.mark.parametrize(
    "text",
    [
        HEAD + marked("Use Redis.\n", "Use files.\n"),
        HEAD + marked("Use Redis.\n", ""),
        HEAD + "### 2020-01-01 - Store\n\n" + marked("Use Redis.\n", "Use files.\n"),
        "# Progress\n\n" + marked("## Log\n", "## History\n") + "\n" + chores(1),
        HEAD + marked(chores(1), "Title\n=======\n"),
        HEAD + marked(chores(1) + "||||||| base\n" + chores(1, first=5), chores(1, first=1)),
    ],
)
def test_anything_else_is_left_without_a_base(project, text):
    project.put(FILE, text)
    assert repair(project, code=1) == []
    assert project.get(FILE) == text


ROWS = "| Date | What |\n|---|---|\n| 2020-01-01 | Shipped the parser |\n| 2020-01-02 | Fixed a leak |\n"


@pytest.mark.parametrize(
    ("old", "now", "repaired"),
    [
        (HEAD + chores(4), HEAD + chores(1, first=1) + chores(1, first=4), HEAD + chores(5)),
        (
            HEAD + chores(2),
            HEAD.replace("queues", "bees") + NOTE,
            HEAD.replace("queues", "bees") + chores(2) + NOTE,
        ),
        (
            HEAD + chores(1) + NOTE,
            "# State\n\nAll new.\n",
            "# State\n\nAll new.\n\n## Recent Changes\n\n" + chores(1) + NOTE,
        ),
        (HEAD + ROWS, HEAD + "None yet.\n", HEAD + "None yet.\n\n" + ROWS),
        (HEAD + chores(1), HEAD + "```\nopen", HEAD + "```\nopen\n```\n\n" + chores(1).rstrip() + "\n"),
    ],
    ids=["by date", "new prose stays", "sections return", "table", "open fence"],
)
def test_lost_entries_go_back_beside_the_new_text(repo, old, now, repaired):
    repo.put(FILE, old)
    repo.commit()
    repo.put(FILE, now)
    repo.commit()
    assert repair(repo, "--base", "HEAD~1") == [("lost-entry", FILE)]
    assert repo.get(FILE) == repaired
    assert repair(repo, "--base", "HEAD~1") == []


def compressed(project):
    project.put(FILE, HEAD + TASK + chores(12) + NOTE)
    project.mb("compress", "--budget", 200)
    return project.get(FILE)


@pytest.mark.parametrize("archive_too", [False, True])
def test_a_dropped_digest_comes_back_from_git(repo, archive_too):
    text = compressed(repo)
    repo.commit()
    repo.put(FILE, HEAD + NOTE)
    if archive_too:
        shutil.rmtree(repo.root / ".mb")
    repair(repo)
    assert repo.get(FILE) == text
    assert repo.git("status", "--porcelain") == ""


def test_an_archive_that_a_cherry_pick_left_behind_is_fetched(repo):
    compressed(repo)
    repo.commit()
    shutil.rmtree(repo.root / ".mb")
    repo.commit()
    assert [code for code, _ in repair(repo)] == ["missing-archive"]
    repo.mb("restore")
    assert repo.get(FILE) == HEAD + TASK + chores(12) + NOTE


@pytest.mark.parametrize("rewrite", [HEAD + chores(1, first=20) + NOTE, "# New\n\nNothing.\n", "", None])
def test_orphans_are_reattached_without_git(project, rewrite):
    compressed(project)
    archived = [e["title"] for e in project.json("log", "--archived")["entries"] if e["archived"]]
    (project.bank / FILE).unlink() if rewrite is None else project.put(FILE, rewrite)
    live = project.titles()
    assert repair(project) == [("orphaned-archive", FILE)]
    assert project.titles() == live and "- [ ] Rotate the keys\n" in project.get(FILE)
    assert repair(project) == []
    project.mb("restore")
    assert sorted(project.titles()) == sorted(archived + live)
    assert "## Recent Changes\n\n" + TASK + chores(len(archived) - 1).rstrip() in project.get(FILE)
    assert project.get(FILE).count("Rotate the keys") == 1


@pytest.mark.parametrize("path", ["../README.md", "/README.md", "run.sh"])
def test_an_archive_cannot_name_a_file_outside_the_bank(project, path):
    compressed(project)
    (archive,) = (project.root / ".mb/archive").iterdir()
    archive.write_bytes(archive.read_bytes().replace(b'"progress.md"', f'"{path}"'.encode()))
    project.put(FILE, HEAD)
    before = project.snapshot()
    assert repair(project, code=1) == []
    assert project.snapshot() == before


RULES = [f"- Only berth{n} may write table dock{n}, since crane{n} caches all of it.\n" for n in range(8)]
OWNERS = "\n## Owners\n\nThese hold:\n" + "".join(RULES)
QUOTAS = (
    "\n## Quotas\n\n| Plan | Quota |\n|---|---|\n"
    "| Free | Twenty bookings a month, and one berth at a time |\n"
    "\n### Resetting\n\n```sh\nharbour quota --reset\n```\n"
)
TOP, LAST = "# Patterns\n\nOne service for each berth.\n", "\n## Testing\n\nUse real folders.\n"
PAGE = TOP + OWNERS + QUOTAS + LAST


@pytest.mark.parametrize(
    ("now", "repaired"),
    [
        (TOP + QUOTAS + LAST, PAGE),
        (TOP + OWNERS + LAST, PAGE),
        (TOP + "\n", PAGE),
        ("", PAGE),
        (PAGE.replace("".join(RULES[2:7]), ""), PAGE),
        (PAGE.replace("".join(RULES[2:7]), "").replace("Owners", "Who"), PAGE.replace("Owners", "Who")),
        (TOP + "\nAnd a queue.\n" + LAST, TOP + "\nAnd a queue.\n" + OWNERS + QUOTAS + LAST),
        (
            TOP + "\n[Previous content continues...]\n",
            TOP + "\n[Previous content continues...]\n" + PAGE[len(TOP) :],
        ),
        (TOP.replace("\n", "\r\n"), PAGE.replace("\n", "\r\n")),
    ],
    ids=["list", "table", "cut short", "emptied", "bullets", "renamed", "new text", "placeholder", "CRLF"],
)
def test_undated_text_goes_back_where_it_stood(repo, now, repaired):
    repo.put(FILE, PAGE)
    repo.commit()
    repo.put(FILE, now)
    assert repair(repo) == [("lost-entry", FILE)]
    assert repo.get(FILE) == repaired
    assert repair(repo) == []


def test_entries_and_the_text_between_them_come_back_together(repo):
    whole = TOP + OWNERS + "\n## Log\n\nNewest last.\n\n" + chores(3) + QUOTAS[1:]
    repo.put(FILE, whole)
    repo.commit()
    repo.put(FILE, TOP)
    repair(repo)
    assert repo.get(FILE) == whole


def test_a_forgotten_section_stays_away_while_another_comes_back(repo):
    repo.put(FILE, PAGE)
    repo.commit()
    repo.put(FILE, TOP + LAST)
    owners, _ = repo.json("check", code=1)["lost"]
    repo.mb("forget", owners["id"])
    repair(repo)
    assert repo.get(FILE) == TOP + QUOTAS + LAST


def test_a_forgotten_line_does_not_come_back_inside_a_lost_entry(repo):
    whole = HEAD + "### 2020-01-01 - Access\n\n- Ask Ops for a key\n- The door code is walrus\n"
    repo.put(FILE, whole)
    repo.commit()
    repo.mb("forget", repo.id_of(FILE, "walrus"))
    repo.put(FILE, HEAD)
    repair(repo)
    assert "Ask Ops" in repo.get(FILE) and "walrus" not in repo.get(FILE)


def test_a_note_goes_back_into_the_digest_that_it_was_typed_in(repo):
    plain, end = compressed(repo), "<!-- /mb:digest -->"
    typed = plain.replace(end, "- 2020/03/01 - Gotcha: The timetable is cached\n" + end)
    repo.put(FILE, typed)
    repo.commit()
    repo.put(FILE, plain)
    repair(repo)
    assert repo.get(FILE) == typed
