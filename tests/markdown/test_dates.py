import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memorybank.errors import MbError
from memorybank.markdown.dates import DAY_FIRST, MONTH_FIRST, find_dates, parse_day, settle_order


def dates(text, order=""):
    return [found.date or found.doubt for found in find_dates(text, order)]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2025-03-17",
            "2025/03/17",
            "2025.03.17",
            "2025/3/17",
            "2025-03-17T14:02:11Z",
            "２０２５－０３－１７",
        ),
        *("17.03.2025", "17/03/2025", "3/17/2025", "17-03-2025", "17-Mar-2025"),
        *("March 17, 2025", "Mar. 17th 2025", "17 March 2025", "17th of March, 2025", "March 17-19, 2025"),
        *("2025年3月17日", "２０２５年３月１７日", "2025년 3월 17일"),
        *("17 de marzo de 2025", "17 марта 2025", "17. März 2025", "17 mars 2025", "17 de março de 2025"),
    ],
)
def test_every_spelling_of_one_day(text):
    assert dates(f"Add login ({text})") == ["2025-03-17"]


@pytest.mark.parametrize("text", ["March 2025", "2025年3月", "2025-03", "marzo de 2025"])
def test_a_month_is_given_no_invented_day(text):
    assert dates(text) == ["2025-03"]


@pytest.mark.parametrize(
    "text",
    [
        "v2025.03.17",
        "docs/2025-03-17-plan.md",
        "2025-03-17.log",
        "Visual Studio 2022",
        "1.2.2025.4",
        "YYYY-MM-DD",
    ],
)
def test_versions_and_file_names_are_not_dates(text):
    assert dates(text) == []


def test_day_and_month_are_never_guessed():
    assert dates("03/04/2025") == ["ambiguous"]
    assert dates("03/04/2025", DAY_FIRST) == ["2025-04-03"]
    assert dates("03/04/2025", MONTH_FIRST) == ["2025-03-04"]
    assert dates("04/04/2025") == ["2025-04-04"]


def test_other_dates_settle_the_order_unless_they_disagree():
    assert settle_order("03/04/2025 and 17/04/2025") == DAY_FIRST
    assert settle_order("03/04/2025 and 4/17/2025") == MONTH_FIRST
    assert settle_order("17/04/2025 and 4/17/2025") == ""


def test_times_are_put_on_the_24_hour_clock():
    texts = ["2025-03-17 14:02:11", "Mar 17, 2025, 2:02 PM", "2025/3/17 下午2:02", "2025-03-17 12:05 AM"]
    assert [find_dates(text)[0].time for text in texts] == ["14:02:11", "14:02", "14:02", "00:05"]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("2025-02-30", "not a day"),
        ("03/04/2025", "day first or month first"),
        ("soon", "not a date"),
        ("2025-03", "not a date"),
    ],
)
def test_a_typed_date_is_refused_with_the_reason(text, why):
    with pytest.raises(MbError, match=why):
        parse_day(text)


@given(
    st.dates(datetime.date(1970, 1, 1), datetime.date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%B %d, %Y", "%d %b %Y", "%Y年%m月%d日"]),
)
def test_any_day_reads_back(day, form):
    assert parse_day(day.strftime(form)) == day


@given(st.text("0129-/. :,TMarch年月日２\u0663", max_size=40))
def test_what_is_found_is_a_real_date_or_a_doubt(text):
    for found in find_dates(text):
        assert 0 <= found.start < found.end <= len(text)
        assert found.doubt or datetime.date.fromisoformat((found.date + "-01")[:10])
