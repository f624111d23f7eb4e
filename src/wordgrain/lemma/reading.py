"""Raw text through the splitter, the engine and the user's dictionary, on as many cores as there is work for."""

import functools
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.jit.memory import I32
from wordgrain.lemma.conventions import Conventions
from wordgrain.lemma.dictionary import Dictionary
from wordgrain.lemma.ranking import Engine, PassageReader
from wordgrain.lemma.text.characters import plain_word
from wordgrain.lemma.text.kernels import lists, overruling
from wordgrain.lemma.text.rules import make_rules
from wordgrain.lemma.text.splitting import THE_END, Splitter
from wordgrain.lemma.text.texts import Texts
from wordgrain.lemma.text.words import Derivation
from wordgrain.threads import map_on_cores, thread_count

# A thread takes so many bytes at a time. Less than twice that is not worth a second one.
_SHARE = 1 << 17
LEMMAS, SPELLINGS = "lemmas", "spellings"


class Depth(IntEnum):
    """How much is worked out."""

    WORDS, LEMMAS, TAGS = range(3)


class Reader:
    """For one thread at a time. While it reads, `passage` has some whole sentences, and `words` their words."""

    def __init__(self, splitter: Splitter, engine: Engine, dictionary: Dictionary | None) -> None:
        self._splitter, self._engine, self._dictionary = splitter, engine, dictionary
        self.passage, self.words, self._settled = splitter.passage, splitter.words, 1
        self._row_bounds = np.zeros(1, np.int64)
        self.continues_row = False  # whether the passage's first row was also the last one of the passage before

    @functools.cached_property
    def _analyse(self) -> PassageReader:
        return self._engine.passage_reader()

    def _settle_new_words(self) -> None:
        """Give each its plain spelling, and its lemma from the dictionary."""
        words, first, past = self.words, self._settled, self.words.struct.count
        strings, own = words.strings(), words.struct
        unusual = (first + np.flatnonzero(own.are_unusual[first:past])).tolist()
        spelled = {word: plain for word in unusual if (plain := plain_word(strings[word])) != strings[word]}
        numbers = words.numbers_of(list(spelled.values()))
        own.spellings[list(spelled)] = numbers
        if self._dictionary is not None:
            get = self._dictionary.get
            found = {word: get(strings[word]) or get(spelled.get(word, "")) for word in range(first, past)}
            found = {word: lemma for word, lemma in found.items() if lemma}
            numbers = words.numbers_of(list(map(str, found.values())))
            own.own_lemmas[list(found)] = numbers
        self._settled, own.unusual_count = past, own.count > past

    def read(self, texts: Texts, depth: Depth) -> Iterator[None]:
        """Go from passage to passage."""
        first_row, self.continues_row = 0, False
        for done in self._splitter.passages(texts):
            if self._splitter.words is not self.words:
                self.words, self._settled = self._splitter.words, 1
            own = self.words.struct
            if own.unusual_count or (self._dictionary is not None and own.count > self._settled):
                self._settle_new_words()
            if depth:
                self._analyse(self.words, self.passage, depth == Depth.TAGS)
                overruling.overrule.raw(own.address, self.passage.address)
            last_row = len(texts.rows) - 2 if done == THE_END else int(np.searchsorted(texts.rows, done)) - 1
            self._row_bounds = texts.rows[first_row : last_row + 2]
            yield
            first_row, self.continues_row = last_row, True

    def column(self, name: str) -> np.ndarray:
        """A view of one of the passage's arrays, which the next passage overwrites."""
        return getattr(self.passage, name)[: self.passage.count]

    def strings(self, derive: Derivation | None = None) -> Sequence[str | None]:
        return self.words.strings() if derive is None else self.words.derived(derive)

    def extend_rows(self, rows: list[list[Any]], values: Sequence[Any], numbers: I32) -> None:
        """Add each word's value to the list of its row, unless it is None. `values` must be a list."""
        count = len(rows)
        lists.list_rows.raw(self.passage.address, id(values), numbers, self._row_bounds, id(rows))
        if self.continues_row:
            rows[count - 1] += rows.pop(count)


class Readers:
    """A lemmatizer's readers. Each call borrows one for each of its threads."""

    def __init__(
        self, engine: Engine, conventions: Conventions, dictionary: Dictionary | None, *, finds_sentences: bool = True
    ) -> None:
        if not conventions.has_spaces:
            raise WordgrainError(
                "this model's script puts no spaces between words; split them yourself, and give them as words"
            )
        self.engine, self._dictionary, knowledge = engine, dictionary, engine.knowledge()
        rules = make_rules(conventions, dictionary.entries if dictionary else (), knowledge.characters)
        self._new_splitter = functools.partial(Splitter, knowledge, rules, finds_sentences=finds_sentences)
        self._idle: list[Reader] = []

    def _take_idle(self) -> Reader | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def run[Result](self, job: Callable[[Reader, Texts], Result], texts: Texts) -> Result:
        """A reader whose job has failed is not used again."""
        reader = self._take_idle() or Reader(self._new_splitter(), self.engine, self._dictionary)
        result = job(reader, texts)
        self._idle.append(reader)
        return result

    def thread_count(self, threads: int | None) -> int:
        count = thread_count(threads)
        return 1 if self.engine.takes_all_cores else count

    def run_shared[Result](
        self, job: Callable[[Reader, Texts], Result], texts: Texts, threads: int | None
    ) -> list[Result]:
        """The results for some shares of the texts, in order."""
        if (threads is None and len(texts.utf8) < 2 * _SHARE) or (count := self.thread_count(threads)) == 1:
            return [self.run(job, texts)]
        shares = list(texts.shares(_SHARE))
        if len(shares) < 2:
            return [self.run(job, texts)]
        return list(map_on_cores(functools.partial(self.run, job), shares, min(count, len(shares) // 2 + 1)))

    def rows(
        self, texts: Texts, threads: int | None, column: str = LEMMAS, derive: Derivation | None = None
    ) -> list[list[str]]:
        """For each row its LEMMAS or the SPELLINGS of its forms, or what `derive` makes of them."""

        def job(reader: Reader, share: Texts) -> list[list[str]]:
            rows: list[list[str]] = []
            for _ in reader.read(share, Depth.LEMMAS if column == LEMMAS else Depth.WORDS):
                numbers = reader.passage.lemmas if column == LEMMAS else reader.words.spelled(reader.column("forms"))
                reader.extend_rows(rows, reader.strings(derive), numbers)
            return rows

        first, *others = self.run_shared(job, texts, threads)
        for rows in others:
            first += rows
        return first
