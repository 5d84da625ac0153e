import codecs
import os
import random
import re
import shutil
import sys

import pytest

from memorybank.bank.bank import open_workspace
from memorybank.features.connect.git import connect_git
from memorybank.words.secrets import REDACTED
from tests.support import Project, chores, today

SEEDS = int(os.environ.get("MERGE_SEEDS", "2"))
START = "# Active Context\n\nWe keep queues.\n\n## Recent Changes\n\n"
FILE = "activeContext.md"
SIDE = "# Side\n\n- Tidied the footer\n- Tidied the icon\n- Tidied the margin\n- Tidied the quince\n"
PUMPS = "".join(f"- Never restart pump{n} because the valve must drain first\n" for n in range(90))
KEY = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
TIDYING = "".join(f"- Tidied the footer of page {n}\n" for n in range(30))
TANKS = (
    f"# Tech\n\n## Tanks\n\n- Never drain the quince tank, because it cracks\n{TIDYING}\n## Pumps\n\n{PUMPS}"
)


def connected(repo, content):
    repo.put(FILE, content)
    connect_git(open_workspace(cwd=repo.root))
    repo.commit()
    return repo


def diverge(repo, ours, theirs):
    repo.git("checkout", "--quiet", "-b", "side")
    theirs()
    repo.commit()
    repo.git("checkout", "--quiet", "main")
    ours()
    repo.commit()


def both_add(repo):
    diverge(repo, *(lambda t=t: repo.mb("update", t, "-m", f"{t} done.") for t in ("Ours", "Theirs")))


def test_same_title_and_last_line_while_one_side_compresses(repo):
    connected(repo, START + chores(20))

    def ours():
        repo.mb("update", "Fix", "-m", "Login was wrong.\n\nAll tests pass.")
        repo.mb("compress", "--budget", 400)

    diverge(repo, ours, lambda: repo.mb("update", "Fix", "-m", "Cache was wrong.\n\nAll tests pass."))
    before = repo.get(FILE)
    repo.git("merge", "side")
    added = f"### {today()} - Fix\n\nCache was wrong.\n\nAll tests pass.\n"
    assert repo.get(FILE).split() == (before + added).split()
    repo.mb("restore")
    assert sorted(repo.titles()) == sorted(["Fix", "Fix", *(f"Chore {n}" for n in range(20))])


@pytest.mark.parametrize(
    ("mark", "encoding"), [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le")]
)
def test_encoding_and_line_ends_are_kept(repo, mark, encoding):
    def stored(*firsts):
        text = START + "".join(chores(1, first=first) for first in firsts)
        return mark + text.replace("\n", "\r\n").encode(encoding)

    connected(repo, stored(0))
    diverge(repo, lambda: repo.put(FILE, stored(0, 2)), lambda: repo.put(FILE, stored(0, 1)))
    repo.git("merge", "side")
    assert (repo.bank / FILE).read_bytes() == stored(0, 1, 2)


def test_both_sides_add_a_file_with_an_awkward_name(repo):
    connected(repo, START)
    name = "sub/-it's $(x).md"
    diverge(repo, *(lambda n=n: repo.put(name, START + chores(1, first=n)) for n in (1, 0)))
    repo.git("merge", "side")
    assert repo.get(name) == START + chores(2)


def test_a_clash_in_prose_is_an_ordinary_conflict(repo):
    connected(repo, START)
    diverge(repo, *(lambda w=w: repo.put(FILE, START.replace("queues", w)) for w in ("logs", "bees")))
    repo.git("merge", "side", code=1)
    assert repo.git("status", "--porcelain") == f"UU memory-bank/{FILE}\n"
    marked = "<<<<<<< ours\nWe keep logs.\n=======\nWe keep bees.\n>>>>>>> theirs"
    assert repo.get(FILE) == START.replace("We keep queues.", marked)


@pytest.mark.parametrize("style", ["diff3", "zdiff3"])
def test_a_conflict_has_the_style_that_git_is_set_to(repo, style):
    connected(repo, START)
    diverge(repo, *(lambda w=w: repo.put(FILE, START.replace("queues", w)) for w in ("logs", "bees")))
    repo.git("-c", f"merge.conflictStyle={style}", "merge", "side", code=1)
    assert "We keep logs.\n||||||| base\nWe keep queues.\n=======\nWe keep bees.\n" in repo.get(FILE)


def test_a_correction_by_hand_outlasts_a_compress_on_another_branch(repo):
    connected(repo, START + chores(20))
    corrected = START + chores(20).replace("queue 3 ", "queue 333 ")
    diverge(repo, lambda: repo.mb("compress", "--budget", 400), lambda: repo.put(FILE, corrected))
    repo.git("merge", "side")
    repo.mb("check", "--only", "damage")
    repo.mb("restore")
    assert repo.get(FILE) == corrected


def test_two_edits_of_the_same_archived_words_conflict(repo):
    connected(repo, START + chores(20)).mb("compress", "--budget", 300)
    repo.commit()
    diverge(repo, *(lambda w=w: repo.mb("edit", FILE, "--old", "queue 3", "--new", w) for w in ("it", "all")))
    repo.git("merge", "side", code=1)
    assert re.search("<<<<<<< ours\nMoved it .*\n=======\nMoved all ", repo.get(FILE))


def test_two_archived_versions_of_one_file_are_damage_until_restored(repo):
    connected(repo, START + PUMPS).put("side.md", "# Side\n\n- Tidied the footer\n- Tidied the icon\n")
    repo.commit()

    def fit_after(old, new):
        repo.put("side.md", repo.get("side.md").replace(old, new))
        repo.mb("compress", "--fit", "--budget", 300)

    diverge(
        repo, lambda: fit_after("Side\n", "Side\n\nOurs.\n"), lambda: fit_after("icon\n", "icon\n- Theirs\n")
    )
    repo.git("merge", "side")
    assert "Two versions of side.md" in repo.mb("check", "--only", "damage", code=1).out
    repo.mb("restore", "side.md")
    assert repo.get("side.md") == "# Side\n\nOurs.\n\n- Tidied the footer\n- Tidied the icon\n- Theirs\n"
    repo.mb("check", "--only", "damage")


def fit(repo):
    repo.mb("restore", code=None)
    repo.mb("compress", "--fit", "--budget", 300)
    assert not (repo.bank / "side.md").exists()


def with_side_archived(repo):
    connected(repo, START + PUMPS).put("side.md", SIDE)
    quince = repo.id_of("side.md", "quince")
    fit(repo)
    repo.commit()
    return quince


@pytest.mark.parametrize("last_line", ["- Tidied the quince\n- Typed later\n", "- Tidied the pear\n", ""])
def test_a_change_that_was_archived_is_not_undone_by_a_restore_on_another_branch(repo, last_line):
    with_side_archived(repo)

    def change_and_fit():
        repo.mb("restore", "side.md")
        repo.put("side.md", SIDE.replace("- Tidied the quince\n", last_line))
        fit(repo)

    diverge(repo, change_and_fit, lambda: repo.mb("restore", "side.md"))
    repo.git("merge", "side")
    assert "Two versions of side.md" in repo.mb("check", "--only", "damage", code=1).out
    warnings = [warning["code"] for warning in repo.json("restore", "side.md")["warnings"]]
    assert repo.get("side.md").count("footer") == 1 and last_line in repo.get("side.md")
    assert ("conflict-markers" in warnings) == ("<<<<<<<" in repo.get("side.md")) == ("pear" in last_line)


def test_keeping_the_edited_file_in_gits_conflict_does_not_drop_the_archived_change(repo):
    connected(repo, START + PUMPS).put("side.md", SIDE)
    repo.commit()

    def add_and_fit():
        repo.put("side.md", SIDE + "- Ours\n")
        fit(repo)

    theirs = SIDE.replace("Side\n", "Side\n\nTheirs.\n")
    diverge(repo, add_and_fit, lambda: repo.put("side.md", theirs))
    repo.git("merge", "side", code=1)
    repo.commit()
    assert "Two versions of side.md" in repo.mb("check", "--only", "damage", code=1).out
    repo.mb("restore")
    assert repo.get("side.md") == theirs + "- Ours\n"


def test_forgetting_holds_where_another_branch_restored_the_file(repo):
    id = with_side_archived(repo)

    def forget_and_fit():
        repo.mb("forget", id)
        fit(repo)

    diverge(repo, forget_and_fit, lambda: repo.mb("restore", "side.md"))
    repo.git("merge", "side")
    repo.mb("restore")
    assert f"{id} was forgotten, but is back." in repo.mb("check", "--only", "damage", code=1).out
    repo.mb("forget", id)
    repo.mb("check", "--only", "damage")
    assert b"quince" not in b"".join(repo.snapshot().values())


def test_a_forgotten_section_merges_with_a_branch_that_archived_more_of_it(repo):
    rules = (
        "- Never drain the quince tank, because it cracks\n- Never paint the quince tank, because it rusts\n"
    )
    section = f"## Tanks\n\n{rules}{TIDYING}\n"
    text = f"# Tech\n\n{section}## Pumps\n\n{PUMPS}"
    connected(repo, text).mb("compress", "--fit", "--budget", 900)
    assert "quince" in repo.get(FILE) and "footer of page 20" not in repo.get(FILE)
    repo.commit()
    diverge(
        repo,
        lambda: repo.mb("forget", repo.id_of(FILE, "Tanks")),
        lambda: repo.mb("compress", "--fit", "--budget", 100),
    )
    repo.git("merge", "side")
    failures = repo.json("check", "--only", "damage", code=1)["failures"]
    assert {failure["code"] for failure in failures} == {"forgotten-entry"}
    repo.mb("check", "--only", "damage", "--repair")
    assert not re.search(b"Tanks|quince|footer", b"".join(repo.snapshot().values()))
    repo.mb("restore")
    assert repo.get(FILE) == text.replace(section, "")


@pytest.mark.parametrize("their_budget", [None, 700])
def test_archived_lines_follow_a_heading_that_edit_renamed(repo, their_budget):
    connected(repo, TANKS).mb("compress", "--fit", "--budget", 900)
    repo.commit()
    diverge(
        repo,
        lambda: repo.mb("edit", FILE, "--old", "Tanks", "--new", "Vats"),
        lambda: their_budget and repo.mb("compress", "--fit", "--budget", their_budget),
    )
    repo.git("merge", "side")
    assert "quince" in repo.get(FILE)
    repo.put(FILE, repo.get(FILE).replace("quince", "pear"))
    repo.mb("restore")
    assert repo.get(FILE) == TANKS.replace("Tanks", "Vats").replace("quince", "pear")


@pytest.mark.parametrize("theirs", [["restore"], ["compress", "--fit", "--budget", 700]])
@pytest.mark.parametrize(
    ("words", "new"), [("Tanks", "sealed"), ("page 20", "sealed"), ("page 20", REDACTED)]
)
def test_a_credential_that_edit_took_out_does_not_come_back_in_a_merge(repo, words, new, theirs):
    connected(repo, TANKS.replace(words, f"{words} {KEY}")).mb("compress", "--fit", "--budget", 900)
    repo.commit()
    diverge(repo, lambda: repo.mb("edit", FILE, "--old", KEY, "--new", new), lambda: repo.mb(*theirs))
    repo.git("merge", "side")
    repo.mb("restore")
    assert repo.get(FILE) == TANKS.replace(words, f"{words} {new}")
    assert KEY.encode() not in b"".join(repo.snapshot().values())


def test_a_conflict_never_shows_a_credential_that_was_taken_out_before(repo):
    text = (
        TANKS.replace("page 20", f"page 20 {KEY}")
        + f"\n## Keys\n\n- Never lose {KEY}, because it opens all\n"
    )
    connected(repo, text).mb("compress", "--fit", "--budget", 900)
    repo.git("config", "merge.conflictStyle", "diff3")
    repo.commit()
    repo.mb("edit", FILE, "--old", f"lose {KEY}", "--new", "lose the key")
    repo.commit()
    diverge(
        repo,
        lambda: repo.mb("edit", FILE, "--old", "page 20", "--new", "the shop"),
        lambda: repo.mb("edit", FILE, "--old", "page 20", "--new", "the blog"),
    )
    repo.git("merge", "side", code=1)
    assert "page 20" in repo.get(FILE) and KEY not in repo.get(FILE)


@pytest.mark.parametrize(("entries", "last_line_end"), [(3, "\n"), (9, "")])
def test_a_merge_restores_to_the_bytes_of_an_uncompressed_one(repo, entries, last_line_end):
    old = "".join(f"- 2024-01-{n:02} - Tidied the footer of page {n}\n" for n in range(entries + 3, 3, -1))
    text = f"{START}{old}\n## Pumps\n\n{PUMPS.rstrip()}{last_line_end}"
    connected(repo, text)

    def update_and_fit(title, day):
        repo.mb("update", title, "--date", day)
        repo.mb("compress", "--fit", "--budget", 300, "--keep", 1)
        assert "page 5" not in repo.get(FILE)

    diverge(repo, lambda: update_and_fit("Plum", today()), lambda: update_and_fit("Quince", "2025-03-01"))
    repo.git("merge", "side")
    repo.mb("restore")
    assert repo.get(FILE) == text.replace(old, f"- {today()} - Plum\n- 2025-03-01 - Quince\n{old}")


@pytest.mark.parametrize("days", [("2025-03-01", "2025-03-02"), ("2025-03-02", "2025-03-01")])
def test_merged_entries_keep_their_gap_above_an_archived_section(repo, days):
    log = "### 2025-01-01 - Apple\n\nPicked.\n\n### 2025-01-02 - Pear\n\nPicked.\n\n"
    text = f"{START}{log}## Chores\n{TIDYING}\n## Pumps\n{PUMPS}"
    connected(repo, text)

    def update_and_fit(day):
        repo.mb("update", "Plum", "-m", f"Never pick before {day}, because it is sour.", "--date", day)
        repo.mb("compress", "--fit", "--budget", 600)
        assert "## Chores" not in repo.get(FILE)

    diverge(repo, lambda: update_and_fit(days[0]), lambda: update_and_fit(days[1]))
    repo.git("merge", "side")
    repo.mb("restore")
    new = "".join(
        f"### {day} - Plum\n\nNever pick before {day}, because it is sour.\n\n" for day in sorted(days)
    )
    assert repo.get(FILE) == text.replace(log, log + new)


def test_a_file_that_one_branch_restored_is_off_the_list_that_the_other_made(repo):
    with_side_archived(repo)
    tugs = f"# Tugs\n\n{'Tidied the tugs folder. ' * 80}\n"

    def archive_another():
        repo.put("tugs.md", tugs)
        repo.mb("compress", "--fit", "--budget", 300)
        assert not (repo.bank / "tugs.md").exists()

    diverge(repo, archive_another, lambda: repo.mb("restore", "side.md"))
    repo.git("merge", "side")
    repo.put("side.md", SIDE.replace("quince", "pear"))
    repo.mb("check", "--only", "damage")
    repo.mb("restore")
    assert (repo.get("side.md"), repo.get("tugs.md")) == (SIDE.replace("quince", "pear"), tugs)


def test_forgetting_reaches_both_versions_of_a_file(repo):
    with_side_archived(repo)
    repo.put("side.md", SIDE.replace("- Tidied the icon\n", ""))
    assert "icon" in repo.mb("show", repo.json("search", "icon")["results"][0]["block"]).out
    repo.mb("forget", repo.id_of("side.md", "quince"))
    assert b"quince" not in b"".join(repo.snapshot().values())
    repo.mb("restore")
    assert repo.get("side.md") == SIDE.replace("- Tidied the quince\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="The PATH is made of links.")
@pytest.mark.parametrize("script", [None, "exit 1", "exit 0", "echo Usage; exit 2"])
def test_a_missing_or_broken_mb_gives_gits_own_merge(repo, tmp_path, monkeypatch, script):
    connected(repo, START + chores(1)).put("notes.md", "one\n\ntwo\n\nthree\n")
    repo.commit()

    def change(title, notes):
        repo.mb("update", title)
        repo.put("notes.md", notes)

    diverge(
        repo, lambda: change("Ours", "1\n\ntwo\n\nthree\n"), lambda: change("Theirs", "one\n\ntwo\n\n3\n")
    )
    tools = Project(tmp_path / "tools")
    (tools.root / "git").symlink_to(shutil.which("git"))
    if script:
        tools.write("mb", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tools.root))
    repo.git("merge", "side", code=1)
    assert all(part in repo.get(FILE) for part in ("<<<<<<< ours", "- Ours", "- Theirs"))
    assert repo.get("notes.md") == "1\n\ntwo\n\n3\n"


def test_a_clone_without_the_driver_gets_a_conflict(repo, tmp_path):
    both_add(connected(repo, START))
    repo.git("clone", "--quiet", ".", tmp_path / "clone")
    clone = Project(tmp_path / "clone")
    clone.git("merge", "origin/side", code=1)
    assert "Ours done." in clone.get(FILE) and "Theirs done." in clone.get(FILE)


def test_unreadable_input_leaves_ours_alone(project):
    for name, content in (("base", b"a\n"), ("ours", b"b\n"), ("theirs", b"caf\xe9\n")):
        project.write(name, content)
    assert project.mb("merge-driver", "base", "ours", "theirs", "x.md", code=2).out == ""
    assert "does not exist" in project.mb("merge-driver", "base", "ours", "gone", "x.md", code=2).err
    assert project.read("ours") == "b\n"


class Team:
    """Random work on a bank, and a list of all that it wrote."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.titles = []
        self.bodies = []

    def work(self, project, days, *, commits):
        for day in sorted(self.random.sample(days, commits)):
            for _ in range(self.random.randint(1, 3)):
                self._step(project, f"2021-01-{day:02}")
            project.commit()

    def _step(self, project, date):
        mark = f"item {len(self.titles)}x"
        step = self.random.choice(
            ["act", "act", "twin", "plan", "note", "note", "compress", "compress", "restore"]
        )
        if step == "compress":
            project.mb("compress", "--budget", self.random.choice([200, 500, 800]), code=None)
        elif step == "restore":
            project.mb("restore")
        elif step == "note":
            project.mb("update", self.random.choice(["--decision", "--next", "--done"]), mark, "--date", date)
            self.titles.append(mark)
        else:
            title, body = (
                "Fix" if step == "twin" else mark,
                f"Changed {mark} because it broke.\n\nAll tests pass.\n",
            )
            project.mb(
                "update", title, "-m", body, "--date", date, "--phase", "plan" if step == "plan" else "act"
            )
            self.titles.append(title)
            self.bodies.append(f" - {title}\n\n{body}")


def play(repo, way, seed, folder):
    team = Team(f"{way}{seed}")
    old = [chores(1, first=n) for n in range(14)]
    connected(repo, START + "".join(old[:: team.random.choice([1, -1])]))
    team.titles += [f"Chore {n}" for n in range(14)]
    team.work(repo, range(1, 5), commits=2)
    repo.git("worktree", "add", "--quiet", "-b", "side", folder)
    side = Project(folder)
    team.work(side, range(5, 20), commits=3)
    team.work(repo, range(5, 20), commits=3)
    if way == "merge":
        repo.git("merge", "side")
    elif way == "cherry-pick":
        repo.git("cherry-pick", "--keep-redundant-commits", "main..side")
    else:
        side.git(way.removesuffix(" in a worktree"), "main")
        repo = side

    for parent in ("main", "side"):
        repo.mb("check", "--only", "loss", "--base", parent)
    repo.mb("check", "--only", "damage")
    assert sorted(repo.titles("--archived")) == sorted(team.titles)
    repo.mb("restore")
    assert sorted(repo.titles()) == sorted(team.titles)
    # A result on the day of its plan says that it closes the plan.
    text = re.sub(r" \(closes \w{8}\)", "", repo.get(FILE))
    assert {text.count(whole.rstrip()) for whole in (*old, *team.bodies)} == {1}
    headings = [line for line in text.splitlines() if line.startswith("## ")]
    assert len(headings) == len(set(headings))


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("way", ["merge", "merge in a worktree", "rebase in a worktree", "cherry-pick"])
def test_after_random_work_each_entry_is_there_exactly_once(repo, tmp_path, way, seed):
    play(repo, way, seed, tmp_path / "side")


def test_overlapping_digests_restore_in_the_old_order(repo):
    asides = (f"{chores(6, first=6 * n)}### Aside {n}\n\n{'It has no date. ' * 30}\n\n" for n in range(4))
    text = START + "".join(asides) + chores(1, first=24)
    connected(repo, text)
    diverge(
        repo,
        lambda: repo.mb("compress", "--budget", 1200),
        lambda: repo.mb("compress", "--budget", 400, "--undated"),
    )
    repo.git("merge", "side")
    repo.mb("restore")
    assert repo.get(FILE).split() == text.split()


def test_a_file_stays_listed_when_each_side_drops_another_list_of_it(repo):
    """A merge can leave two lists that name one file."""

    def without(notice):
        return lambda: repo.put(FILE, repo.get(FILE).replace(notice, ""))

    def notice():
        return re.search(
            r"(?s)<!-- mb:digest [^\n]*\n## \d archived file.*?/mb:digest -->\n", repo.get(FILE)
        )[0]

    boats = {
        f"{name}.md": f"# {name}\n\n{f'Tidied the {name} folder. ' * 80}\n" for name in ("tugs", "ferries")
    }
    repo.put(FILE, START)
    repo.put("tugs.md", boats["tugs.md"])
    repo.mb("compress", "--fit", "--budget", 150)
    of_one = notice()
    repo.put("ferries.md", boats["ferries.md"])
    repo.mb("compress", "--fit", "--budget", 150)
    of_both = notice()
    connected(repo, repo.get(FILE) + of_one)
    diverge(repo, without(of_one), without(of_both))
    repo.git("merge", "side")
    repo.mb("restore")
    assert repo.get("tugs.md") == boats["tugs.md"]
