"""Recognise what an agent writes in place of text that it did not copy out.

[Previous content continues...]
<!-- rest of the file unchanged -->
...
"""

from memorybank.words.terms import cues, words_of

_MOST_WORDS = 20
_EMPHASIS = "*_`\\ "
_ELLIPSES = ("...", "…")
_OPENERS = ("[", "(", "<", "{", "/*", "（", "【")
_CLOSERS = ("]", ")", ">", "}", "*/", "）", "】")


def is_placeholder(text: str) -> bool:
    """A short aside that names the text left out or says that it is. Plain prose must do both."""
    text = text.strip(_EMPHASIS)
    words = words_of(text)
    if not words:
        return any(ellipsis in text for ellipsis in _ELLIPSES)
    if len(words) > _MOST_WORDS:
        return False
    is_bracketed = text.startswith(_OPENERS) and text.rstrip(".").endswith(_CLOSERS) and "](" not in text
    is_aside = is_bracketed or text.startswith(("//", *_ELLIPSES)) or text.endswith(_ELLIPSES)
    signs = cues(text, "elision")
    return len(signs) >= (1 if is_aside else 2)
