"""Find the text that says how to test, build and start a project: it has the command."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from memorybank.words.patterns import regex

Item = TypeVar("Item")

_COMMAND = regex(
    r"""
    (?: ^[ \t]* (?:\$[ ])? | ` )                # a line of code, or code within a line
    (
        (?: npm | npx | pnpm | yarn | bun | deno | node | pip | uv | poetry | python3? | pytest | tox | cargo
          | go | gradlew? | mvnw? | dotnet | make | cmake | ctest | just | docker | bundle | rake | composer
          | php | mix | swift | xcodebuild | flutter | jest | vitest | rspec | phpunit | sbt | bazel
          | ninja | meson | zig | cabal | stack | pio | \./[\w./-]+ )
        (?: [ -][^`\n]{0,200} | (?=`|$) )
    )
    """,
    re.MULTILINE | re.VERBOSE,
)
_JOBS = (
    regex(r"test|\b(?:tox|jest|rspec|phpunit)\b"),
    regex(r"\b(?:build|compile|assemble|install|package|sync)|^make\s*$"),
    regex(r"\b(?:dev|start|serve|runserver|up)\b"),
)
"""What a command has in it if it tests, builds or starts."""


def how_to(
    items: Sequence[Item], text_of: Callable[[Item], str], is_reference: Callable[[Item], bool]
) -> list[Item]:
    """For each of the three jobs, the item that best gives a command for it, if any does.

    Reference text is better than the story of a day, and then that which does most jobs in the fewest words.
    """
    best: dict[int, tuple[tuple[bool, int, float], Item]] = {}
    for item in items:
        text = text_of(item)
        commands = _COMMAND.findall(text)
        jobs = [job for job, sign in enumerate(_JOBS) if any(map(sign.search, commands))] if commands else []
        for job in jobs:
            merit = is_reference(item), len(jobs), sum(map(len, commands)) / len(text)
            if job not in best or merit > best[job][0]:
                best[job] = merit, item
    return [best[job][1] for job in sorted(best)]
