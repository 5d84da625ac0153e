"""A text as words: their normal form, their stems, the terms that it is found by, and its cue phrases."""

import functools
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from memorybank.words.languages import LANGUAGES, SPACELESS, phrases, phrases_for
from memorybank.words.patterns import regex

# The forms in which text is compared. All of them start from one Unicode normal form.
#
# Ids and stored hashes are made from `normal_words` and `without_markup`, so neither may ever change.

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


# The one stemmer: Snowball's, for the language of the text that a word stands in.

ENGLISH = "english"

_OF_OTHER_SCRIPTS = {
    "CYRILLIC": ("russian", "serbian"),
    "GREEK": ("greek",),
    "ARMENIAN": ("armenian",),
    "HEBREW": ("yiddish",),
    "ARABIC": ("arabic", "persian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "TAMIL": ("tamil",),
}
"""The languages of each script but Latin, the likeliest first."""
_NOT_LATIN = {language for languages in _OF_OTHER_SCRIPTS.values() for language in languages}
_LEAST_EVIDENCE = 3
"""A text with fewer different small words of a language than this is not taken to be in it."""


def language_of(words: Iterable[str]) -> str:
    """The language whose commonest words are the most frequent among these, or else English."""
    from memorybank.words.languages.commonest import COMMONEST

    counts = Counter(words)
    scores = {ENGLISH: 0}
    for language, commonest in COMMONEST.items():
        found = [counts[word] for word in commonest.split() if word in counts]
        if language == ENGLISH or len(found) >= _LEAST_EVIDENCE:
            scores[language] = sum(found)
    return max(scores, key=scores.__getitem__)


def _snowball(word: str, language: str) -> str:
    import Stemmer

    # Making a stemmer is cheap, and one may not be shared among threads, which the MCP server has.
    return str(Stemmer.Stemmer(language, 0).stemWord(word))


def _without_accents(word: str) -> str:
    if word.isascii():
        return word
    return "".join(char for char in unicodedata.normalize("NFD", word) if not unicodedata.combining(char))


@functools.lru_cache(maxsize=2**16)
def stem(word: str, language: str = ENGLISH) -> str:
    """The stem of a word in lower case. A word in another script than the language's goes by its script."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if languages := _OF_OTHER_SCRIPTS.get(script):
        return _snowball(word, language if language in languages else languages[0]) or word
    if script != "LATIN":
        return word
    return _without_accents(_snowball(word, ENGLISH if language in _NOT_LATIN else language)) or word


# The one term splitter: a text's words, and the terms that they are found by.

# Thai, kana, Han and Hangul, which put no spaces between words or glue their particles on.
_UNSPACED = "\u0e01-\u0e4e\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3"
_HIRAGANA, _HAN = ("\u3041", "\u309f"), ("\u3400", "\u9fff")
# Accents and vowel signs, which `\w` leaves out.
_COMBINING = "\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0b82-\u0bcd\u3099\u309a"
_WORD = regex(
    rf"""
    [^\W_]++ (?> (?: [{_COMBINING}]++ [^\W_]*+ )* )
    (?: (?<=[A-Za-z]) (?: \+\+ | \# | ['’]t ) (?!\w) )?    # C++, C#, can't
    """,
    re.VERBOSE,
)
_NAME_PART = regex(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
"""`parseURLs2` is `parse`, `URLs` and `2`."""


class Term(NamedTuple):
    """A term, and the part of a word that it comes from."""

    text: str
    start: int
    end: int


_UNSPACED_RUN = regex(f"([{_UNSPACED}]+)")


def words_of(text: str) -> list[str]:
    """All of the words, in lower case. In scripts that have no spaces, each character counts as one."""
    text = normal_form(text).casefold()
    if not text.isascii():
        text = _UNSPACED_RUN.sub(lambda run: f" {' '.join(run[0])} ", text.replace("’", "'"))
    return _WORD.findall(text)


def stems_of(text: str) -> list[str]:
    """The stem of each of the words."""
    return list(map(stem, words_of(text)))


def _character_pairs(run: str) -> Iterator[Term]:
    """Each two neighbouring characters, and each Han character, which is often a word by itself."""
    for at, character in enumerate(run):
        if len(run) == 1 or _HAN[0] <= character <= _HAN[1]:
            yield Term(character, at, at + 1)
        pair = run[at : at + 2]
        only_grammar = _HIRAGANA[0] <= min(pair) and max(pair) <= _HIRAGANA[1]
        if len(pair) == 2 and not only_grammar:
            yield Term(pair, at, at + 2)


def _is_acronym(word: str) -> bool:
    """`MIT` and `IT` are names, though they spell small words."""
    return len(word) > 1 and word.isupper()


def _spaced_terms(word: str, language: str | None) -> Iterator[Term]:
    """The stem of the word and, if it is a name such as `retryJob`, of each of its parts."""
    if word.endswith(("'t", "’t")):
        return
    places = [(0, len(word))]
    parts = list(_NAME_PART.finditer(word)) if word.isascii() and not word.islower() else []
    if len(parts) > 1:
        places += [part.span() for part in parts if len(part[0]) > 1]
    for start, end in places:
        written = word[start:end]
        lower = written.casefold()
        if lower not in phrases_for("stop", language) or _is_acronym(written):
            yield Term(stem(lower, language or ENGLISH), start, end)


@functools.lru_cache(maxsize=50_000)
def _terms_of_word(word: str, language: str | None) -> tuple[Term, ...]:
    """A word may mix scripts, as `JWT認証` does."""
    runs = _UNSPACED_RUN.split(word) if max(word) >= _UNSPACED[0] else [word]
    found, offset = [], 0
    for index, run in enumerate(runs):
        if run:
            is_unspaced = index % 2 == 1
            inner = _character_pairs(run) if is_unspaced else _spaced_terms(run, language)
            found += [Term(text, offset + start, offset + end) for text, start, end in inner]
        offset += len(run)
    return tuple(found)


def terms(text: str, language: str | None = None) -> list[str]:
    """What the text is found by, in order and with repeats. Stop words have no terms.

    Where the language is not known, words are stemmed as English, and every language's stop words go.
    """
    words = _WORD.findall(normal_form(text))
    return [term.text for word in words for term in _terms_of_word(word, language)]


def terms_in_each(text: str, languages: Sequence[str]) -> list[tuple[str, ...]]:
    """Each term of the text, as each of the languages stems it. One language's stop word is left out."""
    found = []
    for word in _WORD.findall(normal_form(text)):
        stems_at = defaultdict(list)
        for language in languages:
            for term in _terms_of_word(word, language):
                stems_at[term.start, term.end].append(term.text)
        found += [tuple(stems) for stems in stems_at.values() if len(stems) == len(languages)]
    return found


def without_filler(question: str, languages: Sequence[str]) -> str:
    """The question less the words that it has only because it is one, such as `actually` or `为什么`."""
    filler: set[str] = set()
    for language in languages:
        filler |= phrases_for("asking", language)
    question = normal_form(question)
    spaceless = [phrase for phrase in filler if phrase >= SPACELESS]
    for phrase in sorted(spaceless, key=lambda phrase: (-len(phrase), phrase)):
        question = question.replace(phrase, " ")

    def unless_filler(word: re.Match[str]) -> str:
        return "" if word[0].casefold() in filler and not _is_acronym(word[0]) else word[0]

    return _WORD.sub(unless_filler, question)


def _wanted_parts(
    word: re.Match[str], is_wanted: Callable[[str], bool], languages: Sequence[str]
) -> list[tuple[int, int]]:
    normal = normal_form(word[0])
    parts = []
    for language in languages:
        for term in _terms_of_word(normal, language):
            if is_wanted(term.text):
                parts.append((word.start() + term.start, word.start() + term.end))
    if parts and normal != word[0]:
        return [word.span()]  # places in the normal form are no places in the text
    return sorted(parts)


def highlights(
    text: str, is_wanted: Callable[[str], bool], languages: Sequence[str] = (ENGLISH,)
) -> list[tuple[int, int]]:
    """The ranges of the text, as it is written, that have a wanted term in any of the languages."""
    ranges: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        for start, end in _wanted_parts(word, is_wanted, languages):
            if ranges and start <= ranges[-1][1]:  # it touches the range before it, so they become one
                start, end_before = ranges.pop()
                end = max(end, end_before)
            ranges.append((start, end))
    return ranges


# Find the words that signal a reason, a rule, a failure or routine, in any of the listed languages.

_LONGEST_OPENER = 24


class _Cue(NamedTuple):
    stems: str
    """With a space before and after each, so that only whole words match."""
    topic: str


class _Lexicon:
    """The phrases of one family. Looked up word by word, since one pattern for all is slow to compile."""

    def __init__(self, family: str) -> None:
        self.by_first_stem: dict[str, list[_Cue]] = defaultdict(list)
        self.topics_of_spaceless: dict[str, list[str]] = defaultdict(list)
        for name in LANGUAGES["en"]:
            if name.startswith(f"{family}."):
                for phrase in phrases(name):
                    self._add(phrase, name.removeprefix(f"{family}."))

    def _add(self, phrase: str, topic: str) -> None:
        if phrase[0] >= SPACELESS:
            self.topics_of_spaceless[phrase].append(topic)
        else:
            stems = stems_of(phrase)
            self.by_first_stem[stems[0]].append(_Cue(f" {' '.join(stems)} ", topic))

    @functools.cached_property
    def spaceless(self) -> re.Pattern[str]:
        longest_first = sorted(self.topics_of_spaceless, key=lambda phrase: (-len(phrase), phrase))
        return re.compile("|".join(longest_first))


_lexicon = functools.cache(_Lexicon)


def cues(text: str, family: str = "cue", stems: list[str] | None = None) -> dict[str, int]:
    """For each topic of the family, such as `reason` for `cue.reason`, how many of its phrases occur.

    `stems` are the text's, for a caller that has them already.
    """
    lexicon = _lexicon(family)
    stems = stems_of(text) if stems is None else stems
    spaced = f" {' '.join(stems)} "
    found = set()
    for first in lexicon.by_first_stem.keys() & stems:
        for phrase, topic in lexicon.by_first_stem[first]:
            if phrase in spaced:
                found.add((topic, first))
    if not text.isascii() and max(filter(str.isalpha, set(text)), default="") >= SPACELESS:
        for spaceless in lexicon.spaceless.findall(normal_form(text)):
            found.update((topic, spaceless) for topic in lexicon.topics_of_spaceless[spaceless])
    counts: dict[str, int] = {}
    for topic, _ in found:
        counts[topic] = counts.get(topic, 0) + 1
    return counts


@functools.cache
def _openers(topic: str) -> tuple[str, ...]:
    return tuple(phrase if phrase[0] >= SPACELESS else f"{phrase} " for phrase in phrases(topic))


def opens_with(text: str, topic: str) -> bool:
    """Whether the text begins with one of the topic's phrases."""
    opening = normal_form(text[:_LONGEST_OPENER]).lower()
    return re.sub("[,'’]", " ", opening).startswith(_openers(topic))
