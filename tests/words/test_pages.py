import pytest

from memorybank.errors import MbError
from memorybank.words.pages import PAGE_BYTES, page_of, pages_of


def next_step(page):
    return f"`mb context --page {page}`"


def test_a_heading_and_a_fence_stay_with_their_text():
    sections = [f"## Step {n}\n\n```sh\nmake a{n}\n\nmake b{n}\n```\n" for n in range(400)]
    pages = pages_of("\n".join(sections), next_step)
    assert all(any(section in page for page in pages) for section in sections)
    assert max(len(page.encode()) for page in pages) <= PAGE_BYTES
    assert [page.endswith(f"{next_step(n)}\n") for n, page in enumerate(pages, 2)] == [True, True, False]


def test_a_line_longer_than_a_page_is_cut():
    pages = pages_of("記" * 9000, next_step)
    assert "".join(pages).count("記") == 9000
    assert max(len(page.encode()) for page in pages) <= PAGE_BYTES


def test_a_page_past_the_end_is_refused():
    assert page_of("Short.\n", 1, next_step) == "Short.\n"
    with pytest.raises(MbError, match="no page 2"):
        page_of("Short.\n", 2, next_step)
