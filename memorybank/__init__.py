"""Keep a coding agent's Memory Bank current, within budget and whole.

The names in `__all__` are the public API, described in docs/python-api.md. All else is internal.
"""

from typing import TYPE_CHECKING

from memorybank.errors import MbError

if TYPE_CHECKING:
    from memorybank.api import (
        check,
        close,
        compress,
        context,
        diff,
        distill,
        edit,
        init,
        log,
        restore,
        review,
        search,
        show,
        status,
        undo,
        update,
    )

__version__ = "0.1.0"
__all__ = [
    "MbError",
    "check",
    "close",
    "compress",
    "context",
    "diff",
    "distill",
    "edit",
    "init",
    "log",
    "restore",
    "review",
    "search",
    "show",
    "status",
    "undo",
    "update",
]


def __getattr__(name: str) -> object:
    """Load the API on first use, since every run of the command line imports this module too."""
    if name not in __all__:
        raise AttributeError(f"module 'memorybank' has no attribute '{name}'")
    from memorybank import api

    return getattr(api, name)
