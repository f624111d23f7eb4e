"""The bundled models on ordinary text. No word here is listed anywhere for the sake of its test."""

import functools

import pytest

from wordgrain import Lemmatizer

load = functools.cache(Lemmatizer.load)

# A language, a text, and lemmas that it must have.
CASES = [
    ("en", "The geese swam and wept.", "goose swim weep"),
    ("en", "knives", "knife"),
    ("en", "indices", "index"),
    ("en", "atlases", "atlas"),
    ("en", "irises", "iris"),
    ("en", "She dared to go wading.", "dare wade"),
    ("en", "cached", "cache"),
    ("en", "They shred the straw.", "shred"),
    ("en", "a rusty saw", "saw"),
    ("en", "done", "do"),
    ("en", "talking", "talk"),
    ("en", "programmers", "programmer"),
    ("en", "Coffee Mugs", "mug"),
    ("en", "Storms Flooded Villages As Rivers Kept Rising", "storm river"),
    ("es", "durmieron", "dormir"),
    ("es", "supieron", "saber"),
    ("es", "Ellos acaban", "acabar"),
    ("es", "exámenes", "examen"),
    ("es", "tú subirás", "subir"),
    ("es", "Traiga dos sillas.", "traer"),
    ("es", "¿Vienes?", "venir"),
    ("ru", "Я люблю тебя.", "любить"),
    ("ru", "Я не имею права.", "иметь"),
    ("ru", "Не бойся.", "бояться"),
    ("ru", "Кошки спят.", "спать"),
    ("ru", "на стульях", "стул"),
    ("ru", "много яблок", "яблоко"),
    ("ru", "с вёдрами", "ведро"),
    ("ru", "Этого делать нельзя.", "нельзя"),
    ("de", "Schläfst du noch?", "schlafen"),
    ("de", "Rote Äpfel", "Apfel"),
    ("de", "die Gartenzäune", "Gartenzaun"),
    ("de", "Er schritt durch den Saal.", "schreiten"),
    ("de", "Er freut sich.", "sich"),
    ("fr", "Viendras-tu demain ?", "venir"),
    ("it", "il cuoco cuoce", "cuocere"),
    ("pt", "que eles protejam", "proteger"),
    ("pl", "Piszesz list?", "pisać"),
    ("pl", "Zgubiłam klucze.", "zgubić klucz"),
    ("fi", "viikonlopun", "viikonloppu"),
    ("sv", "t.ex.", "t.ex."),
]
# Those that the models still get wrong, each with the reason.
WRONG = [
    pytest.param("en", "hoodies", "hoodie", marks=pytest.mark.xfail(reason="the lexicon lacks the word")),
    pytest.param(
        "en", "The leaves fell.", "leaf fall", marks=pytest.mark.xfail(reason="training has `leaves` only as a verb")
    ),
    pytest.param(
        "en",
        "My uncle's bought a boat.",
        "have",
        marks=pytest.mark.xfail(reason="`has` is rare among the readings of `'s`"),
    ),
    pytest.param(
        "es", "Ella vacía la jarra.", "vaciar", marks=pytest.mark.xfail(reason="the lexicon has only the adjective")
    ),
    pytest.param(
        "ru", "Дети ели кашу.", "есть", marks=pytest.mark.xfail(reason="the tagger takes the verb for a noun")
    ),
]


@pytest.mark.parametrize(("language", "text", "lemmas"), CASES + WRONG)
def test_everyday_words(language, text, lemmas):
    assert set(lemmas.split()) <= {word.lemma for word in load(language).annotate(text)}
