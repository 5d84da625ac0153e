import re


def test_commands_are_grouped_with_the_five_main_ones_first(project):
    groups = project.mb("--help").out.split("╭─ ")[2:]
    assert len(groups) > 3
    assert re.findall(r"(?m)^│ (\w+)", groups[0]) == ["init", "update", "distill", "compress", "status"]
