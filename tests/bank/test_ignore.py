import pytest

import memorybank
from memorybank.features.guard.guard import LOST
from memorybank.memory.health import DAMAGE
from tests.support import chores


def ignore(project, *codes):
    project.write(".mb/config.toml", f"ignore = {list(codes)}\n")


def test_an_ignored_code_is_silent_and_the_others_are_not(project):
    project.put("progress.md", "# 進捗\n\n[図](gone.png)\n\n" + "認証の仕組みを作り直した。\n" * 30)
    assert set(project.warnings()) == {"non-english", "broken-link"}
    ignore(project, "non-english")
    assert set(project.warnings()) == {"broken-link"}
    assert "English" not in project.mb("status").out
    assert [warning.code for warning in memorybank.status(bank=project.bank).warnings] == ["broken-link"]


def test_an_ignored_budget_is_silent_after_a_write_but_still_fails_the_check(project):
    project.put("activeContext.md", "## Recent Changes\n\n" + chores(200))
    assert "over its budget" in project.mb("update", "One").err
    ignore(project, "over-budget")
    assert project.mb("update", "Two").err == ""
    assert project.warnings() == {}
    assert [failure["code"] for failure in project.json("check", code=1)["failures"]] == ["over-budget"]


@pytest.mark.parametrize("code", ["non-englsh", LOST, *sorted(DAMAGE)])
def test_an_unknown_code_and_one_for_damage_are_refused_by_name(project, code):
    project.put("progress.md", "# Progress\n")
    ignore(project, code)
    error = project.mb("check", code=2).err
    assert f"'{code}' in 'ignore'" in error and "non-english" in error
