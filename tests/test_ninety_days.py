"""An agent does only what the rule and mb's output tell it. Then the files are read without mb."""

import datetime
import random
import re

PARTS = {"queue": "Redis", "ledger": "SQLite", "mailer": "Postmark", "router": "Envoy"}
CHORES = [
    "importer",
    "dashboard",
    "audit",
    "gallery",
    "translation",
    "newsletter",
    "sitemap",
    "captcha",
    "wizard",
]
_LISTED = re.compile(r"(?m)^  ([0-9a-f]{8}) \S+:\d+ (.*)$")


class Agent:
    """It knows what is true, as a model would, but sees of the bank only what mb prints."""

    def __init__(self, project):
        self.project = project
        self.tools = dict(PARTS)
        self.reversed = {}
        """By each tool that was given up, the one that replaced it."""

    def run(self, *command):
        """Do what mb prints, and mend what it lists if that is now false."""
        result = self.project.mb(*command)
        for id, text in _LISTED.findall(result.out):
            if old := next((tool for tool in self.reversed if tool in text), None):
                self.project.mb("edit", id, "--old", old, "--new", self.reversed[old])
        if "→ mb review --fix" in result.err:
            self.project.mb("review", "--fix")

    def id_of(self, words):
        return self.project.json("search", words, "--live")["results"][0]["block"]

    def reverse(self, part, new, *result):
        old = self.tools[part]
        self.tools[part] = self.reversed[old] = new
        note = self.id_of(f"Use {old} because it suits")
        self.run(*result, "--decision", f"Use {new} for the {part}, because it suits", "--closes", note)


def test_after_ninety_days_the_files_are_true(project):
    chance, agent = random.Random(90), Agent(project)
    project.mb("init", "--layout", "core")
    project.put(
        "systemPatterns.md", "".join(f"- Requests reach the {p} through {t}.\n" for p, t in PARTS.items())
    )
    project.put(
        "techContext.md", "".join(f"- Install {tool} before the first run.\n" for tool in PARTS.values())
    )
    project.put("progress.md", "## To do\n\n" + "".join(f"- [ ] Build the {chore}\n" for chore in CHORES))
    for part, tool in PARTS.items():
        agent.run(
            "update", "--decision", f"Use {tool} for the {part}, because it suits", "--date", "2025-01-01"
        )

    waiting, built, abandoned = list(CHORES), [], []
    for task in range(18):
        first = datetime.date(2025, 1, 2) + datetime.timedelta(days=5 * task)
        planned, halfway, ended = (["--date", first + datetime.timedelta(days=days)] for days in (0, 2, 4))
        agent.run("update", f"Plan {task}", "-m", "Two steps.", "--phase", "plan", *planned)
        if task % 3 == 0:
            agent.run("update", f"First step of task {task}", "--phase", "partial", *halfway)
        assert f"Plan {task}" in project.get("activeContext.md")
        result = ["update", f"Finished task {task}", *chance.choice([halfway, ended])]
        if task % 4 == 0:
            agent.reverse(chance.choice(list(PARTS)), f"Tool{chr(ord('A') + task // 4)}x", *result)
        elif task % 4 == 1:  # given up, with no result
            abandoned.append(waiting.pop())
            agent.run("close", agent.id_of(abandoned[-1]), "--dropped", "-m", "Nobody needs it")
        elif task % 4 == 2:
            built.append(waiting.pop())
            agent.run("close", agent.id_of(built[-1]))
            agent.run(*result)
        else:
            agent.run(*result)

    files = "".join(data.decode() for data in project.snapshot("memory-bank").values())
    current = re.sub(r"\(closes [^)]*\)", "", files)
    assert re.findall(r"Plan \d+", current) == ["Plan 17"]
    assert len(agent.reversed) == 5 and [tool for tool in agent.reversed if tool in current] == []
    assert [current.count(tool) for tool in agent.tools.values()] == [3] * len(PARTS)
    assert len(abandoned) == 5 and [chore for chore in abandoned if chore in files] == []
    assert sorted(re.findall(r"\[x\] Build the (\w+)", files)) == sorted(built)
    project.mb("check")
