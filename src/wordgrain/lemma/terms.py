"""Terms for search: one for each word, whatever its case and its context."""

from dataclasses import replace

from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.dictionary import Dictionary
from wordgrain.lemma.ranking import Engine
from wordgrain.lemma.reading import SPELLINGS, Readers
from wordgrain.lemma.text.characters import folding, is_word, plain_word
from wordgrain.lemma.text.texts import Texts, texts_from

_ACRONYM_LENGTH = 2  # A longer acronym is hardly ever also a form of a common word.


class Terms:
    """A text is put into lower case before anything else, and each of its words is lemmatized alone."""

    def __init__(self, engine: Engine, conventions: Conventions, dictionary: Dictionary | None) -> None:
        capitals = folding(engine.knowledge().characters)
        # `str.lower` does the rest far sooner. These are letters that the language lowers in its own way.
        self._own_cases = {point: small for point, small in capitals.items() if chr(point).lower() != chr(small)}
        entries = sorted(dictionary.entries.items()) if dictionary else []
        lowered = Dictionary({self._lowered(form): lemma for form, lemma in entries})
        self._engine, self._dictionary = engine, lowered
        conventions = replace(conventions, contractions=self._spelled_out(conventions.contractions))
        self._readers = Readers(engine, conventions, lowered if entries else None, finds_sentences=False)

    def _spelled_out(self, contractions: dict[str, list[str]]) -> dict[str, list[str]]:
        """Inside a contraction, a word that might be an acronym is none: the `ca` of `can't` becomes `can`.

        That does not hold for a possessive, such as `CA's`.
        """
        parts = list({part for own in contractions.values() for part in own if len(part) == _ACRONYM_LENGTH})
        meant = self._hiding_acronyms(parts, self._lemmas_alone(parts))
        return {
            written: own if written.endswith(("'s", "'")) else [meant.get(part, part) for part in own]
            for written, own in contractions.items()
        }

    def _hiding_acronyms(self, words: list[str], lemmas: list[str]) -> dict[str, str]:
        """The words whose lemmas would hide an acronym, as `be` would `ai`, with those lemmas.

        The lexicon has such a word with a capital, and does not give it that lemma.
        """
        short = {word: lemma for word, lemma in zip(words, lemmas, strict=True) if len(word) == _ACRONYM_LENGTH}
        listed = zip(short.items(), self._engine.lexicon.readings_of(list(short)), strict=True)
        return {
            word: lemma
            for (word, lemma), own in listed
            if any(reading.is_capital for reading in own) and all(reading.lemma != lemma for reading in own)
        }

    def _lowered(self, text: str) -> str:
        if not text.isascii() or ord("I") in self._own_cases:
            for point, small in self._own_cases.items():
                text = text.replace(chr(point), chr(small))
        return text.lower()

    def of_texts(self, given: list[str] | Texts, threads: int | None) -> list[list[str]]:
        """The terms of each text, or of each row."""
        strings = (
            map(given.decoded, given.rows[:-1], given.rows[1:], strict=True) if isinstance(given, Texts) else given
        )
        texts = texts_from([self._lowered(text) if isinstance(text, str) else text for text in strings])
        if isinstance(given, Texts) and given.bounds is not given.rows:
            texts = texts._replace(bounds=texts.rows[given.rows.searchsorted(given.bounds)])
        return self._readers.rows(texts, threads, SPELLINGS, self._of_words)

    def _lemmas_alone(self, words: list[str]) -> list[str]:
        """A lemma that the lexicon has only as a form of another, as it may a participle, is lemmatized again."""
        lemmas = [self._lowered(lemma) for [lemma] in self._engine.lemmatize([[word] for word in words])]
        listed = zip(lemmas, self._engine.lexicon.readings_of(lemmas), strict=True)
        forms = [lemma for lemma, own in listed if own and all(reading.lemma != lemma for reading in own)]
        again = dict(zip(forms, self._engine.lemmatize([[form] for form in forms]), strict=True))
        return [again.get(lemma, [lemma])[0] for lemma in lemmas]

    def _of_words(self, words: list[str]) -> list[str | None]:
        """For words in lower case. Punctuation has none."""
        spelled = {word: plain_word(word).rstrip(".") for word in words if is_word(word)}
        own = {word: self._dictionary.get(word) or self._dictionary.get(plain) for word, plain in spelled.items()}
        open_words = [word for word, plain in spelled.items() if not own[word] and _may_inflect(plain)]
        plain = [spelled[word] for word in open_words]
        lemmas = self._lemmas_alone(plain)
        acronyms = self._hiding_acronyms(plain, lemmas)
        own |= {word: lemma for word, lemma in zip(open_words, lemmas, strict=True) if spelled[word] not in acronyms}
        return [self._lowered(own[word] or spelled[word]).casefold() if word in own else None for word in words]


def _may_inflect(word: str) -> bool:
    """An address, a handle or a technical name does not."""
    return not any(sign in word for sign in ".@#/+&")
