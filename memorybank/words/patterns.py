"""Regular expressions that are compiled when they are first used.

Every command imports dozens and uses few, and compiling them all was a tenth of an update.
"""

import re
from typing import cast


class _Uncompiled:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> object:
        """Take a method over from the compiled pattern. Later calls then go straight to it."""
        method = getattr(re.compile(*self._arguments), name)
        setattr(self, name, method)
        return method


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """In place of `re.compile`, for a constant whose methods are called."""
    return cast(re.Pattern[str], _Uncompiled(pattern, flags))
