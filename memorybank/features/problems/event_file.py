"""The stored form of a problem's event: Markdown with front matter, named by a hash of that."""

import json
import re
from typing import Any

import frontmatter
import yaml  # type: ignore[import-untyped,unused-ignore]

from memorybank.errors import MbError, newer_format
from memorybank.features.problems.problem import MOVES, NOTE_TYPES, START, STATE, VERIFICATION, Event
from memorybank.markdown.lines import short_hash, with_line_end
from memorybank.words.patterns import regex

_FORMAT = 1

_FRONT_MATTER = regex(
    r"""---[ \t]*\n
    (?P<yaml>.{0,20000}?\n)
    ---[ \t]*(?:\n|\Z)""",
    re.VERBOSE | re.DOTALL,
)
_TIME = regex(r"\d{4}-\d\d-\d\dT")
"""The start of `2025-03-17T09:30:00+01:00`."""
_OPTIONAL_STRINGS = ("by", "key", "state", "kind", "result", "command", "commit")
_NOT_IN_FRONT_MATTER = ("text", "id", "path")


class NewerEvent(MbError):
    """An event from a later release, beside which this one must write nothing."""


def _damaged(path: str, reason: str) -> MbError:
    return MbError(f"{path} is damaged: {reason}.", "Get it back from git, or delete it if it is no event.")


def _header_and_body(text: str) -> tuple[dict[str, Any], str]:
    text = with_line_end(text)
    front_matter = _FRONT_MATTER.match(text)
    if not front_matter:
        raise ValueError("no front matter")
    # The base loader reads every value as a string, so `1e234567` stays an id, and it expands no aliases.
    header = yaml.load(front_matter["yaml"], yaml.BaseLoader)
    if not isinstance(header, dict):
        raise ValueError("front matter with no keys")
    return header, text[front_matter.end() :].strip()


def _id(header: dict[str, Any]) -> str:
    """Values are hashed, not bytes, so that line ends and formatters change nothing."""
    values = [value for name, value in header.items() if name != "parents"]
    if not all(isinstance(value, str) for value in [*values, *header["parents"]]):
        raise ValueError("a nested value")
    return short_hash(json.dumps(header, sort_keys=True, separators=(",", ":")), 12)


def _has_what_its_type_needs(event: Event) -> bool:
    if event.type == STATE:
        return event.state in MOVES
    if event.type == VERIFICATION and event.result == "pass":
        return event.reported or event.exit_status == 0
    if event.type == VERIFICATION:
        return event.result == "fail"
    return event.type in (START, *NOTE_TYPES)


def _event(header: dict[str, Any], text: str, path: str) -> Event:
    event = Event(
        header["type"],
        text,
        header["time"],
        id=_id(header),
        path=path,
        number=int(header["number"]),
        parents=tuple(header["parents"]),
        reported=header.get("reported") == "true",
        exit_status=int(header["exit_status"]) if "exit_status" in header else None,
        dirty=header.get("dirty") == "true",
        **{name: header[name] for name in _OPTIONAL_STRINGS if name in header},
    )
    if not _has_what_its_type_needs(event) or not _TIME.match(event.time):
        raise ValueError("not an event that mb writes")
    return event


def parse_event(path: str, text: str) -> Event:
    """The event in a file such as `0003-dead-end-e6f0f2494d14.md`, whose name must end in its id."""
    try:
        header, body = _header_and_body(text)
        if (version := int(header["format"])) > _FORMAT:
            newer = newer_format(path, version)
            raise NewerEvent(newer.message, newer.hint)
        event = _event(header, body, path)
    except (KeyError, RecursionError, TypeError, ValueError, yaml.YAMLError):
        raise _damaged(path, "its front matter is not that of an event") from None
    if not path.endswith(f"-{event.id}.md"):
        raise _damaged(path, "its front matter or its name was edited")
    return event


def render_event(event: Event, nonce: str) -> tuple[str, str]:
    """The file's name and text. The nonce keeps apart what two branches write in the same second."""
    header: dict[str, object] = {"format": _FORMAT}
    for name, value in event._asdict().items():
        if name not in _NOT_IN_FRONT_MATTER and value is not None and value is not False:
            header[name] = value
    post = frontmatter.Post(event.text)
    post.metadata = header | {"parents": list(event.parents), "nonce": nonce}
    text = frontmatter.dumps(post, sort_keys=False, width=10_000) + "\n"

    header_as_read, _ = _header_and_body(text)
    type = event.type.lower().replace("_", "-")
    return f"{event.number:04}-{type}-{_id(header_as_read)}.md", text
