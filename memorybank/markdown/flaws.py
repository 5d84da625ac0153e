"""What is wrong or wasteful in one file, and what it links to."""

import re
from collections.abc import Iterator

from memorybank.markdown.outline import Mark
from memorybank.markdown.prompts import is_prompt
from memorybank.markdown.spans import Located
from memorybank.words.languages import phrases, phrases_in

_LINK = re.compile(r"(!?)\[[^\[\]]{0,300}\]\(\s*(?:<([^<>]{1,500})>|([^\s()]{1,500}))(?:\s+\"[^\"]*\")?\s*\)")
_SAMPLE = 20_000
_LEAST_LETTERS = 200


def _conflicts(located: Located) -> Iterator[Mark]:
    opened = -1
    for at, line in enumerate(located.lines):
        if line.startswith("<<<<<<< "):
            opened = at
        elif line.startswith(">>>>>>> ") and opened >= 0:
            if not all(inner in located.code for inner in range(opened, at + 1)):
                yield Mark("conflict-markers", opened, "")
            opened = -1


def _unfilled(located: Located) -> Iterator[Mark]:
    """The first prompt with nothing else under its heading, or a file with no text at all."""
    if not located.spans:
        yield Mark("unfilled-template", 0, "")
    prompt, filled = -1, False
    for span in (*located.spans, None):
        if span is None or (span.kind == "heading" and prompt >= 0 and not filled):
            if prompt >= 0 and not filled and not (span and re.match(r"\d{4}\D", span.text)):
                yield Mark("unfilled-template", prompt, "")
                return
            prompt = -1
        elif span.kind == "heading":
            prompt, filled = -1, False
        elif span.kind in ("paragraph", "item") and is_prompt(located.lines[span.start]):
            prompt = span.start if prompt < 0 else prompt
        elif span.kind != "rule":
            filled = True


def _mostly_foreign(located: Located) -> bool:
    prose = "".join(line for at, line in enumerate(located.lines) if at not in located.code)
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


def find_flaws(located: Located) -> list[Mark]:
    flaws = [*_conflicts(located), *_unfilled(located)]
    if located.closer:
        flaws.append(Mark("open-fence", located.unclosed, located.closer))
    elif [span.kind for span in located.spans] == ["code"]:
        flaws.append(Mark("fenced-file", located.spans[0].start, ""))
    if _mostly_foreign(located):
        flaws.append(Mark("non-english", 0, ""))
    return flaws


def find_links(located: Located) -> list[Mark]:
    """The links and images that point at files, as against the web or a place on the page."""
    links = []
    for at, line in enumerate(located.lines):
        if "](" in line and at not in located.code:
            for image, bracketed, plain in _LINK.findall(re.sub(r"`[^`]*`", "code", line)):
                target = re.sub(r"(?::\d[\d:-]*)?(?:[#?].*)?$", "", bracketed or plain)
                if target and ":" not in target and not target.startswith("//"):
                    links.append(Mark("image" if image else "link", at, target))
    return links
