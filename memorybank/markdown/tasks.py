"""Find the open tasks in an entry, which a digest must carry."""

import re
from collections.abc import Iterator

from memorybank.markdown.spans import Located

_OPEN = re.compile(r"(\s*)(?:[-*+]|\d+[.)]) +(\[[ ~-]\]\*? +\S.*)")
_STARTS_A_BLOCK = re.compile(r"\s*(?:[-*+] |\d+[.)] |[#>|<]|```|~~~|$)")


def open_tasks(document: Located, start: int, end: int) -> Iterator[list[str]]:
    """Each open task between two lines, as the lines of a bullet of its own."""
    fence = ""
    for at in range(start, end):
        line = document.lines[at]
        # Where someone forgot to close a fence, the next one's opening line does it here: no task hides.
        if (mark := line.lstrip()[:3]) in ("```", "~~~") and fence in ("", mark):
            fence = "" if fence else mark
        elif (task := _OPEN.match(line)) and not (fence and at in document.code):
            lines = [f"- {task[2].rstrip()}"]
            for below in document.lines[at + 1 : end]:
                if _STARTS_A_BLOCK.match(below) or not below.startswith(task[1] + " "):
                    break
                lines.append(f"  {below.strip()}")
            yield lines
