import pytest


@pytest.fixture
def offered(project, monkeypatch):
    def press_tab(line, shell="bash"):
        with monkeypatch.context() as typing:
            typing.setenv("_MB_COMPLETE", f"complete_{shell}")
            typing.setenv("_TYPER_COMPLETE_ARGS", line)
            typing.setenv("COMP_WORDS", line)
            typing.setenv("COMP_CWORD", str(line.count(" ")))
            result = project.mb()
        assert result.err == ""
        return result.out.split()

    return press_tab


def test_categories(offered):
    assert offered("mb log --category d") == ["decision", "done"]
    assert offered("mb search tides --category U") == ["UserPref"]


def test_roles_and_paths_of_the_bank_that_is_named(project, offered):
    project.put("02-progress.md", "# Progress\n")
    project.put("plans/ports.md", "# Ports\n")
    project.write("other/techContext.md", "# Tech\n")
    assert offered("mb compress p") == offered("mb update --to p") == ["progress", "plans/ports.md"]
    assert offered("mb log --bank other ") == ["techContext"]


def test_ids_of_what_is_open_and_after_a_digit_of_any_block(project, offered):
    project.put("techContext.md", "# Tech\n\nOne queue for each harbour.\n")
    project.put("activeContext.md", "# Active\n")
    old, new = (note["id"] for note in project.json("update", "--open", "RSA?", "--open", "IdP?")["written"])
    project.mb("update", "--closes", old)
    assert offered("mb update --closes ") == offered("mb close ") == [new]
    block = project.json("search", "harbour")["results"][0]["block"]
    for command in ("show", "edit", "close", "forget"):
        assert offered(f"mb {command} {block[:5]}") == [block]


def test_ids_of_problems(project, offered):
    project.put("progress.md", "# Progress\n")
    id = project.json("problem", "start", "Login fails")["id"]
    assert offered("mb problem verify ") == [id]


def test_with_no_bank_nothing_is_offered_or_made(project, offered):
    assert offered("mb show a") == []
    assert list(project.root.iterdir()) == []


def test_a_shell_is_given_none_of_the_signs_in_a_title(project, offered):
    project.put("progress.md", "- 2025-03-17: Costs \\$5 (it's [/net])\n")
    assert 'Costs 5 it s /net"' in " ".join(offered("mb close ", "zsh"))
