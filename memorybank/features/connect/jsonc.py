"""JSON with comments, edited by splicing: `drop` undoes `add` byte for byte."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.markdown.lines import line_end

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
"""`// to the end of the line`, or `/* over any lines */`."""
_STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_GAP = re.compile(rf"(?>(?:[ \t\r\n]+|{_COMMENT})*)", re.DOTALL)
"""The space and the comments between two tokens."""
_SCALAR = re.compile(rf"{_STRING}|[\w.+-]+")
"""`"text"`, `-1.5e+3`, `true`."""
_STRING_OR_COMMENT = re.compile(rf"{_STRING}|({_COMMENT})", re.DOTALL)
_REST_OF_LINE = re.compile(rf"(?P<comments>(?>(?:[ \t]*(?:{_COMMENT}))*))[ \t]*[\r\n]", re.DOTALL)
"""The end of a line that has nothing more on it but comments, such as ` // why`."""
_INDENTED_KEY = re.compile(r'[\r\n](?P<indent>[ \t]+)"')
_CLOSERS = {"{": "}", "[": "]"}
_DEEPEST = 100


class JsonValue(NamedTuple):
    """A value, and where it stands in the text."""

    start: int
    end: int
    value: Any
    members: Sequence["JsonMember"] = ()


class JsonMember(NamedTuple):
    """One item of an object or a list."""

    key: str | None
    """None in a list."""
    start: int
    node: JsonValue
    comma: int | None
    """Where the comma after it is."""


def parse(text: str) -> JsonValue:
    """Comments and trailing commas are allowed. Raises `json.JSONDecodeError`."""
    root = _read_value(text, _after_gap(text, 0), depth=0)
    if _after_gap(text, root.end) != len(text):
        raise _expected("the end of the file", text, root.end)
    return root


def _after_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _expected(what: str, text: str, at: int) -> json.JSONDecodeError:
    return json.JSONDecodeError(f"expected {what}", text, at)


def _read_scalar(text: str, start: int) -> JsonValue:
    token = _SCALAR.match(text, start)
    if not token:
        raise _expected("a value", text, start)
    try:
        return JsonValue(start, token.end(), json.loads(token[0]))
    except ValueError:
        raise _expected("a value", text, start) from None


def _read_member(text: str, start: int, depth: int, *, has_key: bool) -> JsonMember:
    key, at = None, start
    if has_key:
        if not text.startswith('"', at):
            raise _expected("a quoted key", text, at)
        name = _read_scalar(text, at)
        key = name.value
        at = _after_gap(text, name.end)
        if not text.startswith(":", at):
            raise _expected("a colon", text, at)
        at = _after_gap(text, at + 1)
    node = _read_value(text, at, depth)
    at = _after_gap(text, node.end)
    return JsonMember(key, start, node, comma=at if text.startswith(",", at) else None)


def _end_with_comma(member: JsonMember) -> int:
    return member.comma + 1 if member.comma else member.node.end


def _read_value(text: str, start: int, depth: int) -> JsonValue:
    closer = _CLOSERS.get(text[start : start + 1])
    if not closer:
        return _read_scalar(text, start)
    if depth >= _DEEPEST:
        raise _expected("less nesting", text, start)
    is_object = closer == "}"
    members: list[JsonMember] = []
    at = _after_gap(text, start + 1)
    while not text.startswith(closer, at):
        if members and not members[-1].comma:
            raise _expected(f"a comma or {closer}", text, at)
        members.append(_read_member(text, at, depth + 1, has_key=is_object))
        at = _after_gap(text, _end_with_comma(members[-1]))
    if is_object:
        return JsonValue(start, at + 1, {member.key: member.node.value for member in members}, members)
    return JsonValue(start, at + 1, [member.node.value for member in members], members)


def comments(text: str) -> list[str]:
    """Every comment, in order. A `//` in a string is none."""
    return [comment for comment in _STRING_OR_COMMENT.findall(text) if comment]


def member_named(node: JsonValue, key: str) -> JsonMember | None:
    """Where a key repeats, the last one counts."""
    return next((member for member in reversed(node.members) if member.key == key), None)


def inside(text: str, node: JsonValue) -> str:
    """What is between the brackets."""
    return text[node.start + 1 : node.end - 1]


def with_inside(text: str, node: JsonValue, inner: str) -> str:
    """The text with something else between the brackets."""
    return text[: node.start + 1] + inner + text[node.end - 1 :]


def _indent_of_line(text: str, at: int) -> str:
    line_start = max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1
    line = text[line_start:at]
    return line.removesuffix(line.lstrip())


def add(text: str, parent: JsonValue, key: str | None, value: object) -> str:
    """The text with one more member at the end of `parent`, laid out as the file is."""
    first_key = _INDENTED_KEY.search(text)
    step = first_key["indent"] if first_key else "  "
    if parent.members:
        last = parent.members[-1]
        indent = _indent_of_line(text, last.start)
        at = _end_with_comma(last)
        # A file that has trailing commas keeps them.
        comma_before, comma_after = ("", ",") if last.comma else (",", "")
    else:
        indent = _indent_of_line(text, parent.start) + step
        at = parent.start + 1
        comma_before = comma_after = ""

    label = "" if key is None else f"{json.dumps(key)}: "
    new_line = line_end(text) + indent
    on_own_lines = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}".replace("\n", new_line)
    if not inside(text, parent).strip():
        return with_inside(text, parent, on_own_lines + new_line.removesuffix(step))
    if rest := _REST_OF_LINE.match(text, at):
        # A comment stays on the line that it was about.
        head = text[:at] + comma_before + rest["comments"]
        return head + on_own_lines + comma_after + text[rest.end("comments") :]
    on_same_line = f" {label}{json.dumps(value, ensure_ascii=False)}"
    return text[:at] + comma_before + on_same_line + comma_after + text[at:]


def drop(text: str, parent: JsonValue, member: JsonMember) -> str:
    """The text without this member of `parent`, and without the comma and the space that came with it."""
    head = text[: member.start].rstrip(" \t")
    tail = text[member.node.end :]
    if member.comma:
        tail = text[member.node.end : member.comma] + text[member.comma + 1 :]
    ended_its_line = tail.lstrip(" \t").startswith(("\r", "\n"))
    if ended_its_line:
        head = head.removesuffix("\n").removesuffix("\r")
    was_last_of_several = not member.comma and len(parent.members) > 1
    if was_last_of_several and (comma_before := parent.members[-2].comma):
        head = head[:comma_before] + head[comma_before + 1 :]
    return head + tail
