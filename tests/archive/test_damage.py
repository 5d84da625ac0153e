"""Formatters, editors and accidents change archives and digests. The harm stays where it is."""

import re
import shutil
import textwrap

import mdformat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorybank.archive.expansion import expand
from memorybank.archive.format import parse_archive
from memorybank.archive.lineage import Lineage
from memorybank.errors import MbError
from memorybank.markdown.outlining import read_outline
from memorybank.words.terms import without_markup
from tests.support import REPOSITORY, chores

FILE = "progress.md"
QUEUE = (
    "### 2019-11-05 - Queue\n\n"
    "* We chose *Postgres* over Redis, because the max_age of marmalade orders must survive a restart.  \n"
    "* [ ] Renew the certificate of the queue before it lapses in the spring\n"
    "  and tell the pilots\n\n"
    "```sh\nmake  queue\n```\n\n\n"
)
LOG = f"# Progress\n\n## Log\n\n{QUEUE}{chores(40)}"


@pytest.fixture
def archive(project):
    project.put(FILE, LOG)
    project.mb("compress", "--budget", 500)
    assert "marmalade" in project.get(FILE)
    (path,) = (project.root / ".mb/archive").iterdir()
    return path


def starred(text):
    return re.sub(r"(?m)^( *)[-*] ", lambda bullet: bullet[1] + ("* " if "-" in bullet[0] else "- "), text)


def wrapped(text):
    def wrap(item):
        return textwrap.fill(item[0], 40, subsequent_indent=item[1] + "  ", break_on_hyphens=False)

    return re.sub(r"(?m)^( *)- .*", wrap, text)


def stripped(text):
    return re.sub(r"(?m) +$", "", text)


def rewrapped(text):
    return mdformat.text(text, options={"wrap": 50})


def words(text):
    return "".join(map(without_markup, text.splitlines()))


def test_a_formatter_has_nothing_to_change_in_an_archive(archive):
    assert mdformat.text(archive.read_text()) == archive.read_text()


@pytest.mark.parametrize("formatter", [starred, stripped, rewrapped])
def test_a_change_of_form_in_an_archive_is_no_damage(project, archive, formatter):
    archive.write_text(formatter(archive.read_text()))
    project.mb("check", "--only", "damage")
    assert not project.mb("restore").err
    assert words(project.get(FILE)) == words(LOG)


@pytest.mark.parametrize("formatter", [starred, wrapped, mdformat.text, rewrapped])
@pytest.mark.parametrize("ticked", [False, True])
def test_a_reformatted_digest_restores_with_no_line_twice(project, archive, formatter, ticked):
    text = project.get(FILE).replace("[ ] Renew", "[x] Renew" if ticked else "[ ] Renew")
    project.put(FILE, formatter(text))
    project.mb("restore")
    assert words(project.get(FILE)) == words(LOG)
    assert ("* [x] Renew" in project.get(FILE)) == ticked


@pytest.mark.parametrize("formatter", [starred, wrapped, mdformat.text])
def test_version_1_outlasts_a_formatter_too(project, formatter):
    frozen = REPOSITORY / "tests/frozen"
    shutil.copytree(frozen / "project", project.root, dirs_exist_ok=True)
    for path in [*project.root.glob("notes/*.md"), *project.root.glob(".mb/archive/*.md")]:
        path.write_text(formatter(path.read_text()))
    project.mb("check", "--only", "damage")
    project.mb("restore")
    for original in (frozen / "restored").iterdir():
        assert words(project.read(f"notes/{original.name}")) == words(original.read_text())


def test_changed_words_are_reported_and_the_rest_is_whole(project, archive):
    archive.write_text(archive.read_text().replace("queue 7 ", "queue 8 "))
    assert "1 of its originals had words changed" in project.mb("check", code=1).out
    assert "Chore 30" in project.mb("search", "queue 30").out
    assert "had words changed" in project.mb("restore").err
    assert project.get(FILE) == LOG.replace("queue 7 ", "queue 8 ")
    project.mb("check", "--only", "damage")


@pytest.mark.parametrize(
    "harm",
    [
        lambda text: re.sub(r'original \{"n":5,.*\n', "", text),
        lambda text: text.replace('{"n":5,"form"', '{"n":5,form'),
        lambda text: text.replace("\n| ###", "\n###", 2),
        lambda text: re.sub(r"`+text\n", "", text, count=2),
    ],
)
def test_a_broken_marker_or_fence_loses_no_words(project, archive, harm):
    archive.write_text(harm(archive.read_text()))
    project.mb("restore", code=None)
    assert set(LOG.splitlines()) - {"```"} <= set(project.get(FILE).splitlines())


def test_an_archive_that_is_cut_short_gives_back_what_it_has(project, archive):
    whole = archive.read_text()
    archive.write_text(whole[: whole.index('original {"n":21,')])
    assert "went missing" in project.mb("compress", "--budget", 300, code=1).err
    assert "went missing" in project.mb("restore", code=1).err
    assert project.get(FILE).startswith(f"# Progress\n\n## Log\n\n{QUEUE}{chores(20)}")
    archive.write_text(whole)
    project.mb("check", "--repair", "--only", "damage")
    project.mb("restore")
    assert sorted(project.titles()) == sorted(["Queue", *(f"Chore {n}" for n in range(40))])


SCRAPS = st.sampled_from(
    ["", "\n", "```", '"', "[", "]", "null", "-1", "9" * 30, "{}", "-->", "2433d0fe", "é"]
)
SAMPLES = sorted((REPOSITORY / "tests/frozen").glob("*/.mb/archive/*.md"))


@given(st.sampled_from(SAMPLES), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), SCRAPS), max_size=4))
def test_any_harm_gives_the_text_or_a_clear_error(harmed, edits):
    def load(name):
        path = harmed.with_name(f"{name}.md")
        if not path.exists():
            raise MbError("It is missing.")
        text = path.read_text(encoding="utf-8")
        for share, length, scrap in edits if path == harmed else ():
            at = int(share * len(text))
            text = text[:at] + scrap + text[at + length :]
        return parse_archive(name, text)

    for file in harmed.parents[2].glob("*/*.md"):
        text = file.read_text(encoding="utf-8")
        try:
            assert "mb:digest" not in expand(text, read_outline(text), Lineage(load)).text
        except MbError as error:
            assert edits and error.message
