import json
import shutil

import pytest

from tests.support import REPOSITORY, Project, chores, tokens

FILE = "progress.md"
HEAD = "# Progress\n\n## Recent Changes\n\n"
SECRET = (
    "### 2019-12-01 - Zanzibar outage\n\nNever call zanzibar twice, because it failed.\n\n"
    "- [ ] Tell zanzibar's owner\n\n"
)
PLAN = "### 2019-12-02 - Plan\n\nWe must keep keys apart, because one leaked.\n\n- [ ] Rotate the keys\n\n"
REST = PLAN + chores(20)


def id_of(project, title):
    return next(e["id"] for e in project.json("log", "--archived")["entries"] if e["title"].startswith(title))


def traces(project, word=b"zanzibar"):
    files = (path for path in project.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return [path.name for path in files if word in path.read_bytes().lower()]


def test_a_live_entry_leaves_only_hashes(repo):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.commit()
    id, before = id_of(repo, "Zanzibar"), repo.snapshot()
    assert "-### 2019-12-01" in repo.mb("forget", id, "--dry-run").out
    assert repo.snapshot() == before
    assert "Git history still has" in repo.mb("forget", id.upper()).out
    after = repo.snapshot()
    assert after.pop(f".mb/forgotten/{id}") == b"for memory-bank\nwords 024da71d\n"
    assert after == {f"memory-bank/{FILE}": (HEAD + REST).encode()}
    repo.mb("check", "--repair")
    repo.mb("status")
    assert traces(repo) == []
    assert "mb forget" in repo.mb("show", id, code=2).err
    assert repo.json("forget", id)["files"] == []


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("ticked", [False, True])
def test_an_archived_entry_goes_from_digest_and_archive(project, end, ticked):
    project.put(FILE, (HEAD + SECRET + REST).replace("\n", end))
    project.mb("compress", "--budget", 600)
    project.mb("compress", "--budget", 400)
    assert "zanzibar" in project.get(FILE)
    if ticked:
        project.put(FILE, project.get(FILE).replace("[ ] Tell", "[x] Tell"))
    before = tokens(project.get(FILE))
    project.mb("forget", id_of(project, "Zanzibar"))
    assert traces(project) == []
    assert 0.8 * before < tokens(project.get(FILE)) <= before
    project.mb("check", "--only", "damage")
    project.mb("compress", "--budget", 250)
    project.mb("restore")
    assert project.get(FILE) == (HEAD + REST).replace("\n", end)


def test_another_branchs_digest_still_restores(project):
    project.put(FILE, HEAD + SECRET + REST)
    project.mb("compress", "--budget", 600)
    theirs = project.get(FILE)
    project.mb("restore")
    project.mb("forget", id_of(project, "Zanzibar"))
    assert traces(project) == []
    project.put(FILE, theirs)
    project.mb("restore")
    assert project.get(FILE) == HEAD + REST


def test_an_orphan(project):
    project.put(FILE, HEAD + SECRET + REST)
    id = id_of(project, "Zanzibar")
    project.mb("compress", "--budget", 600)
    project.put(FILE, HEAD + REST)
    project.mb("check", code=1)
    project.mb("forget", id)
    project.mb("check")
    assert traces(project) == []


def test_earlier_wordings_go_too(repo):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.mb("compress", "--budget", 600)
    repo.commit()
    repo.mb("restore")
    repo.put(FILE, repo.get(FILE).replace("twice", "at night"))
    assert len(repo.json("forget", id_of(repo, "Zanzibar"))["forgotten"]) == 2
    repo.mb("check")
    assert traces(repo) == []


@pytest.mark.parametrize("typo", [False, True])
@pytest.mark.parametrize("archived", [False, True])
def test_closures_stop_quoting_it(repo, archived, typo):
    repo.put(FILE, HEAD)
    repo.mb(
        "update", "--decision", "Host on zanzibar in the east", "--date", "2019-01-01", "--to", "progress"
    )
    id = id_of(repo, "Host")
    repo.mb("update", "Moved", "-m", "It failed.", "--closes", id, "--date", "2019-01-02", "--to", "progress")
    repo.put(FILE, repo.get(FILE).replace("east\n", "East!\n" if typo else "east\n") + "\n" + chores(20))
    if archived:
        repo.mb("compress", "--budget", 300)
    repo.commit()
    repo.mb("forget", id := id_of(repo, "Host"))
    repo.mb("check")
    assert traces(repo) == [] and "unmatched-closure" not in repo.warnings()
    repo.mb("restore")
    assert f"- Moved (closes {id}: since forgotten)\n\nIt failed.\n" in repo.get(FILE)


def test_what_was_archived_beside_it_returns_to_its_place(project):
    risk = "- 2021-01-01 - Risk: zanzibar\n"
    text = f"{HEAD}{chores(20)}## Notes\n\n{risk}- 2019-01-01 - Done: the parser\n- 2021-01-02 - Risk: a\n"
    project.put(FILE, text)
    project.mb("compress", "--before", "2020-06-01")
    assert "the parser" not in project.titles()
    project.mb("forget", id_of(project, "zanzibar"))
    project.mb("restore")
    assert project.get(FILE) == text.replace(risk, "")


def test_a_deletion_by_hand_can_be_owned_up_to(repo):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.commit()
    id = id_of(repo, "Zanzibar")
    repo.put(FILE, HEAD + REST)
    repo.commit()
    repo.mb("forget", id, code=2)
    repo.mb("forget", id, "--base", "HEAD~1")
    repo.mb("check", "--base", "HEAD~1")


def test_repair_does_not_bring_it_back(repo):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.mb("compress", "--budget", 600)
    repo.commit()
    repo.mb("forget", id_of(repo, "Zanzibar"))
    repo.put(FILE, HEAD)
    next((repo.root / ".mb/archive").iterdir()).unlink()
    repo.mb("check", "--repair")
    assert traces(repo) == []
    repo.mb("restore")
    assert repo.get(FILE).rstrip() == (HEAD + REST).rstrip()


@pytest.mark.parametrize("id", ["00000000", "../x", ""])
def test_an_unknown_id_writes_nothing(project, id):
    project.put(FILE, HEAD + SECRET)
    before = project.snapshot()
    assert "No entry has the id" in project.mb("forget", id_of(project, "Zanzibar"), id, code=2).err
    assert project.snapshot() == before


def test_what_another_branch_archived_stays_forgotten(repo):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.mb("connect", "git")
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "side")
    repo.mb("compress", "--budget", 400)
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    id = id_of(repo, "Zanzibar")
    repo.mb("forget", id)
    repo.commit()
    repo.git("merge", "side")
    assert "Zanzibar outage" not in repo.titles("--archived")
    assert "twice" not in repo.mb("context").out
    assert "+Never call zanzibar" not in repo.mb("restore", "--dry-run").out
    assert f"{id} was forgotten, but is back in an archive" in repo.mb("check", code=1).out
    repo.mb("check", "--repair")
    assert traces(repo) == []
    repo.mb("restore")
    assert repo.get(FILE) == HEAD + REST


@pytest.mark.parametrize(
    ("heading", "indent", "their_word"),
    [
        ("Pages", "", "Pages"),
        ("2019-12-01 - Pages", "", "Pages"),
        ("Pages", "", "Site"),
        ("Pages", "  ", "Site"),
    ],
)
def test_a_line_is_deleted_from_another_branchs_archive_under_any_heading(repo, heading, indent, their_word):
    line = f"{indent}- Tidied the zanzibar footer\n"
    text = (
        f"{HEAD}### {heading}\n\n- Tidied the icon\n- Tidied the quince\n{line}- Tidied the margin\n\n{REST}"
    )
    repo.put(FILE, text)
    repo.mb("connect", "git")
    repo.commit()
    repo.git("checkout", "--quiet", "-b", "side")
    repo.put(FILE, text.replace("Pages", their_word))
    repo.mb("compress", "--fit", "--budget", 150)
    assert "zanzibar" not in repo.get(FILE)
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    repo.mb("forget", repo.id_of(FILE, "zanzibar"))
    repo.commit()
    repo.git("merge", "side")
    assert "is back in an archive" in repo.mb("check", "--only", "damage", code=1).out
    repo.mb("check", "--only", "damage", "--repair")
    assert traces(repo) == []
    repo.mb("restore")
    assert repo.get(FILE) == text.replace(line, "").replace("Pages", their_word)


def test_the_same_words_under_another_heading_are_not_forgotten(project):
    line = "- Tidied the zanzibar footer\n\n"
    text = f"{HEAD}### Pages\n\n- Tidied the icon\n{line}### Site\n\n{line}{REST}"
    project.put(FILE, text)
    id = project.id_of(FILE, "zanzibar")
    project.mb("compress", "--fit", "--budget", 150)
    project.mb("restore")
    project.mb("forget", id)
    project.mb("check", "--only", "damage")
    assert project.get(FILE).count(line) == 1 and len(traces(project)) > 1


@pytest.mark.parametrize("flags", [[], ["--fit"]])
@pytest.mark.parametrize("words", ["Zanzibar outage", "zanzibar twice"])
def test_forgotten_text_that_is_typed_in_again_is_reported_and_never_archived(project, words, flags):
    project.put(FILE, HEAD + SECRET + REST)
    project.mb("forget", project.id_of(FILE, words))
    project.put(FILE, HEAD + SECRET + REST)
    project.mb("compress", "--budget", 400, *flags)
    assert "to keep it" in project.mb("check", "--repair", code=1).out
    assert words in project.get(FILE)
    project.mb("restore")
    assert project.get(FILE) == HEAD + SECRET + REST


def test_a_forgotten_note_that_is_written_again_is_open(project):
    project.put(FILE, HEAD)
    id = project.json("update", "--decision", "Use Redis")["written"][0]["id"]
    project.mb("update", "--decision", "Use Postgres", "--closes", id)
    project.mb("forget", id)
    project.mb("update", "--decision", "Use Redis")
    assert f"Use Redis [{id}]" in project.mb("context").out
    assert not {"forgotten-entry", "unmatched-closure"} & project.warnings().keys()


def block_of(project, word):
    return next(r["block"] for r in project.json("search", word)["results"] if "Digest of" not in r["text"])


def test_an_undated_block_goes_with_what_is_in_it(repo):
    repo.put("techContext.md", "# Tech\n\n- Safe\n- Hosts\n  - zanzibar is one\n- Also safe\n")
    repo.commit()
    hosts = repo.json("show", "techContext")["blocks"][2]["id"]
    assert len(repo.json("forget", hosts[:5])["forgotten"]) == 2
    assert repo.get("techContext.md") == "# Tech\n\n- Safe\n- Also safe\n" and traces(repo) == []
    repo.mb("check")


def test_one_block_of_an_archived_entry_goes_and_its_neighbours_can_follow(project):
    lines = [f"- Never call {name} twice, because it failed.\n" for name in ("zanzibar", "quito", "lima")]
    entry = "### 2019-12-01 - Outage\n\n" + "".join(lines) + "\n"
    project.put(FILE, HEAD + entry + REST)
    project.mb("compress", "--budget", 600)
    for name in ("zanzibar", "quito"):
        assert name in project.get(FILE)
        project.mb("forget", block_of(project, name))
        assert traces(project, name.encode()) == [] and "call lima" in project.get(FILE)
    project.mb("restore")
    assert project.get(FILE) == HEAD + entry.replace(lines[0] + lines[1], "") + REST


def test_a_summary_by_a_model_goes_with_any_of_its_sources(project):
    project.put(FILE, HEAD + SECRET + REST)
    plan = project.json("compress", "--budget", 600, "--plan")
    answer = {
        "plan": plan["plan"],
        "summaries": {job["id"]: "An island service broke." for job in plan["jobs"]},
    }
    project.mb("compress", "--apply", "-", stdin=json.dumps(answer))
    assert "island" in project.get(FILE)
    project.mb("forget", id_of(project, "Zanzibar"))
    assert "island" not in project.get(FILE) and "model-written" not in project.get(FILE)


def test_a_digest_of_version_1_is_reached_by_its_words(project):
    shutil.copytree(REPOSITORY / "tests/frozen/project", project.root, dirs_exist_ok=True)
    project.mb("forget", id_of(project, "Chore 6"))
    assert "queue 6" not in project.read("notes/now.md") and "queue 7" in project.read("notes/now.md")
    project.mb("check")
    project.mb("restore")
    assert "Chore 6" not in project.read("notes/now.md") and "Chore 5" in project.read("notes/now.md")


def test_a_second_bank_in_the_same_root_keeps_its_archived_copy(project):
    project.put(FILE, HEAD + SECRET + REST)
    project.write(f"cline_docs/{FILE}", HEAD + SECRET + REST)
    project.mb("compress", "--budget", 400, "--bank", "cline_docs")
    project.mb("forget", id_of(project, "Zanzibar"))
    project.mb("restore", "--bank", "cline_docs")
    assert project.read(f"cline_docs/{FILE}") == HEAD + SECRET + REST
    assert "zanzibar" not in project.get(FILE).lower()


def test_it_names_the_decision_that_is_open_again(project):
    project.put("activeContext.md", "# Active\n")
    old = project.json("update", "--decision", "Keep logins in Memcached")["written"][0]["id"]
    new = project.json("update", "--decision", "Signed cookies", "--closes", old)["written"][0]["id"]
    assert f"{old} is open again" in project.mb("forget", new).err


def test_a_commits_note_does_not_come_back_into_a_cache(repo):
    repo.put("activeContext.md", "# Active\n")
    repo.commit("Work\n\n## Context (AI-Developer Memory)\n- Gotcha: The marmalade server reboots")
    repo.mb("forget", repo.json("log")["entries"][0]["id"])
    repo.mb("search", "active")
    assert not any(b"marmalade" in path.read_bytes() for path in repo.root.glob(".mb/**/*") if path.is_file())


@pytest.mark.parametrize("named", ["Staffing", "night pilot"])
def test_a_models_digest_is_rebuilt_from_the_other_entries(project, named):
    rule = "### 2019-05-01 - Queue\n\nWe must never run more than 4 workers, because the lock starves.\n\n"
    staffing = "### 2019-05-02 - Staffing\n\nThe night pilot was dismissed.\n\nThe rota changed.\n\n"
    project.put("progress.md", "# Log\n\n" + rule + staffing + chores(30))
    id = project.id_of("progress", named)
    plan = project.json("compress", "progress", "--budget", 500, "--plan")
    summary = "- Queues were moved to other shards.\n- A crew member lost their job after dozing off."
    answer = {"plan": plan["plan"], "summaries": {job["id"]: summary for job in plan["jobs"]}}
    project.mb("compress", "--apply", project.write("answer.json", json.dumps(answer)))
    assert "dozing" in project.get("progress.md") and "4 workers" not in project.get("progress.md")
    project.mb("forget", id)
    assert "dozing" not in project.get("progress.md") and "4 workers" in project.get("progress.md")
    project.mb("restore")
    assert "night pilot" not in project.get("progress.md") and project.get("progress.md").endswith(chores(30))


def test_a_pull_takes_it_out_of_a_teammates_caches(repo, tmp_path):
    repo.put(FILE, HEAD + SECRET + REST)
    repo.mb("compress", "--budget", 600)
    repo.commit()
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    for command in ("search Zanzibar", "context --task Zanzibar", "context --files src/a.py", "status"):
        clone.mb(*command.split())
    repo.mb("forget", id_of(repo, "Zanzibar"))
    repo.commit()
    clone.git("pull", "--quiet")
    assert traces(clone)
    clone.mb("log")
    assert traces(clone) == []


def test_a_section_goes_with_its_archived_lines_and_spares_its_namesake(repo):
    filler = "".join(f"- Tidied the Zanzibar widget{n} in the panel folder\n" for n in range(40))
    repo.put("techContext.md", f"# Notes\n\n## Setup\n\n{filler}")
    repo.put("progress.md", "# Notes\n\n## Setup\n\nCreate the role first.\n")
    id = repo.id_of("techContext", "## Setup")
    repo.mb("compress", "techContext", "--fit", "--budget", 150)
    assert repo.id_of("techContext", "## Setup") == id
    repo.mb("forget", id)
    assert traces(repo) == [] and "role first" in repo.get("progress.md")
