"""What the shell offers for an id, a file or a category. The bank is opened only when Tab is pressed."""

import contextlib
import re
from typing import TYPE_CHECKING

import typer

from memorybank.errors import MbError
from memorybank.markdown.notes import CATEGORIES
from memorybank.words.display import shorten

if TYPE_CHECKING:
    from memorybank.bank.bank import Bank

Offers = list[tuple[str, str]]
"""Each word with its description, which zsh, fish and PowerShell show beside it."""

_DESCRIPTION = 50
_UNSAFE = r"[^\w./-]+"
"""A shell evaluates what it is offered, and a clone is not trusted. So it gets no quote or `$`."""


def _described(word: str, description: str) -> tuple[str, str]:
    return word, shorten(re.sub(_UNSAFE, " ", description), _DESCRIPTION)


def _bank(ctx: typer.Context) -> "Bank":
    from memorybank.bank.bank import Bank, open_workspace

    return Bank(open_workspace(ctx.params.get("bank"), dry_run=True))


def categories(incomplete: str) -> list[str]:
    """As their flags, such as `pref`; or by name, such as `UserPref`, after a capital."""
    by_name = incomplete[:1].isupper()
    return [category.name if by_name else category.flag for category in CATEGORIES.values()]


def files(ctx: typer.Context) -> Offers:
    """The roles, and the paths in the bank."""
    with contextlib.suppress(MbError, OSError):
        bank = _bank(ctx)
        offers = [_described(role, path) for role, path in bank.roles.items()]
        for path, file in bank.files.items():
            if not file.role and not re.search(_UNSAFE, path):
                offers.append((path, ""))
        return offers
    return []


def entry_ids(ctx: typer.Context) -> Offers:
    """Those of the live entries and notes that are not closed."""
    from memorybank.memory.memory import Memory

    with contextlib.suppress(MbError, OSError):
        live = [record for record in Memory(_bank(ctx)).records if not record.archived and not record.closed]
        titles = {record.entry.id: record.entry.title for record in live if not record.entry.only_closes}
        return [_described(id, title) for id, title in titles.items()]
    return []


def ids(ctx: typer.Context, incomplete: str) -> Offers:
    """Once a digit is typed, that of any block. Before, the thousands of them would help nobody."""
    from memorybank.memory.lookup import Lookup
    from memorybank.memory.memory import Memory

    offers = dict(entry_ids(ctx))
    if re.fullmatch(r"[0-9a-f]+", incomplete):
        with contextlib.suppress(MbError, OSError):
            for id in Lookup(Memory(_bank(ctx))).all_ids():
                if not re.search(_UNSAFE, id):
                    offers.setdefault(id, "")
    return list(offers.items())


def files_and_ids(ctx: typer.Context, incomplete: str) -> Offers:
    return files(ctx) + ids(ctx, incomplete)


def problem_ids(ctx: typer.Context) -> Offers:
    from memorybank.bank.bank import open_workspace
    from memorybank.bank.cache import Cache
    from memorybank.features.problems.store import read_problems

    with contextlib.suppress(MbError, OSError):
        workspace = open_workspace(ctx.params.get("bank"), required=False, dry_run=True)
        problems = read_problems(workspace, Cache(workspace, writable=False))
        return [_described(problem.id, problem.title) for problem in problems if problem.events]
    return []
