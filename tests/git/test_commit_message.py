import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorybank.git.notes import HEADING, compose, read_commit
from memorybank.markdown.notes import CATEGORIES, Note

BULLET = "- Decision: integer cents (avoids rounding)"
READ = ("Decision", "integer cents (avoids rounding)")


@pytest.mark.parametrize(
    "message",
    [
        f"Add coupons\nSPEC: CART-1\nPhase: RUN\n\n{HEADING}\n{BULLET}\n",
        f"Add coupons\n\n## SPEC Reference\nSPEC: CART-1\nPhase: Sync\n\n{HEADING}\n\n{BULLET}\n\n🗿 MoAI\n",
        f"Add coupons\n\n{HEADING}\n{BULLET}\n\nSPEC: CART-1 v0.2 (twelve requirements)\n",
        f"Add coupons\n\nSPEC: CART-1\n\n{BULLET}\n",
        f"Add coupons\r\n\r\nSPEC: CART-1\r\n"
        f"{HEADING}\r\n- **Decision**: integer cents\r\n  (avoids rounding)\r\n",
        f"Add coupons\n\nSPEC: CART-1\n\n{HEADING}\n{BULLET}\n\n## MX Tags Changed\n- Added: none\n",
    ],
)
def test_variants_of_one_note(message):
    assert read_commit(message) == [(*READ, "CART-1")]


@pytest.mark.parametrize(
    ("value", "spec"),
    [
        ("A-1, B-2", "A-1, B-2"),
        ("A-1 / B-2", "A-1, B-2"),
        ("N/A (chore)", None),
        ("없음 (문서)", None),
        ("A-V3R5-B", "A-V3R5-B"),
    ],
)
def test_spec_values(value, spec):
    assert read_commit(f"Subject\n\nSPEC: {value}\n\n{BULLET}") == [(*READ, spec)]


def test_each_commit_of_a_squash_keeps_its_own_spec():
    block = "* feat: part\n\nA long\nbody\nof\nlines.\n\n{0}\n- Gotcha: 함정 {1}\n\nSPEC: S-{1}\n\n"
    message = "Squash\n\n" + block.format(HEADING, 1) + block.format(HEADING, 2)
    assert read_commit(message) == [("Gotcha", "함정 1", "S-1"), ("Gotcha", "함정 2", "S-2")]


def test_other_labels_are_kept_only_in_the_section():
    section = f"{HEADING}\nFound:\n- Evidence: run 7\nRejected: floats | rounding\n"
    message = f"Subject\n\n- Scope: outside\n\n{section}\n* fix: next\n"
    assert read_commit(message) == [
        (None, "Evidence: run 7", None),
        (None, "Rejected: floats | rounding", None),
    ]


WORDS = st.text(min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@given(st.lists(st.builds(Note, st.sampled_from(list(CATEGORIES)), WORDS), max_size=5), st.booleans())
def test_what_is_written_is_read_even_with_its_heading_stripped(notes, stripped):
    message = compose("Subject", notes, "S-1", "RUN")
    read = read_commit(message.replace(HEADING + "\n", "") if stripped else message)
    assert sorted(read) == sorted((*note, "S-1") for note in notes)


@given(
    st.lists(
        st.sampled_from([HEADING, BULLET, "", " x", "* ", "- ", "SPEC:", "SPEC: (", "#", "a:"]) | st.text()
    )
)
def test_any_message_gives_only_notes_with_text(lines):
    assert all(note.text.strip() for note in read_commit("\n".join(lines)))
