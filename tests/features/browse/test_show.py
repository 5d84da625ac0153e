import itertools

import pytest
from hypothesis import given

from memorybank.bank.bank import Bank, open_workspace
from memorybank.memory.lookup import Lookup
from memorybank.memory.memory import Memory
from tests.support import chores, tokens
from tests.test_promises import FILE, LOGS, scratch

TECH = "# Tech\n\n## Limits\n\n- Uploads stop at 2 MB\n  - Admins get 10\n- Quay cranes are slow\n"


def blocks(project, file):
    return [block["id"] for block in project.json("show", file)["blocks"]]


@pytest.mark.parametrize("name", ["techContext", "techContext.md", "memory-bank/techContext.md", "tech"])
def test_a_file_is_printed_with_the_id_of_each_block(project, name):
    project.put("techContext.md", TECH)
    title, limits, uploads, admins, cranes = blocks(project, name)
    assert project.mb("show", name).out == (
        f"{title}  # Tech\n\n{limits}  ## Limits\n\n{uploads}  - Uploads stop at 2 MB\n"
        f"{admins}    - Admins get 10\n{cranes}  - Quay cranes are slow\n"
    )


@pytest.mark.parametrize("digits", [4, 6, 8])
def test_the_block_of_a_search_result_is_shown_with_what_is_in_it(project, digits):
    project.put("techContext.md", TECH)
    (result,) = project.json("search", "uploads")["results"]
    assert result["id"] is None and result["block"] in project.mb("search", "uploads").out
    shown = project.mb("show", result["block"][:digits].upper())
    assert (shown.out, shown.err) == ("- Uploads stop at 2 MB\n  - Admins get 10\n", "techContext.md:5\n")


def test_a_prefix_that_two_ids_share_names_them(project):
    project.put("a.md", "".join(f"- Point {n}\n" for n in range(1000)))
    ids = sorted(blocks(project, "a.md"))
    one, other = next(pair for pair in itertools.pairwise(ids) if pair[0][:4] == pair[1][:4])
    assert f"{one}, {other}" in project.mb("show", one[:4], code=2).err
    assert "no file or role" in project.mb("show", one[:3], code=2).err


def test_a_block_in_an_archived_entry_keeps_its_id(project):
    project.put("progress.md", "# Log\n\n### 2019-01-01 - Jam\n\n- We sell marmalade\n\n" + chores(40))
    id = project.json("search", "marmalade")["results"][0]["block"]
    project.mb("compress", "--budget", 150)
    assert [r["block"] for r in project.json("search", "marmalade")["results"] if r["archived"]] == [id]
    shown = project.mb("show", id[:5])
    assert shown.out == "- We sell marmalade\n" and "archived" in shown.err


def test_closes_takes_a_prefix(project):
    project.put("activeContext.md", "# Now\n")
    id = project.json("update", "--decision", "Redis")["written"][0]["id"]
    assert f"Closed {id}" in project.mb("update", "--closes", id[:4]).out


@given(LOGS)
def test_every_id_is_still_known_after_a_compress(text):

    project = scratch(text)
    before = project.json("show", FILE)
    # Which entry some text belongs to can change with its neighbours, and then its id does.
    project.mb("compress", "--budget", tokens(text) // 3, "--undated", code=None)
    live = {entry["id"] for entry in project.json("log")["entries"]}
    known = set(Lookup(Memory(Bank(open_workspace(cwd=project.root)))).all_ids())
    if live <= {entry["id"] for entry in before["entries"]} <= known:
        assert {block["id"] for block in before["blocks"]} <= known
    assert project.get(FILE) != text
