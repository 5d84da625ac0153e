import pytest

from tests.support import chores

TECH = (
    "# Tech\n\n## Stack\n\n- Mail goes through `postfix`, on port 2525.\n- A report has at most 40 pages.\n"
)
MOVED = "### 2024-12-01 - Mail\n\nMail now goes through `msmtp`, because the relay dropped attachments.\n"
NEW_TECH = "# Tech\n\n## Stack\n\n- Mail goes through `msmtp`.\n- A report has at most 40 pages.\n"
NEW_PROGRESS = (
    "# Progress\n\n## What works\n\n- Mail moved to `msmtp`, because the relay dropped attachments.\n"
    "- The queues were moved to other shards, because retries piled up.\n"
)


class Draft:
    """The tests write it, in the model's place."""

    def __init__(self, project, *args):
        self.project = project
        self.folder = project.root / project.json("distill", *args)["draft"]

    def put(self, name, text):
        self.project.write(self.folder / name, text)

    def get(self, name):
        return self.project.read(self.folder / name)

    def rewrite(self, more_tech=""):
        self.put("techContext.md", NEW_TECH + more_tech)
        self.put("progress.md", NEW_PROGRESS)
        (self.folder / "ideas/plan.md").unlink(missing_ok=True)
        return self

    def sources(self):
        return self.project.read(self.folder.with_name("draft-sources.md"))

    def blocking(self, *flags):
        findings = self.project.json("distill", "--check", *flags, code=None)["findings"]
        return [finding for finding in findings if finding["blocks"]]

    def codes(self, *flags):
        return [finding["code"] for finding in self.blocking(*flags)]

    def apply(self, **how):
        return self.project.mb("distill", "--apply", **how)


@pytest.fixture
def stale(repo):
    repo.put("techContext.md", TECH)
    repo.put("progress.md", f"# Progress\n\n## Log\n\n{chores(2)}{MOVED}")
    repo.put("ideas/plan.md", "# Plan\n\n- [ ] Teach the ferret to fetch the invoices\n")
    repo.commit()
    return repo


@pytest.fixture
def distilled(stale):
    stale.original = stale.snapshot("memory-bank")
    Draft(stale).rewrite().apply()
    return stale
