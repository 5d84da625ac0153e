"""The stored form of a problem's event: Markdown with front matter, named by a hash of that."""

import json
import re
from typing import Any

import frontmatter
import yaml  # type: ignore[import-untyped,unused-ignore]

from memorybank.errors import MbError, newer_format
from memorybank.features.problems.events import MOVES, NOTE_TYPES, START, STATE, VERIFICATION, Event
from memorybank.markdown.lines import short_hash, with_line_end

FORMAT = 1

_FILE = re.compile(r"---[ \t]*\n(.{0,20000}?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_WORDS = ("by", "key", "state", "kind", "result", "command", "commit")
_UNSTORED = ("text", "id", "path")


class NewerEvent(MbError):
    """An event from a later release, beside which this one must write nothing."""


def _damaged(path: str, reason: str) -> MbError:
    return MbError(f"{path} is damaged: {reason}.", "Get it back from git, or delete it if it is no event.")


def _split(text: str) -> tuple[dict[str, Any], str]:
    if not (match := _FILE.match(text := with_line_end(text))):
        raise ValueError
    # The base loader reads every value as a string, so `1e234567` stays an id, and it expands no aliases.
    header = yaml.load(match[1], yaml.BaseLoader)
    if not isinstance(header, dict):
        raise ValueError
    return header, text[match.end() :].strip()


def _id(header: dict[str, Any]) -> str:
    """Values are hashed, not bytes, so that line ends and formatters change nothing."""
    words = [*header["parents"], *(value for name, value in header.items() if name != "parents")]
    if not all(isinstance(word, str) for word in words):
        raise ValueError
    return short_hash(json.dumps(header, sort_keys=True, separators=(",", ":")), 12)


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
        **{name: header[name] for name in _WORDS if name in header},
    )
    whole = {
        STATE: event.state in MOVES,
        VERIFICATION: event.result == "fail"
        or (event.result == "pass" and (event.reported or event.exit_status == 0)),
    }
    if not whole.get(event.type, event.type in (START, *NOTE_TYPES)):
        raise ValueError
    if not re.match(r"\d{4}-\d\d-\d\dT", event.time):
        raise ValueError
    return event


def parse_event(path: str, text: str) -> Event:
    try:
        header, body = _split(text)
        if (version := int(header["format"])) > FORMAT:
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
    fields = {
        name: value
        for name, value in event._asdict().items()
        if name not in _UNSTORED and value is not None and value is not False
    }
    post = frontmatter.Post(event.text)
    post.metadata = {"format": FORMAT, **fields, "parents": list(event.parents), "nonce": nonce}
    text = frontmatter.dumps(post, sort_keys=False, width=10_000) + "\n"
    return f"{event.number:04}-{event.type.lower().replace('_', '-')}-{_id(_split(text)[0])}.md", text
