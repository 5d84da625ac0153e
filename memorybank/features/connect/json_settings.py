"""Put mb's entries into a host's JSON settings, and take them out again."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from memorybank.errors import MbError
from memorybank.features.connect import jsonc
from memorybank.features.connect.receipt import WHOLE
from memorybank.markdown.lines import line_end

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
        between_brackets = jsonc.inside(self.text, parent)
        if parent_keys and not between_brackets.strip():
            self._found_empty["/".join(parent_keys)] = between_brackets
        self.text = jsonc.add(self.text, parent, key, value)

    def remove(self, keys: Sequence[str | int]) -> None:
        """Remove the value at these keys, and what mb had made only to hold it."""
        *_, parent, value = self._values_along(keys)
        member = next(member for member in parent.members if member.node is value)
        self.text = jsonc.drop(self.text or "", parent, member)
        if parent_keys := keys[:-1]:
            self._restore_if_emptied(self.text, parent_keys)
        else:
            self._restore_file_if_bare(self.text)

    def _restore_if_emptied(self, text: str, keys: Sequence[str | int]) -> None:
        container = self._values_along(keys)[-1]
        if jsonc.inside(text, container).strip():
            return
        between_brackets = self._found_empty.pop("/".join(map(str, keys)), None)
        if between_brackets is None:
            self.remove(keys)
        elif not between_brackets.strip():  # a receipt can come with a clone, so it may bring only space
            self.text = jsonc.with_inside(text, container, between_brackets)

    def _restore_file_if_bare(self, text: str) -> None:
        if not self._is_bare(text):
            return
        original = self._found_empty.pop(WHOLE, None)
        if jsonc.comments(text) == jsonc.comments(original or "") and self._is_bare(original):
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
                text = jsonc.add(text, self._parse(text), name, default)
        return text

    def _is_bare(self, text: str | None) -> bool:
        return self._parse(text).value in ({}, self._defaults)

    def _values_along(self, keys: Sequence[str | int]) -> list[jsonc.JsonValue]:
        """The root, then the value at each key, for as long as there is one."""
        along = [self._parse(self.text)]
        for key in keys:
            member = along[-1].members[key] if isinstance(key, int) else jsonc.member_named(along[-1], key)
            if not member:
                break
            along.append(member.node)
        return along

    def _parse(self, text: str | None) -> jsonc.JsonValue:
        try:
            root = jsonc.parse(text if text and text.strip() else "{}")
        except json.JSONDecodeError as error:
            message = f"{self._name} is not valid JSON: {error.msg} (line {error.lineno})."
            raise MbError(message, _MEND) from None
        self._require(root, dict, "its top level")
        return root

    def _require(self, node: jsonc.JsonValue, kind: type, what: str) -> None:
        if not isinstance(node.value, kind):
            wanted = "an object" if kind is dict else "a list"
            raise MbError(f"In {self._name}, {what} is not {wanted}.", _MEND)
