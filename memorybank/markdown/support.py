"""The one check that a model has invented nothing in letter: no name, path, command, address or number.

It cannot tell whether a sentence is true. "Never use Redis" passes on a source that says "Use Redis".
"""

import functools
import re
from collections.abc import Collection, Iterator

from memorybank.markdown.dates import find_dates
from memorybank.words.languages import phrases_in
from memorybank.words.patterns import regex
from memorybank.words.terms import normal_form, unescaped

_ADDRESS = regex(r"\b[a-z][a-z+]+://[\w/.:@%#?&=+~-]*\w", re.ASCII)
_CODE = regex(r"`([^`\n]+)`")
_COMMAND = regex(r"[a-z][\w.-]*(?: +[\w./@:-]+)+", re.ASCII)
"""`npm run build`, but not `connect(host, port)`."""
_NUMBER = regex(r"\d+(?:\.\d+)*", re.ASCII)
_THOUSANDS = regex(r"(?<![\d.])\d{1,3}(?:,\d{3})+(?!\d)")
_WORD = regex(r"[\w$@/.-]*\w", re.ASCII)
_LIKE_A_NAME = regex(r"\w_|_\w|[a-z][A-Z]|[A-Z]{2}|[A-Za-z]\d|\w\.[A-Za-z]\w|^--|^[$@/]")
_LIKE_A_PATH = regex(r"^\.*/|\.[A-Za-z]\w*$")
"""Other words with a slash, such as `read/write`, may be lists."""
_PROPER_NAME = regex(
    r"""
    (?<=[^\W\d_A-Z]|,) \ ? [(*"]* (?<![A-Za-z]) ([A-Z][a-z]{2,})    # within a sentence: in **Redis**
    | [:|] [ *]+ ([A-Z][a-z]{2,}) (?= \** \ ? (?:[|,(\d] | \.?$) )  # all of a value: Cache: Redis
    """,
    re.VERBOSE | re.MULTILINE,
)
_TREE_LINE = regex(r"(?m)^([ \t│├└─|`+*-]*)([\w./@\[\]()-]+)`?(?=[ \t]*(?:$|[#(←:–—-]|//)|  )")
_WITH_UNIT = regex(r"[\d.]+([A-Za-z]+)")
"""`8GB`, where the source has `8 GB`."""


def _as_compared(text: str) -> str:
    """`12,000` is one number. `12，000` with a wide comma, which is normalised afterwards, is two."""
    return unescaped(normal_form(_THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)))


def _drawn_paths(text: str) -> Iterator[str]:
    """The paths that a drawing of folders spells, such as `scripts/deploy.sh` in this one.

    ├── scripts/
    │   └── deploy.sh
    """
    folders: list[tuple[int, str]] = []
    for line in _TREE_LINE.finditer(text):
        depth, name = len(line[1]), line[2]
        while folders and folders[-1][0] >= depth:
            folders.pop()
        path = f"{folders[-1][1]}/{name}" if folders else name
        folders.append((depth, path.rstrip("/")))
        if path != name:
            yield path


class Support:
    """What a text may draw on. Letter case does not count."""

    def __init__(self, source: str, dates: Collection[str] = ()) -> None:
        """`dates` are those that the source has without saying so, as `2025-03-17`."""
        self._source, self._given_dates = _as_compared(source), dates
        self._lower = "\n".join([self._source, *_drawn_paths(self._source)]).lower()
        self._words = set(_WORD.findall(self._lower))
        self._has = functools.cache(self._search)

    @functools.cached_property
    def _dates(self) -> set[str]:
        """Each day, and each month."""
        lines = (line for line in set(self._source.splitlines()) if _NUMBER.search(line))
        days = {found.date for line in lines for found in find_dates(line) if found.date}
        return {day[:length] for day in (*days, *self._given_dates) for length in (len("2025-03"), None)}

    @functools.cached_property
    def _numbers(self) -> set[str]:
        """With the start of each version, since a source that says `3.11.4` has said `3.11`."""
        numbers = set(_NUMBER.findall(self._source))
        versions = [number.split(".") for number in numbers if number.count(".") > 1]
        return numbers.union(".".join(parts[:length]) for parts in versions for length in (1, 2))

    def _search(self, name: str) -> bool:
        """Whether it stands in the source as more than part of a word. `JWTs` only needs `JWT`."""
        stem = re.sub(r"(?<=[A-Z])s$", "", name).lower()
        if stem in self._words:
            return True
        for found in re.finditer(rf"{re.escape(stem)}(?=s?(?![a-z0-9]))", self._lower):
            before = self._lower[found.start() - 1 : found.start()]
            if not (before.isascii() and before.isalnum()):
                return True
        return False

    def _has_command(self, command: str) -> bool:
        """Its words on one line, which may be wrapped, in their order. It may leave some out."""
        first, *others = map(re.escape, command.lower().split())
        return bool(re.search(first + "".join(rf"(?>.*?(?:\n\s*)?{word})" for word in others), self._lower))

    def _names_in(self, word: str, *, is_code: bool) -> Iterator[str]:
        """The parts of a word that the source must have. `API-based` only needs `API`."""
        if is_code or word.startswith("--") or ("/" in word and _LIKE_A_PATH.search(word)):
            yield word.removeprefix("./")
        elif word.count("/") > 1 and word.islower():
            yield from (part for part in re.split(r"[-/]", word) if part[:5] not in self._lower)
        elif amount := _WITH_UNIT.fullmatch(word):
            yield from [amount[1]] if _LIKE_A_NAME.search(amount[1]) else ()
        else:
            yield from (part for part in re.split(r"[-/]", word) if _LIKE_A_NAME.search(part))

    def _lacking(self, text: str, proper_names: bool) -> Iterator[str]:
        yield from (address for address in _ADDRESS.findall(text) if not self._has(address))
        text = _ADDRESS.sub(" ", text)
        for found in reversed(find_dates(text)):
            written = text[found.start : found.end]
            if written not in self._source and found.date not in self._dates:
                yield written
            text = f"{text[: found.start]} {text[found.end :]}"

        spans = _CODE.findall(text)
        code = {word for span in spans for word in _WORD.findall(span)}
        words = (word for word in _WORD.findall(text) if not (self._has(word) or _NUMBER.fullmatch(word)))
        names = [name for word in words for name in self._names_in(word, is_code=word in code)]
        unknown = [name for name in names if not self._has(name)]
        yield from unknown or (
            each for each in spans if _COMMAND.fullmatch(each) and not self._has_command(each)
        )
        yield from (number for number in _NUMBER.findall(text) if number not in self._numbers)
        if proper_names and not self._is_german(text):
            names = ["".join(groups) for groups in _PROPER_NAME.findall(text)]
            yield from (name for name in names if name[:5].lower() not in self._lower)

    def lacking(self, text: str, *, proper_names: bool = True) -> list[str]:
        """What the text names and the source does not. In a heading, any word may look like a proper name."""
        return list(dict.fromkeys(self._lacking(_as_compared(text), proper_names)))

    def _is_german(self, text: str) -> bool:
        """German gives every noun a capital. A short line may have too few words to tell by."""
        stop_words = set(phrases_in("de", "stop")).difference(phrases_in("en", "stop"))
        return len(stop_words.intersection(text.split())) > 1 or len(stop_words & self._words) > 8
