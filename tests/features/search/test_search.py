import os
import shutil
import sqlite3
import subprocess
import unicodedata

import pytest

from tests.support import MB, Project, chores, today

NOTES = """\
# Tech

## Stack

The gateway is in auth.go, and the parser is C++.

## Style

We go through auth reviews, and some C remains.

## Tickets

ABC-123 is done.

## Later

ABC-12 waits on a -> b, which is 100% "quoted".

## 設計

ユーザー認証を追加した。
"""


def found(project, *args, key="text"):
    return [result[key] for result in project.json("search", *args)["results"]]


def index_files(project):
    return sorted((project.root / ".mb/local/index").iterdir())


def test_a_result_says_where_it_is_and_what_matched(project):
    project.put("progress.md", "# Progress\n\n### 2025-03-17 - Tokens\n\nRefresh tokens rotate on use.\n")
    id = project.json("log")["entries"][0]["id"]
    assert project.json("search", "rotating") == {
        "results": [
            {
                "id": id,
                "file": "progress.md",
                "line": 5,
                "date": "2025-03-17",
                "title": "Tokens",
                "text": "### 2025-03-17 - Tokens\n\nRefresh tokens rotate on use.",
                "archived": False,
                "closed": False,
                "score": pytest.approx(1.5, abs=0.5),
                "highlights": [[40, 46]],
                "project": "project",
                "root": str(project.root),
                "block": project.id_of("progress", "rotate"),
            }
        ],
        "warnings": [],
    }
    assert project.mb("search", "rotating").out == (
        f"progress.md:5  96f2ce99 in {id}  2025-03-17\n"
        "    ### 2025-03-17 - Tokens\n\n    Refresh tokens rotate on use.\n"
    )


@pytest.mark.parametrize(
    ("query", "line"),
    [
        ("auth.go", 5),
        ("C++", 5),
        ("ABC-12", 17),
        ("abc-123", 13),
        ("認証", 21),
        ("認", 21),
        ("->", 17),
        ('"', 17),
        ("%", 17),
        ('"auth reviews"', 9),
        ("which is", 17),
        ("atewa", 5),
        ("Which language is the parser written in?", 5),
    ],
)
def test_the_literal_match_comes_first(project, query, line):
    project.put("techContext.md", NOTES)
    assert project.mb("search", "--limit", 1, "--", query).out.split()[0] == f"techContext.md:{line}"


@pytest.mark.parametrize(
    "query",
    ["'", "", " ", "zebra", "NEAR(x", "x:y*", "_", "\\", "\0", "\udcff", "^zz " * 5000, "nonexistent zz qq"],
)
def test_no_query_is_an_error_and_no_match_says_so(project, query):
    project.put("techContext.md", NOTES + "\nNone.\n")
    assert project.mb("search", query).out == "No matches.\n"


def test_a_question_finds_its_answer_through_a_synonym(project):
    project.put("progress.md", "## One\n\nThe importer logs rows.\n\n## Two\n\nThe importer can deadlock.\n")
    assert found(project, "Why does the nightly importer hang?", key="title") == ["Two", "One"]


def test_a_compressed_chore_is_found_once_in_the_archive(project):
    project.put("progress.md", "# Progress\n\n" + chores(100))
    project.mb("compress", "--budget", 600)
    first, *others = project.json("search", "queue 17 to shard")["results"]
    assert (first["title"], first["date"], first["archived"]) == ("Chore 17", "2020-01-18", True)
    assert "mb:digest" in project.get("progress.md").split("\n")[first["line"] - 1]
    assert first["text"] + "\n" == project.mb("show", first["id"]).out
    assert not any("queue 17 " in other["text"] for other in others)

    project.put("progress.md", "Two more\nlines.\n" + project.get("progress.md"))
    assert found(project, "queue 17 to shard", key="line")[0] == first["line"] + 2
    project.put("progress.md", "# Rewritten, without the digest\n")
    assert found(project, "queue 17 to shard", key="id")[0] == first["id"]


def test_the_users_own_archive_code_and_comments_are_searched(project):
    project.put("archive/old.md", "Walrus was here.\n")
    project.put("a.md", "---\nowner: heron\n---\n<!-- ibis -->\n\n```\n" + "x = 1\n" * 400 + "otter()\n```\n")
    assert found(project, "walrus", key="archived") == [True]
    assert [found(project, word, key="file") for word in ("heron", "ibis", "otter")] == [["a.md"]] * 3


def test_text_is_at_most_700_characters_and_has_the_match(project):
    project.put("a.md", "filler " * 3000 + "needle " + "語" * 3000 + "認証" + "語" * 3000)
    for query in ("needle", "認証"):
        text = found(project, query)[0]
        assert query in text and len(text) <= 700
    assert len(found(project, "filler 語", "--limit", 3)) == 3


def test_a_closed_note_is_marked_and_comes_after_the_open_one(project):
    project.mb("init", "--agent", "none")
    id = project.json("update", "--decision", "Sign with RSA")["written"][0]["id"]
    project.mb("update", "--decision", "Sign with EdDSA", "--closes", id)
    assert found(project, "sign", key="closed") == [False, True]
    assert f"{id}  {today()}  (closed)\n" in project.mb("search", "sign").out


def test_edits_are_seen_even_at_the_same_size_and_time(project):
    path = project.put("a.md", "walrus\n")
    project.put("b.md", "walrus too\n")
    assert sorted(found(project, "walrus", key="file")) == ["a.md", "b.md"]
    stamp = path.stat()
    project.put("a.md", "badger\n")
    os.utime(path, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    (project.bank / "b.md").rename(project.bank / "c.md")
    assert (found(project, "walrus", key="file"), found(project, "badger")) == (["c.md"], ["badger"])


def test_only_the_changed_file_is_indexed_again_and_ranks_as_a_fresh_index_does(project):
    project.put("a.md", chores(5))
    project.put("b.md", chores(5, first=5))
    project.mb("search", "queue")

    def rows():
        database = sqlite3.connect(index_files(project)[0])
        try:
            return database.execute("SELECT row FROM passages WHERE text LIKE '%queue 7 %'").fetchall()
        finally:
            database.close()

    before = rows()
    project.put("a.md", chores(6, first=20))
    updated = project.json("search", "queue retries")
    assert rows() == before
    shutil.rmtree(project.root / ".mb/local")
    assert project.json("search", "queue retries") == updated


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 999,
        lambda data: data[:5000],
        lambda data: data[:4096] + data[:4095:-1],
        lambda data: data.replace(b"Chore 7", b"Chore 9"),
    ],
)
def test_a_damaged_index_is_rebuilt(project, damage):
    project.put("progress.md", chores(30))
    expected = project.json("search", "queue 7")
    (index,) = index_files(project)
    index.write_bytes(damage(index.read_bytes()))
    assert project.json("search", "queue 7") == expected
    assert b"Chore 7" in index.read_bytes()


def test_a_sound_index_is_not_written_again(project):
    for count in (300, 200):
        project.put("progress.md", chores(count))
        project.mb("search", "queue")
        (index,) = index_files(project)
        os.utime(index, (0, 0))
        project.mb("search", "shard")
        assert index.stat().st_mtime == 0


def test_it_works_where_the_index_cannot_be_written(project):
    project.put("a.md", "walrus\n")
    project.write(".mb/local", "a file in the way")
    assert found(project, "walrus") == ["walrus"]
    assert "walrus" in project.mb("context", "--task", "walrus").out


def test_a_link_in_place_of_the_index_is_not_followed(project, tmp_path):
    project.put("a.md", "walrus\n")
    project.mb("search", "walrus")
    (index,) = index_files(project)
    index.unlink()
    index.symlink_to(tmp_path / "outside")
    assert found(project, "walrus") == ["walrus"]
    assert not (tmp_path / "outside").exists()


def test_parallel_first_searches_agree(project):
    project.put("progress.md", chores(150))
    command = [*MB, "search", "queue 17", "--json"]
    runs = [subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) for _ in range(4)]
    outputs = {(run.communicate()[0].decode(), run.returncode) for run in runs}
    assert outputs == {(project.mb("search", "queue 17", "--json").out, 0)}


def test_forgotten_text_leaves_the_index_even_when_a_teammate_forgot_it(project, tmp_path):
    project.put("progress.md", "### 2025-03-17 - Oops\n\nThe word is xylophone.\n\n" + chores(2))
    (id,) = found(project, "xylophone", key="id")
    project.mb("context", "--task", "xylophone")
    shutil.copytree(project.root / ".mb/local", tmp_path / "mine")
    project.mb("forget", id)
    shutil.copytree(tmp_path / "mine", project.root / ".mb/local", dirs_exist_ok=True)
    assert found(project, "xylophone") == []
    assert [b"xylophon" in file.read_bytes() for file in index_files(project)] == [False]


def test_an_unreadable_file_is_a_warning_every_time(project):
    project.put("a.md", "walrus\n")
    project.put("b.md", b"\xff\xff")
    for _ in range(2):
        report = project.json("search", "walrus")
        assert (len(report["results"]), [w["file"] for w in report["warnings"]]) == (1, ["b.md"])


def test_commit_notes_are_found_without_a_bank(repo):
    repo.commit("plain")
    assert "There is no memory bank" in repo.mb("search", "walrus", code=2).err
    assert not (repo.root / ".mb").exists()
    repo.commit("feat: x\n\n## Context (AI-Developer Memory)\n- Decision: Feed the walrus daily\n")
    assert found(repo, "walrus", key="file") == ["git:" + repo.git("rev-parse", "HEAD")[:7]]


def test_problems_are_found_by_their_events(project):
    project.put("a.md", "# A\n")
    id = project.json("problem", "start", "Login fails")["id"]
    assert found(project, "timeout") == []
    project.mb("problem", "add", id, "dead_end", "A longer timeout changes nothing")
    project.mb("problem", "set", id, "closed_unresolved")
    (result,) = project.json("search", "timeout")["results"]
    assert (result["id"], result["title"], result["closed"]) == (id, "Login fails", True)
    assert result["text"] == "DEAD_END: A longer timeout changes nothing"


def test_all_projects_searches_only_registered_banks_and_names_them(project, tmp_path):
    others = {name: Project(tmp_path / name) for name in ("listed", "unlisted", "gone")}
    for name, other in others.items():
        other.mb("init", "--agent", "none", *["--register"] * (name != "unlisted"))
        other.put("a.md", f"A walrus in {name}.\n")
    shutil.rmtree(others["gone"].root)
    assert found(project, "walrus", "--all-projects", key="project") == ["listed"]
    project.put("a.md", "A walrus here.\n")
    assert found(project, "walrus", key="project") == ["project"]
    result = project.mb("search", "walrus", "--all-projects")
    assert result.out == (
        "[listed] a.md:1  0d2a4423\n    A walrus in listed.\n\n"
        + "[project] a.md:1  4f1f8b36\n    A walrus here.\n"
    )
    assert "It was not searched." in result.err


def test_reading_leaves_git_status_clean(repo):
    repo.put("progress.md", chores(3))
    repo.commit()
    repo.mb("search", "queue")
    repo.mb("context", "--task", "queue")
    assert repo.git("status", "--porcelain") == ""


def test_escape_codes_are_shown_harmlessly(project):
    project.put("a.md", "walrus [/bold] \x1b[31m\n")
    assert project.mb("search", "walrus").out == "a.md:1  ef536325\n    walrus [/bold] \ufffd[31m\n"


def test_a_stem_does_not_match_a_shorter_word(project):
    project.put("a.md", "The site is served from example.com today.\n")
    assert found(project, "comment") == []


@pytest.mark.parametrize("word", ["MIT", "DES", "IT", "US", "die", "con"])
def test_a_word_that_spells_a_stop_word_is_still_a_term(project, word):
    project.put("a.md", f"## One\n\nThe library is old.\n\n## Two\n\nThe library has {word}.\n")
    assert found(project, f"why did we pick {word} for the library?", key="title") == ["Two", "One"]


@pytest.mark.parametrize("word", ["résumé", "ガイド", "인증", "kiểm", "йод"])
@pytest.mark.parametrize(("saved", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_composed_and_decomposed_text_find_each_other(project, word, saved, typed):
    written = unicodedata.normalize(saved, word)
    project.put("a.md", f"See {written} here.\n")
    (result,) = project.json("search", unicodedata.normalize(typed, f"どこ qué {word} zebra"))["results"]
    assert [result["text"][start:end] for start, end in result["highlights"]] == [written]


@pytest.mark.parametrize("cell", ["Stall {n}", "2024-01-{n:02}"])
def test_a_table_row_comes_with_its_header(project, cell):
    header = "| Which | Rent |\n|---|---|\n"
    rows = "".join(f"| {cell.format(n=n)} | Paid in full with coin{n} on the day |\n" for n in range(1, 29))
    project.put("stalls.md", f"# Stalls\n\n{header}{rows}")
    text = project.json("search", "coin27")["results"][0]["text"]
    assert text.startswith(header) and "coin27" in text and len(text) <= 700
