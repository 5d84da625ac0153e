import datetime
import re

import pytest

from memorybank.archive.contents import (
    Archive,
    Borrowed,
    LineAnchor,
    Neighbour,
    Part,
    Piece,
    Place,
    Ref,
    Retirement,
    Slot,
    StandsFor,
    WrittenLine,
)
from memorybank.archive.format import parse_archive, render_archive
from memorybank.archive.lineage import Lineage
from memorybank.errors import MbError

FILE = "activeContext.md"


def test_the_archive_grows_in_step_with_the_text(project):
    project.put(FILE, "# Active Context\n\n## Recent Changes\n")
    for n in range(40):
        day = datetime.date(2025, 1, 1) + datetime.timedelta(n)
        body = " ".join(
            f"Moved crane{n}x{k} to quay {k}, because the rail must carry load{n}x{k}." for k in range(3)
        )
        project.mb("update", f"Crane {n}", "-m", body, "--date", day)
        project.mb("compress", "--budget", 900)
    stored = sum(map(len, project.snapshot(".mb/archive").values()))
    archived = project.mb("show", re.search(r"mb show (\S+)`", project.get(FILE))[1]).out
    assert stored <= 2.5 * len(archived)
    project.mb("restore")
    assert project.titles() == [f"Crane {n}" for n in reversed(range(40))]
    assert project.get(FILE).count("Moved crane") == 120


def test_every_field_reads_back():
    own, other = Ref("0000aaaa", 0), Ref("0000bbbb", 3)
    pieces = [
        Piece("", "", 2, "undated", scope=("# T", "## A"), twins={0: 2}, copy_of="12345678").with_text(
            "- a\r\n"
        ),
        Piece("", "", retired=Retirement("2025-03-17", "Reversed --> see", "87654321", "me")).with_text(
            "```\nb"
        ),
    ]
    slots = [
        Borrowed(0, 0, 4),
        Slot(Place(3, ("## A",), Neighbour("abcdef", 1, 2), Neighbour("fedcba", 0, 0), holds=True), own, 1),
        Slot(Place(anchors=(LineAnchor("abcdef", -1, 2),)), own),
        Slot(Place(), other),
    ]
    written = [WrittenLine("11111111", (own, other)), WrittenLine("22222222")]
    part = Part(slots, written, StandsFor.FILES, ("0000bbbb.2",), ("0000cccc",), ("abcdef",))
    archive = Archive("memory-bank", "a.md", "\n", pieces, [part], whole_file=True, byte_order_mark="efbbbf")
    assert parse_archive(own.archive, render_archive(archive, own.archive)) == archive


def test_a_digest_that_follows_itself_is_refused():
    archive = Archive("memory-bank", "a.md", "\n", [], [Part([], after=["0000aaaa"])])
    with pytest.raises(MbError, match="follow itself"):
        Lineage(lambda name: archive).at("0000aaaa")


def test_a_line_of_thousands_of_digests_is_read():
    def load(name):
        number = int(name, 16)
        slots = (
            [Borrowed(0, 0, number), Slot(Place(), Ref(name, 0))] if number else [Slot(Place(), Ref(name, 0))]
        )
        return Archive(
            "memory-bank", "a.md", "\n", [], [Part(slots, after=[f"{number - 1:08x}"] * bool(number))]
        )

    assert [int(slot.ref.archive, 16) for slot in Lineage(load).at(f"{1999:08x}").slots] == list(range(2000))
