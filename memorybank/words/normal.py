"""The forms in which text is compared. All of them start from one Unicode normal form.

Ids and stored hashes are made from `normal_words` and `without_markup`, so neither may ever change.
"""

import re
import unicodedata

from memorybank.words.patterns import regex

_OPENING_MARKS = regex(
    r"""
    [\s>]*                              # indentation and quoting
    (?: (?:[-*+] | \d+[.)] | \#+) \s+ )?  # a bullet, a number or a heading's marks
    (?: \\?\[ [ xX~-] \\?\] )?          # a task's box, which mdformat may have escaped
    """,
    re.VERBOSE,
)
_MARKUP = regex(r"[\s*_`~\\\x00-\x1f\ufffd]+")


_ESCAPE = regex(r"\\(?=[^\w\s]|_)")  # the backslash in `\*`
_EMPHASIS = regex(r"(?<![\w*])(\*{1,3}|_{1,3})(?=\w)([^*_]{1,300})\1(?![\w*])")
_SIGN_OF_CODE = regex(r"^\W*[-$%]|\w[_/=.]\w")


def normal_form(text: str) -> str:
    """NFKC, in which `é` is the same however it was typed, and `ＡＰＩ` is `API`."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def normal_words(text: str) -> str:
    """The words without case, emphasis or a full stop. Symbols stay: `C++` is not `C#`."""
    plain = normal_form(text).casefold().replace("`", "").replace("**", "")
    return " ".join(plain.split()).rstrip(".。")


def heading_words(title: str) -> str:
    """A heading's words alone, in lower case: `## 2. What's Left 🚧` gives `whats left`."""
    text = normal_form(title).casefold().replace("'", "").replace("’", "")
    return " ".join(re.findall(r"[^\W\d_]+", text))


def without_markup(text: str) -> str:
    """What a Markdown formatter leaves as it was, of one line, paragraph or list item.

    `- [ ] Use **two** locks` and `* [x] Use __two__ locks`, wrapped anywhere, both give `Usetwolocks`.
    """
    words = _OPENING_MARKS.sub("", normal_form(text), count=1)
    return _MARKUP.sub("", words).replace("&lt;", "<")


def unescaped(text: str) -> str:
    """Without the backslashes and entities that a formatter adds."""
    return _ESCAPE.sub("", text).replace("&lt;", "<")


def _is_code(word: str) -> bool:
    """Whether it is the likes of `-D`, `$HOME` or `src/App.js`, in which the case of a letter counts."""
    return bool(_SIGN_OF_CODE.search(word))


def exact_words(text: str) -> str:
    """What two statements must share to say the same: their words, and code letter for letter.

    Only emphasis, wrapping, escapes, a full stop and the case of prose make no difference.
    """
    words = []
    for at, part in enumerate(normal_form(text).split("`")):
        if at % 2:
            words += part.split()
            continue
        prose = _EMPHASIS.sub(r"\2", " ".join(unescaped(part).split()))
        words += (word if _is_code(word) else word.casefold() for word in prose.split())
    return " ".join(words).rstrip(" .。")
