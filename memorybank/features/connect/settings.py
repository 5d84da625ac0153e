"""Put mb's entries into a host's JSON or TOML settings, and take them out again byte for byte."""

import contextlib
import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from memorybank.errors import MbError
from memorybank.features.connect.host_edits import WHOLE
from memorybank.features.connect.marked_blocks import appended, cut
from memorybank.markdown.lines import line_end
from memorybank.words.patterns import regex

# JSON with comments, edited by splicing: `drop` undoes `add` byte for byte.

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
"""`// to the end of the line`, or `/* over any lines */`."""
_STRING = r'"(?>(?:[^"\\]++|\\.)*)"'
_GAP = regex(rf"(?>(?:[ \t\r\n]+|{_COMMENT})*)", re.DOTALL)
"""The space and the comments between two tokens."""
_SCALAR = regex(rf"{_STRING}|[\w.+-]+")
"""`"text"`, `-1.5e+3`, `true`."""
_STRING_OR_COMMENT = regex(rf"{_STRING}|({_COMMENT})", re.DOTALL)
_REST_OF_LINE = regex(rf"(?P<comments>(?>(?:[ \t]*(?:{_COMMENT}))*))[ \t]*[\r\n]", re.DOTALL)
"""The end of a line that has nothing more on it but comments, such as ` // why`."""
_INDENTED_KEY = regex(r'[\r\n](?P<indent>[ \t]+)"')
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


def _member_named(node: JsonValue, key: str) -> JsonMember | None:
    """Where a key repeats, the last one counts."""
    return next((member for member in reversed(node.members) if member.key == key), None)


def _inside(text: str, node: JsonValue) -> str:
    """What is between the brackets."""
    return text[node.start + 1 : node.end - 1]


def _with_inside(text: str, node: JsonValue, inner: str) -> str:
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
    if not _inside(text, parent).strip():
        return _with_inside(text, parent, on_own_lines + new_line.removesuffix(step))
    if rest := _REST_OF_LINE.match(text, at):
        # A comment stays on the line that it was about.
        head = text[:at] + comma_before + rest["comments"]
        return head + on_own_lines + comma_after + text[rest.end("comments") :]
    on_same_line = f" {label}{json.dumps(value, ensure_ascii=False)}"
    return text[:at] + comma_before + on_same_line + comma_after + text[at:]


def _drop(text: str, parent: JsonValue, member: JsonMember) -> str:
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


# Put mb's entries into a host's JSON settings, and take them out again.

_MEND = "Mend it, and run this again. Nothing was written."


class JsonSettings:
    """One file's text, edited in place.

    Whatever a removal leaves empty goes too, unless it was there, empty, before mb came. `found_empty`
    remembers those: the file's text under `WHOLE`, and the space between a pair of brackets under its keys,
    as in "hooks/Stop". `defaults` is what a new file must hold besides mb's entries.
    """

    def __init__(
        self, name: str, text: str | None, found_empty: dict[str, str], defaults: Mapping[str, object]
    ) -> None:
        self._name = name
        self._found_empty = found_empty
        self._defaults = defaults
        self.text = text
        """None if there is no such file."""

    def get(self, keys: Sequence[str]) -> Any:
        """The value at these keys, or None."""
        along = self._values_along(keys)
        has_every_key = len(along) > len(keys)
        return along[-1].value if has_every_key else None

    def add(self, keys: Sequence[str], key: str | None, value: object) -> None:
        """Add to the object at `keys`, or with no `key` to the list there, making it if need be."""
        self.text = self._text_with_defaults()
        along = self._values_along(keys)
        parent = along[-1]
        parent_keys, missing_keys = keys[: len(along) - 1], keys[len(along) - 1 :]
        for missing in reversed(missing_keys):
            value = [value] if key is None else {key: value}
            key = missing
        self._require(parent, list if key is None else dict, f"`{'.'.join(parent_keys)}`")
        between_brackets = _inside(self.text, parent)
        if parent_keys and not between_brackets.strip():
            self._found_empty["/".join(parent_keys)] = between_brackets
        self.text = add(self.text, parent, key, value)

    def remove(self, keys: Sequence[str | int]) -> None:
        """Remove the value at these keys, and what mb had made only to hold it."""
        *_, parent, value = self._values_along(keys)
        member = next(member for member in parent.members if member.node is value)
        self.text = _drop(self.text or "", parent, member)
        if parent_keys := keys[:-1]:
            self._restore_if_emptied(self.text, parent_keys)
        else:
            self._restore_file_if_bare(self.text)

    def _restore_if_emptied(self, text: str, keys: Sequence[str | int]) -> None:
        container = self._values_along(keys)[-1]
        if _inside(text, container).strip():
            return
        between_brackets = self._found_empty.pop("/".join(map(str, keys)), None)
        if between_brackets is None:
            self.remove(keys)
        elif not between_brackets.strip():  # a receipt can come with a clone, so it may bring only space
            self.text = _with_inside(text, container, between_brackets)

    def _restore_file_if_bare(self, text: str) -> None:
        if not self._is_bare(text):
            return
        original = self._found_empty.pop(WHOLE, None)
        if comments(text) == comments(original or "") and self._is_bare(original):
            self.text = original

    def _text_with_defaults(self) -> str:
        """The text, ready for a first entry. One that had nothing in it is remembered as it was."""
        if self.text is not None and self._is_bare(self.text):
            self._found_empty[WHOLE] = self.text
        text = self.text or ""
        if not text.strip():
            text = "{}" + line_end(text)
        if not self._parse(text).members:
            for name, default in self._defaults.items():
                text = add(text, self._parse(text), name, default)
        return text

    def _is_bare(self, text: str | None) -> bool:
        return self._parse(text).value in ({}, self._defaults)

    def _values_along(self, keys: Sequence[str | int]) -> list[JsonValue]:
        """The root, then the value at each key, for as long as there is one."""
        along = [self._parse(self.text)]
        for key in keys:
            member = along[-1].members[key] if isinstance(key, int) else _member_named(along[-1], key)
            if not member:
                break
            along.append(member.node)
        return along

    def _parse(self, text: str | None) -> JsonValue:
        try:
            root = parse(text if text and text.strip() else "{}")
        except json.JSONDecodeError as error:
            message = f"{self._name} is not valid JSON: {error.msg} (line {error.lineno})."
            raise MbError(message, _MEND) from None
        self._require(root, dict, "its top level")
        return root

    def _require(self, node: JsonValue, kind: type, what: str) -> None:
        if not isinstance(node.value, kind):
            wanted = "an object" if kind is dict else "a list"
            raise MbError(f"In {self._name}, {what} is not {wanted}.", _MEND)


# Put mb's table at the end of a host's TOML settings, and take it out again.


class TomlSettings:
    """One file's text, edited in place, as `JsonSettings` does it for JSON."""

    def __init__(self, name: str, text: str | None, found_empty: dict[str, str]) -> None:
        self._name = name
        self._found_empty = found_empty
        self.text = text
        """None if there is no such file."""

    def get(self, keys: Sequence[str]) -> Any:
        """The value at these keys, or None."""
        try:
            value: Any = tomllib.loads(self.text or "")
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise MbError(
                f"{self._name} is not valid TOML: {error}.",
                "Mend it, and run this again. Nothing was written.",
            ) from None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        return value

    def add(self, keys: Sequence[str], key: str, value: Mapping[str, object]) -> None:
        """Add the table `[KEYS.KEY]`."""
        if self.text == "":
            self._found_empty[WHOLE] = ""
        text = self.text or ""
        end = line_end(text)
        self.text = appended(text, _table([*keys, key], value, end), end)
        try:
            tomllib.loads(self.text)
        except tomllib.TOMLDecodeError:
            parent = ".".join(keys)
            raise MbError(
                f"In {self._name}, `{parent}` is written in a way that no table can follow.",
                f"Write each server there as a [{parent}.NAME] table, and run this again.",
            ) from None

    def remove(self, keys: Sequence[str]) -> None:
        """Remove the table at these two keys, and the file if mb had made it only for that."""
        parent, name = keys
        self.text = _without_table(self.text or "", parent, name)
        if not self.text:
            self.text = None if self._found_empty.pop(WHOLE, None) is None else ""


def _table(keys: Sequence[str], values: Mapping[str, object], end: str) -> str:
    lines = [f"[{'.'.join(keys)}]"]
    for name, value in values.items():
        lines.append(f"{name} = {json.dumps(value, ensure_ascii=False)}")
    return end.join(lines)


def _without_table(text: str, parent: str, name: str) -> str:
    """A table that is still as mb wrote it is cut out exactly. Any other is left to tomlkit."""
    import tomlkit

    document = tomlkit.parse(text)
    del document[parent][name]
    by_tomlkit = tomlkit.dumps(document)
    with contextlib.suppress(TypeError, ValueError):
        as_written = _table([parent, name], tomllib.loads(text)[parent][name], line_end(text))
        start = text.index(as_written)
        exact = cut(text, start, start + len(as_written))
        if _filled_tables(exact) == _filled_tables(by_tomlkit):
            return exact
    return by_tomlkit


def _filled_tables(text: str) -> dict[str, object]:
    return {name: table for name, table in tomllib.loads(text).items() if table != {}}
