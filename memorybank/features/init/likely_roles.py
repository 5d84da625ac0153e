"""Point out a side file that seems to do the job of a role which `init` has started a file for.

It is only pointed out. A role decides where notes go, so a guess must not give one.
"""

import re
from collections.abc import Iterable, Iterator

from memorybank.bank import config
from memorybank.bank.bank import Bank

_LIKELY_NAMES = {
    "projectbrief": "project|overview|projectoverview|projectsummary|prd|requirements",
    "productContext": "product(overview|vision|brief)|vision",
    "systemPatterns": "(design|code|architectur(e|al))?patterns|system(design|architecture|overview)",
    "techContext": "(tech|technical|technology)?stack|technical(context)?|technolog(y|ies)",
    "activeContext": "active|now|current(context|focus|work|task|state)?",
    "progress": "(project)?status|progress(log|tracker)",
    "userFeedback": "feedback|(user)?preferences",
    "metaLearning": "lessons(learned|learnt)?|learnings|gotchas",
    "principleHierarchy": "principles",
}
"""Each is matched against the letters of a file's name: `03-tech-stack.md` has `techstack`."""


def _letters(path: str) -> str:
    return re.sub(r"[\W\d_]", "", path.lower().removesuffix(".md"))


def role_notes(bank: Bank, created_roles: Iterable[str]) -> Iterator[str]:
    side_files = [file.path for file in bank.live_files if not file.role and "/" not in file.path]
    for role in created_roles:
        likely = [path for path in side_files if re.fullmatch(_LIKELY_NAMES[role], _letters(path))]
        if likely and role not in bank.roles:
            yield (
                f"If {likely[0]} is your {role}, delete the new {role}.md, "
                f'and put {role} = "{likely[0]}" under [roles] in {config.PATH}.'
            )
