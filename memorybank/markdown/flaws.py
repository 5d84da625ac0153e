"""What is wrong or wasteful in one document, and what it links to."""

import re
from collections.abc import Iterator

from memorybank.markdown.outline import Mark
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.spans import Located
from memorybank.words.languages import phrases, phrases_in

_LINK = re.compile(r"(!?)\[[^\[\]]{0,300}\]\(\s*(?:<([^<>]{1,500})>|([^\s()]{1,500}))(?:\s+\"[^\"]*\")?\s*\)")
_SAMPLE = 20_000
_LEAST_LETTERS = 200


def _conflicts(document: Located) -> Iterator[Mark]:
    opened = -1
    for at, line in enumerate(document.lines):
        if line.startswith("<<<<<<< "):
            opened = at
        elif line.startswith(">>>>>>> ") and opened >= 0:
            if not all(inner in document.code for inner in range(opened, at + 1)):
                yield Mark("conflict-markers", opened, "")
            opened = -1


def _unfilled(document: Located) -> Iterator[Mark]:
    """The first prompt with nothing else under its heading, or a file with no text at all."""
    if not document.blocks:
        yield Mark("unfilled-template", 0, "")
    prompt, filled = -1, False
    for block in (*document.blocks, None):
        if block is None or (block.kind == "heading" and prompt >= 0 and not filled):
            if prompt >= 0 and not filled and not (block and re.match(r"\d{4}\D", block.text)):
                yield Mark("unfilled-template", prompt, "")
                return
            prompt = -1
        elif block.kind == "heading":
            prompt, filled = -1, False
        elif block.kind in ("paragraph", "item") and is_prompt(document.lines[block.start]):
            prompt = block.start if prompt < 0 else prompt
        elif block.kind != "rule":
            filled = True


def _mostly_foreign(document: Located) -> bool:
    prose = "".join(line for at, line in enumerate(document.lines) if at not in document.code)
    step = max(1, len(prose) // _SAMPLE * 2)
    sample = "".join(prose[at : at + 500] for at in range(0, len(prose), 500 * step))
    words = re.findall(r"[^\W\d_]+", sample.lower())
    letters = "".join(words)
    if len(letters) < _LEAST_LETTERS:
        return False
    if len(letters.encode("ascii", "ignore")) < 0.75 * len(letters):
        return True
    english, any_language = frozenset(phrases_in("en", "stop")), phrases("stop")
    common = [word in english for word in words if word in any_language]
    return len(common) >= 20 and sum(common) < len(common) / 2


def find_flaws(document: Located) -> list[Mark]:
    flaws = [*_conflicts(document), *_unfilled(document)]
    if document.closer:
        flaws.append(Mark("open-fence", document.unclosed, document.closer))
    elif [block.kind for block in document.blocks] == ["code"]:
        flaws.append(Mark("fenced-file", document.blocks[0].start, ""))
    if _mostly_foreign(document):
        flaws.append(Mark("non-english", 0, ""))
    return flaws


def find_links(document: Located) -> list[Mark]:
    """The links and images that point at files, as against the web or a place on the page."""
    links = []
    for at, line in enumerate(document.lines):
        if "](" in line and at not in document.code:
            for image, bracketed, plain in _LINK.findall(re.sub(r"`[^`]*`", "code", line)):
                target = re.sub(r"(?::\d[\d:-]*)?(?:[#?].*)?$", "", bracketed or plain)
                if target and ":" not in target and not target.startswith("//"):
                    links.append(Mark("image" if image else "link", at, target))
    return links
