"""Cut Markdown into passages: the least that can be shown alone, each knowing what it stands under."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.lines import harmless
from memorybank.markdown.spans import Block, Located, parse_document
from memorybank.markdown.statements import sentences

_BULLET = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)])(?:\s|$)")
_TABLE_RULE = re.compile(r"[\s|:-]+")
_WRAPPER = re.compile(r"\s*(`{3,}|~{3,})(?:markdown|md)[ \t]*\n", re.IGNORECASE)
_LONG = 300
"""A paragraph or list item of more characters than this is cut into its sentences."""
_LONGEST_LABEL = 120


class Passage(NamedTuple):
    line: int
    """From 0."""
    text: str
    """As written, with the blank line that follows it. It ends a line unless a sentence goes on there."""
    kind: str
    """heading, label (a line that introduces a list or a table), text, code, comment or front."""
    parent: int
    """The index of the heading, label, list item or first sentence that it needs above it, or -1."""


def ancestors(passages: list[Passage], at: int) -> Iterator[int]:
    """From the nearest outwards."""
    while (at := passages[at].parent) >= 0:
        yield at


def _sentences(text: str) -> list[str]:
    """The text in slices that join up again."""
    starts: list[int] = []
    at = 0
    for sentence in sentences(text) if len(text) > _LONG else ():
        if (found := text.find(sentence, at)) >= 0 and sentence.strip():
            at = found + len(sentence)
            # The `1.` of a numbered item is no sentence.
            if not starts or found - starts[-1] > 8:
                starts.append(found)
    starts[:1] = [0]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


class _Cutter:
    def __init__(self, document: Located) -> None:
        self.passages: list[Passage] = []
        self._document, self._lines = document, document.lines
        self._headings = [(0, -1)]
        self._label, self._labelled = -1, ""

    def _text(self, start: int, end: int) -> str:
        text = "".join(self._lines[start:end]).rstrip()
        spaced = not self._lines[end - 1].strip() or not "".join(self._lines[end : end + 1]).strip()
        return text + ("\n\n" if spaced else "\n")

    def _add(self, line: int, text: str, kind: str, parent: int) -> int:
        self.passages.append(Passage(line, text, kind, parent))
        return len(self.passages) - 1

    def _prose(self, start: int, end: int, parent: int) -> None:
        """A paragraph, a quote or a list item with the items nested in it."""
        lines, code = self._lines, self._document.code
        starts = [
            at
            for at in range(start, end)
            if at == start
            or (at not in code and (_BULLET.match(lines[at]) or lines[at].startswith(("**", "|"))))
            or (lines[at].strip() and (at in code) != (at - 1 in code))
            or (lines[at].strip() and at not in code and not lines[at - 1].strip())
        ]
        items = [(-1, parent)]
        for first, last in zip(starts, [*starts[1:], end], strict=True):
            indent = len(lines[first]) - len(lines[first].lstrip())
            while items[-1][0] >= indent:
                items.pop()
            text, kind = self._text(first, last), "code" if first in code else "text"
            opening, *rest = _sentences(text) if kind == "text" else [text]
            lead = self._add(first, opening, kind, items[-1][1])
            items.append((indent, lead))
            for sentence in rest:
                first += self.passages[-1].text.count("\n")
                self._add(first, sentence, kind, lead)

    def _heading(self, line: int, text: str, level: int) -> None:
        while self._headings[-1][0] >= level:
            self._headings.pop()
        self._headings.append((level, self._add(line, text, "heading", self._headings[-1][1])))

    def _digest(self, block: Block) -> None:
        """Its markers are left out, and its first line stands above the rest."""
        inner = [
            at for at in range(block.start, block.end) if not self._lines[at].lstrip().startswith("<!--")
        ]
        if inner:
            while block.level and self._headings[-1][0] >= block.level:
                self._headings.pop()
            lead = self._add(inner[0], self._text(inner[0], inner[0] + 1), "label", self._headings[-1][1])
            if body := [at for at in inner[1:] if self._lines[at].strip()]:
                self._prose(body[0], body[-1] + 1, lead)

    def cut(self, block: Block, following: str) -> None:
        text, above = self._text(block.start, block.end), self._headings[-1][1]
        if block.kind != self._labelled:
            self._label, self._labelled = -1, ""
        parent = max(above, self._label)
        if block.kind == "heading":
            self._heading(block.start, text, block.level)
        elif block.kind == "digest":
            self._digest(block)
        elif block.kind == "row" and self._label >= 0 and _TABLE_RULE.fullmatch(text):
            label = self.passages[self._label]
            self.passages[self._label] = label._replace(text=label.text + text)
        elif (block.kind == following == "row" and self._label < 0) or (
            (block.kind, following) in (("paragraph", "item"), ("paragraph", "code"))
            and len(text) <= _LONGEST_LABEL
            and text.rstrip().endswith((":", "：", "**"))
        ):
            self._label, self._labelled = self._add(block.start, text, "label", above), following
        elif block.kind in ("code", "html", "front"):
            hidden = text.lstrip().startswith("<!--") and text.rstrip().endswith("-->")
            kind = "front" if block.kind == "front" else "comment" if hidden else "code"
            if block.start == self._document.unclosed:
                text = f"{text.rstrip()}\n{self._document.closer}\n\n"
            self._add(block.start, text, kind, parent)
        elif block.kind != "rule":
            self._prose(block.start, block.end, parent)


def _unwrapped(text: str) -> Located:
    """An agent may have pasted the whole file in a `markdown` fence, which is then left out."""
    if opening := _WRAPPER.match(text):
        text = "\n" * opening[0].count("\n") + text[opening.end() :]
        inner = parse_document(text)
        if inner.closer and inner.lines[inner.unclosed].strip() == opening[1]:
            text = "".join("\n" if at == inner.unclosed else line for at, line in enumerate(inner.lines))
    return parse_document(text)


def cut(text: str) -> list[Passage]:
    """The passages in order. They hold all of the text but for rules and digests' markers."""
    document = _unwrapped(harmless(text))
    cutter = _Cutter(document)
    following = [*(block.kind for block in document.blocks[1:]), ""]
    for block, kind in zip(document.blocks, following, strict=False):
        cutter.cut(block, kind)
    return cutter.passages
