"""Put mb's entries into a host's JSON or TOML settings, and take them out again."""

import contextlib
import json
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from memorybank.errors import MbError
from memorybank.features.connect import jsonc
from memorybank.features.connect.marked_blocks import appended, cut
from memorybank.markdown.lines import line_end, with_line_end


class JsonSettings:
    """One file's text, edited in place.

    Whatever a removal leaves empty goes too, unless it was there, empty, before mb came. `found` remembers
    those: the whole text under "", and the space between a pair of brackets under its keys.
    """

    def __init__(
        self, name: str, text: str | None, found: dict[str, str], defaults: Mapping[str, object]
    ) -> None:
        self._name, self._found, self._defaults = name, found, defaults
        self.text = text
        """None if there is no such file."""

    def _root(self, text: str | None) -> jsonc.JsonValue:
        try:
            root = jsonc.parse(text if text and text.strip() else "{}")
        except json.JSONDecodeError as error:
            raise MbError(
                f"{self._name} is not valid JSON: {error.msg} (line {error.lineno}).",
                "Mend it, and run this again. Nothing was written.",
            ) from None
        return self._checked(root, dict, "its top level")

    def _checked(self, node: jsonc.JsonValue, kind: type, what: str) -> jsonc.JsonValue:
        if not isinstance(node.value, kind):
            raise MbError(
                f"In {self._name}, {what} is not {'an object' if kind is dict else 'a list'}.",
                "Mend it, and run this again. Nothing was written.",
            )
        return node

    def _along(self, keys: Sequence[str | int]) -> list[jsonc.JsonValue]:
        """The root, then the value at each key, for as long as there is one."""
        nodes = [self._root(self.text)]
        for key in keys:
            item = nodes[-1].items[key] if isinstance(key, int) else jsonc.member(nodes[-1], key)
            if not item:
                break
            nodes.append(item.node)
        return nodes

    def _is_bare(self, text: str | None) -> bool:
        return self._root(text).value in ({}, self._defaults)

    def get(self, keys: Sequence[str]) -> Any:
        nodes = self._along(keys)
        return nodes[-1].value if len(nodes) > len(keys) else None

    def add(self, keys: Sequence[str], key: str | None, value: object) -> None:
        """Add to the object at `keys`, or with no `key` to the list there, making it if need be."""
        if self.text is not None and self._is_bare(self.text):
            self._found[""] = self.text
        if not (self.text and self.text.strip()):
            self.text = "{}" + line_end(self.text or "")
        if not self._root(self.text).items:
            for name, default in self._defaults.items():
                self.text = jsonc.add(self.text, self._root(self.text), name, default)
        nodes = self._along(keys)
        depth, parent = len(nodes) - 1, nodes[-1]
        for missing in reversed(keys[depth:]):
            key, value = missing, [value] if key is None else {key: value}
        self._checked(parent, list if key is None else dict, f"`{'.'.join(keys[:depth])}`")
        if depth and not (space := jsonc.inside(self.text, parent)).strip():
            self._found["/".join(keys[:depth])] = space
        self.text = jsonc.add(self.text, parent, key, value)

    def remove(self, keys: Sequence[str | int]) -> None:
        *_, parent, node = self._along(keys)
        item = next(item for item in parent.items if item.node is node)
        self.text = jsonc.drop(self.text or "", parent, item)
        if keys := keys[:-1]:
            parent = self._along(keys)[-1]
            if not jsonc.inside(self.text, parent).strip():
                if (space := self._found.pop("/".join(map(str, keys)), None)) is None:
                    self.remove(keys)
                elif not space.strip():
                    self.text = jsonc.with_inside(self.text, parent, space)
        elif self._is_bare(self.text):
            was = self._found.pop("", None)
            if jsonc.comments(self.text) == jsonc.comments(was or "") and self._is_bare(was):
                self.text = was


class TomlSettings:
    """The same for one table of a TOML file, which is added at its end."""

    def __init__(self, name: str, text: str | None, found: dict[str, str]) -> None:
        self._name, self._found = name, found
        self.text = text

    def get(self, keys: Sequence[str]) -> Any:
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

    def _table(self, keys: Sequence[str], value: Mapping[str, object]) -> str:
        rows = (f"\n{name} = {json.dumps(inner, ensure_ascii=False)}" for name, inner in value.items())
        return with_line_end(f"[{'.'.join(keys)}]{''.join(rows)}", line_end(self.text or ""))

    def add(self, keys: Sequence[str], key: str, value: Mapping[str, object]) -> None:
        text, table = self.text or "", self._table([*keys, key], value)
        if self.text == "":
            self._found[""] = ""
        self.text = appended(text, table, line_end(text))
        try:
            tomllib.loads(self.text)
        except tomllib.TOMLDecodeError:
            raise MbError(
                f"In {self._name}, `{'.'.join(keys)}` is written in a way that no table can follow.",
                f"Write each server there as a [{'.'.join(keys)}.NAME] table, and run this again.",
            ) from None

    def remove(self, keys: Sequence[str]) -> None:
        import tomlkit

        text = self.text or ""
        document = tomlkit.parse(text)
        del document[keys[0]][keys[1]]
        self.text = tomlkit.dumps(document)
        # A table that is still as mb wrote it can be cut out exactly, with the blank line above it.
        with contextlib.suppress(TypeError, ValueError):
            table = self._table(keys, tomllib.loads(text)[keys[0]][keys[1]])
            exact = cut(text, text.index(table), text.index(table) + len(table))
            if _without_empty(tomllib.loads(exact)) == _without_empty(tomllib.loads(self.text)):
                self.text = exact
        if not self.text and self._found.pop("", None) is None:
            self.text = None


def _without_empty(tables: Mapping[str, object]) -> dict[str, object]:
    return {name: table for name, table in tables.items() if table != {}}
