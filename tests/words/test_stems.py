import pytest
import Stemmer

from memorybank.words.languages.commonest import COMMONEST
from memorybank.words.terms import language_of, stem, words_of

ALONE_IN_ITS_SCRIPT = {"greek": "ανθρώπων", "armenian": "աշխատանքների", "yiddish": "קינדער", "tamil": "மரங்கள்"}
LANGUAGES = [name for name in Stemmer.algorithms() if "porter" not in name]


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_of_snowball_is_reached(language):
    if word := ALONE_IN_ITS_SCRIPT.get(language):
        assert stem(word) == Stemmer.Stemmer(language).stemWord(word) != word
    else:
        assert language_of(words_of(COMMONEST[language])) == language


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Die Rechnungen werden nicht mit der Post verschickt.", "german"),
        ("Las facturas se envían con el correo y por fax.", "spanish"),
        ("Сервер не отвечает, и это плохо для нас.", "russian"),
        ("The die is cast in der Mitte.", "english"),
        ("", "english"),
    ],
)
def test_a_language_is_known_by_several_of_its_small_words(text, language):
    assert language_of(words_of(text)) == language


def test_a_word_in_another_script_is_stemmed_by_its_script():
    assert (stem("серверами", "german"), stem("caching", "russian")) == ("сервер", "cach")
    assert (stem("認証"), stem("404")) == ("認証", "404")


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Die Häuser werden nicht mit der Karte verknüpft.", "Hauses"),
        ("Las facturas se envían con el correo y por fax.", "enviamos"),
    ],
)
def test_a_bank_is_found_by_another_form_of_its_word(project, text, query):
    project.put("a.md", f"{text}\n")
    project.put("b.md", "The rest of the bank is in English.\n")
    (result,) = project.json("search", query)["results"]
    assert result["text"] == text and len(result["highlights"]) == 1
