"""Cut Markdown into whole statements: sentences and clauses, each with what it needs to make sense."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memorybank.markdown.lines import is_filler, split_lines, with_line_end
from memorybank.markdown.spans import parse_document
from memorybank.words.cues import opens_with

_BULLET = re.compile(r"[ \t>]*(?:[-*+]|\d+[.)])(?:\s+|$)")
_HEADING = re.compile(r" {0,3}(#{1,6})\s")
_MAYBE_CODE = re.compile(r"```|~~~|\n {0,3}<|\n(?:#[^\n]*+|[ \t]*+)\n(?: {4}|\t)")
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)\s+(?=[A-ZА-Я*`\"])|(?<=[。！？])\s*(?=[^\s）」*])"
)
_SEMICOLON, _DASH = re.compile(r"(?<=;) |(?<=；)"), re.compile(r" (?=(?:—|--) )")
_LABEL = re.compile(
    r"\*\*[^*]{1,100}?(?:[:：.]\*\*|\*\*(?: ?\([^()]{0,60}\))?(?:\s?[:：]| [-–—]+ |$))\s*"
    r"|(?:[^\W\d]{1,20}[ -]){0,2}[^\W\d]{1,12}(?::(?: |$)|：)"
    r"|`[^`]{1,60}`(?: \w+)?(?::| [-–—]+) "
)
_DECORATION = re.compile(r"(`[^`]*`)|\*\*|[\u2600-\u2712\u2728\u2b50\ufe0f\u200d\U0001f300-\U0001faff]")
_LINK = re.compile(r"\[(`?)([^\[\]`]{1,200})\1\]\(([^()\s]{1,300})\)")
_TICKED = re.compile(r"(?:(?:\[[xX]\]|[✅✓✔\ufe0f])\s*)+")
_OPEN_TASK = ("[ ]", "[~]", "[-]")
_LONG_SENTENCE, _SHORT_CLAUSE = 140, 45
_LONGEST_UNBALANCED = 2000


class Statement(NamedTuple):
    line: int
    text: str
    """Word for word, but without emphasis, emoji and links that only repeat their text."""
    heading: str
    """The nearest heading above it."""
    leads: tuple[str, ...] = ()
    """What it stands under, from the outside in: headings, lead-in lines, outer items and its label."""
    follows: bool = False
    """Whether it means nothing without the statement before it."""


def _cut(text: str, ends: re.Pattern[str], shortest: int = 0) -> Iterator[str]:
    start = 0
    for end in ends.finditer(text):
        part = text[start : end.start()]
        opened = part.count("(") + part.count("（") > part.count(")") + part.count("）")
        inside = part.count("`") % 2 or part.count("**") % 2 or opened
        if (not inside or len(part) > _LONGEST_UNBALANCED) and min(
            len(part), len(text) - end.end()
        ) >= shortest:
            yield part
            start = end.end()
    if text[start:]:
        yield text[start:]


def sentences(text: str) -> Iterator[str]:
    """Sentences, never cut inside a code span, bold text or brackets."""
    return _cut(text, _SENTENCE_END)


def plain(text: str) -> str:
    """The text without what only decorates it."""
    if "](" in text:
        text = _LINK.sub(lambda m: m[1] + m[2] + m[1] if m[2].partition(":")[0] in m[3] else m[0], text)
    return " ".join(_DECORATION.sub(r"\1", text).split())


def _clauses(sentence: str) -> Iterator[str]:
    """Two dashes enclose an aside, and what stands before it is not whole without what follows."""
    shortest = _SHORT_CLAUSE if sentence.isascii() else 30
    for clause in _cut(sentence, _SEMICOLON, shortest):
        yield from _cut(clause, _DASH, shortest) if len(list(_cut(clause, _DASH))) == 2 else [clause]


def _parts(text: str) -> list[str]:
    """Sentences, with the long ones in clauses. A "but" stays with what it qualifies."""
    parts: list[str] = []
    for sentence in sentences(text):
        for part in _clauses(sentence) if len(sentence.encode()) > _LONG_SENTENCE else [sentence]:
            qualifies = opens_with(part.lstrip("—- "), "qualifying")
            if parts and qualifies and len(parts[-1]) < _LONGEST_UNBALANCED:
                parts[-1] += f" {part}"
            else:
                parts.append(part)
    return parts


class _Paragraph(NamedTuple):
    line: int
    indent: int
    """-1 for a paragraph that is no list item."""
    lines: list[str]
    level: int = 0
    """Above 0 for a heading."""


def _starts_anew(line: str, above: _Paragraph) -> bool:
    """Markdown joins these lines to the text above them, but their writers did not mean it to."""
    if line.startswith("**"):
        return above.indent >= 0 or bool(_LABEL.match(line.strip()))
    return line[0].isalpha() and not line[0].islower() and bool(_LABEL.match(line.strip()))


def _not_prose(text: str) -> set[int]:
    """The lines of code and HTML. Most entries can have none, and are spared the parser."""
    if not _MAYBE_CODE.search(f"\n\n{with_line_end(text)}"):
        return set()
    document = parse_document(f"\n{text}")
    html = (at for block in document.blocks if block.kind == "html" for at in range(block.start, block.end))
    return {at - 1 for at in (*document.code, *html)}


def _paragraphs(text: str) -> list[_Paragraph]:
    """The headings, paragraphs, table rows and list items, however they are nested."""
    found: list[_Paragraph] = []
    fresh, skipped = True, _not_prose(text)
    for at, line in enumerate(split_lines(text)):
        bullet = _BULLET.match(line)
        words = line[bullet.end() if bullet else 0 :].strip().lstrip("> ")
        if words.startswith("|") and not words.strip("|:- ") and found:
            found.pop()  # the table's header
        elif at in skipped or is_filler(line) or not words or words.startswith(("```", "~~~", "<!--")):
            fresh = True
        elif heading := _HEADING.match(line):
            found.append(_Paragraph(at, -1, [line[heading.end() :]], len(heading[1])))
            fresh = True
        else:
            if bullet or fresh or not found or words.startswith("|") or _starts_anew(line, found[-1]):
                indent = len(line) - len(line.lstrip())
                found.append(_Paragraph(at, indent if bullet or indent else -1, []))
            found[-1].lines.append(words)
            fresh = False
    return found


def _labelled(text: str) -> tuple[str, str]:
    """The label of `**Label**: text`, if there is one, and the text."""
    if ticked := _TICKED.match(text):
        text = text[ticked.end() :]
    label = _LABEL.match(text)
    if not label or label[0].count("`") % 2:
        return "", plain(text)
    return plain(label[0]).rstrip(":：.-–— "), plain(text[label.end() :])


class _Reader:
    """Walks the blocks, and keeps track of what each paragraph stands under."""

    def __init__(self) -> None:
        self._headings: list[tuple[int, str]] = []
        self._outer: list[tuple[int, str]] = []

    def heading(self, level: int, text: str) -> None:
        self._headings = [*(h for h in self._headings if h[0] < level), (level, plain(text))]
        self._outer = []

    def paragraph(self, paragraph: _Paragraph) -> Iterator[Statement]:
        text = " ".join(paragraph.lines)
        if text.startswith("|"):
            text = " | ".join(cell.strip() for cell in text.strip("|").split("|"))
        label, rest = _labelled(text)
        # A label alone on its line holds for the paragraphs below it, until the next label.
        depth = -2 if paragraph.indent < 0 and label else paragraph.indent
        self._outer = [outer for outer in self._outer if outer[0] < depth]
        leads = [lead for _, lead in (*self._headings, *self._outer)] + [label] * bool(label and rest)
        parts = _parts(rest) if rest else [label] * (paragraph.indent >= 0)
        self._outer.append((depth if not rest else paragraph.indent, label or (parts[0] if parts else "")))
        if paragraph.indent < 0 and rest and not label and not rest.endswith((":", "：")):
            self._outer.pop()
        if text.startswith(_OPEN_TASK):
            return
        heading = self._headings[-1][1] if self._headings else ""
        for part in parts:
            follows = part.startswith(("— ", "-- ")) or opens_with(part, "dangling")
            if any(map(str.isalnum, part)):
                yield Statement(paragraph.line, part, heading, tuple(leads), follows)


def statements(text: str) -> Iterator[Statement]:
    """The statements of the text's prose. Code, HTML, open tasks and a table's header yield none."""
    reader = _Reader()
    for paragraph in _paragraphs(text):
        if paragraph.level:
            reader.heading(paragraph.level, paragraph.lines[0])
        else:
            yield from reader.paragraph(paragraph)
