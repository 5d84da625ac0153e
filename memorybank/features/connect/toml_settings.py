"""Put mb's table at the end of a host's TOML settings, and take it out again."""

import contextlib
import json
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from memorybank.errors import MbError
from memorybank.features.connect.marked_blocks import appended, cut
from memorybank.features.connect.receipt import WHOLE
from memorybank.markdown.lines import line_end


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
