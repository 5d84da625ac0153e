"""JSON with comments, edited by splicing: `drop` undoes `add` byte for byte."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from memorybank.markdown.lines import line_end

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_GAP = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT})*+", re.DOTALL)
_SCALAR = re.compile(rf"{_STRING}|[\w.+-]+")
_REST_OF_LINE = re.compile(rf"((?:[ \t]*(?:{_COMMENT}))*+)[ \t]*[\r\n]", re.DOTALL)
_DEEPEST = 100


class JsonValue(NamedTuple):
    start: int
    end: int
    value: Any
    items: Sequence["JsonMember"] = ()


class JsonMember(NamedTuple):
    key: str | None
    """None in a list."""
    start: int
    node: JsonValue
    comma: int | None
    """Where the comma after it is."""


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _expect(found: object, what: str, text: str, at: int) -> None:
    if not found:
        raise json.JSONDecodeError(f"expected {what}", text, at)


def _scalar(text: str, start: int) -> JsonValue:
    token = _SCALAR.match(text, start)
    try:
        return JsonValue(start, token.end() if token else start, json.loads(token[0] if token else ""))
    except ValueError:
        raise json.JSONDecodeError("expected a value", text, start) from None


def _node(text: str, start: int, depth: int) -> JsonValue:
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if not closer:
        return _scalar(text, start)
    _expect(depth < _DEEPEST, "less nesting", text, start)
    items: list[JsonMember] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        _expect(not items or items[-1].comma, f"a comma or {closer}", text, at)
        key, begins = None, at
        if closer == "}":
            _expect(text.startswith('"', at), "a quoted key", text, at)
            name = _scalar(text, at)
            key, at = name.value, _skip(text, name.end)
            _expect(text.startswith(":", at), "a colon", text, at)
            at = _skip(text, at + 1)
        node = _node(text, at, depth + 1)
        at = _skip(text, node.end)
        items.append(JsonMember(key, begins, node, at if text.startswith(",", at) else None))
        at = _skip(text, at + 1) if items[-1].comma else at
    values = [item.node.value for item in items]
    keyed = dict(zip((item.key for item in items), values, strict=True))
    return JsonValue(start, at + 1, keyed if closer == "}" else values, items)


def parse(text: str) -> JsonValue:
    """Comments and trailing commas are allowed. Raises `json.JSONDecodeError`."""
    root = _node(text, _skip(text, 0), 0)
    _expect(_skip(text, root.end) == len(text), "the end of the file", text, root.end)
    return root


def comments(text: str) -> list[str]:
    return [found for found in re.findall(rf"{_STRING}|({_COMMENT})", text, re.DOTALL) if found]


def member(node: JsonValue, key: str) -> JsonMember | None:
    """Where a key repeats, the last one counts."""
    return next((item for item in reversed(node.items) if item.key == key), None)


def inside(text: str, node: JsonValue) -> str:
    """What is between the brackets."""
    return text[node.start + 1 : node.end - 1]


def with_inside(text: str, node: JsonValue, inner: str) -> str:
    return text[: node.start + 1] + inner + text[node.end - 1 :]


def _indent(text: str, at: int) -> str:
    line = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    return line[: len(line) - len(line.lstrip())]


def add(text: str, parent: JsonValue, key: str | None, value: object) -> str:
    """The text with one more item at the end of `parent`, laid out as the file is."""
    step = first[1] if (first := re.search(r'[\r\n]([ \t]+)"', text)) else "  "
    last = parent.items[-1] if parent.items else None
    margin = line_end(text) + (_indent(text, last.start) if last else _indent(text, parent.start) + step)
    label = "" if key is None else f"{json.dumps(key)}: "
    spread = f"\n{label}{json.dumps(value, indent=step, ensure_ascii=False)}".replace("\n", margin)
    if not inside(text, parent).strip():
        return with_inside(text, parent, spread + margin.removesuffix(step))
    at = parent.start + 1 if not last else last.comma + 1 if last.comma else last.node.end
    before, after = ("", "") if not last else ("", ",") if last.comma else (",", "")
    # A comment stays on the line that it was about.
    if rest := _REST_OF_LINE.match(text, at):
        return text[:at] + before + rest[1] + spread + after + text[rest.end(1) :]
    return f"{text[:at]}{before} {label}{json.dumps(value, ensure_ascii=False)}{after}{text[at:]}"


def drop(text: str, parent: JsonValue, item: JsonMember) -> str:
    """The text without this item of `parent`, and without the comma and the space that came with it."""
    head = text[: item.start].rstrip(" \t")
    tail = text[item.node.end :]
    if item.comma:
        tail = text[item.node.end : item.comma] + text[item.comma + 1 :]
    if re.match(r"[ \t]*[\r\n]", tail):
        head = head.removesuffix("\n").removesuffix("\r")
    if not item.comma and len(parent.items) > 1 and (comma := parent.items[-2].comma):
        head = head[:comma] + head[comma + 1 :]
    return head + tail
