"""What a caller asks of `mb context`."""

from typing import NamedTuple


class ContextRequest(NamedTuple):
    budget: int | None = None
    """In tokens. By default the config's, or for a summary 800 if that is less."""
    task: str | None = None
    spec: str | None = None
    category: str | None = None
    days: int | None = None
    summary: bool = False
    reader: str | None = None
    max_bytes: int | None = None
    """The text is shorter than this in UTF-8."""
    files: tuple[str, ...] = ()
    """Serve what the bank says about these, and nothing else unless there is a task or a spec."""
