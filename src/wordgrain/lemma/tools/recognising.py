"""Noticing that a text is in another language than the model."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from wordgrain.progress import note

# For each bundled language, its name and common words that the others hardly have.
_LANGUAGES = {
    "en": ("English", "the of and that with this are were you have from not it they"),
    "es": ("Spanish", "el los las y una pero muy está había sus más hay ella cuando"),
    "ru": ("Russian", "и в не на что это он она как был"),
    "de": ("German", "der die und das ist nicht ein eine mit den ich sich auf wir"),
    "fr": ("French", "les et est une dans pour pas qui sont avec elle nous au je"),
    "it": ("Italian", "di che è per della gli sono più anche nel alla questo ho"),
    "pt": ("Portuguese", "não uma com os em um são foi ao você mas ele muito"),
    "pl": ("Polish", "się nie w jest że jak oraz przez był już są tego"),
    "cs": ("Czech", "že jsou jsem byl který také ve není jako už nebo při"),
    "sv": ("Swedish", "och att är inte som för på jag ett av till det"),
    "fi": ("Finnish", "että ei oli hän mutta ovat myös kun tämä kuin joka sekä"),
}
_CHARACTERS, _RECORDS = 4000, 100  # to look at
_FEWEST_HITS, _LEAST_SHARE, _LEAD = 2, 0.08, 4
_WORD = r"[^\W\d_]+"
_RUSSIAN_WORD, _OTHER_CYRILLIC = "[а-яё]+", "[\u0452-\u04ff]"


def likelier_language(text: str, language: str) -> str | None:
    """The code of a bundled language that the text is far more likely in than in this one."""
    words = Counter(re.findall(_WORD, text := text.lower()))
    hits = {code: sum(words[word] for word in common.split()) for code, (_, common) in _LANGUAGES.items()}
    if not text.isascii():
        is_russian = not re.search(_OTHER_CYRILLIC, text)
        hits["ru"] = is_russian * len(re.findall(_RUSSIAN_WORD, text))
        if 2 * hits["ru"] > words.total():
            return None if language == "ru" else "ru"
    best = max(hits, key=hits.__getitem__)
    return best if hits[best] >= max(_FEWEST_HITS, _LEAST_SHARE * words.total(), _LEAD * hits[language]) else None


def check_language(texts: Sequence[str], language: str | None) -> None:
    if language in _LANGUAGES:
        start = " ".join(text[:_CHARACTERS] for text in texts[:_RECORDS])[:_CHARACTERS]
        if code := likelier_language(start, language):
            note(f"the text looks {_LANGUAGES[code][0]}, but the model is {_LANGUAGES[language][0]}; use -m {code}")


def noting_language[Item](
    batches: Iterable[Item], language: str | None, texts_of: Callable[[Item], Sequence[str]]
) -> Iterator[Item]:
    """The same batches. The first that has any text is checked."""
    for batch in batches:
        if language and len(texts := texts_of(batch)):
            check_language(texts, language)
            language = None
        yield batch
