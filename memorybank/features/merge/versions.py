"""The three versions of anything in a merge."""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

Value_co = TypeVar("Value_co", covariant=True)
Result = TypeVar("Result")


class Versions(NamedTuple, Generic[Value_co]):
    base: Value_co
    """As it was before the two branches parted."""
    ours: Value_co
    theirs: Value_co

    def map(self, function: Callable[[Value_co], Result]) -> "Versions[Result]":
        return Versions(function(self.base), function(self.ours), function(self.theirs))

    @property
    def clash(self) -> bool:
        """Whether both sides changed it, each in another way."""
        return self.base not in (self.ours, self.theirs) and self.ours != self.theirs

    @property
    def changed(self) -> Value_co:
        """Whichever side differs from the base, and ours if both do."""
        return self.theirs if self.ours == self.base else self.ours
