"""Running a fast model."""

import bisect
import functools
import itertools
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from wordgrain.jit.memory import F32, I64, aligned_copy, aligned_zeros
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels import running, state
from wordgrain.lemma.fast.model import (
    Network,
    WordList,
    load_arrays,
    new_analysis,
    save_arrays,
)
from wordgrain.lemma.ranking import Guesses, NotWords, Ranking

# The cache's ceiling. When it is full, it starts afresh.
CACHED_FORMS = 200_000
_NFC = functools.partial(unicodedata.normalize, "NFC")
_NO_FORMS, _NO_CHANCES = np.empty(0, np.int64), np.empty(0, np.float32)
_CHARACTERS_PER_LEMMA = 12  # on average, to size the cache
_WORDS_AT_ONCE = 50_000
# Until it is warmed up, an engine has a small cache, so that a first result comes soon.
_FIRST_FORMS, _WARM_FORMS = 1000, 8000


class _Cache:
    def __init__(self, forms: int) -> None:
        self.capacity = forms
        self._strings: list[str] = []
        candidates, slots = 2 * forms, state.MAX_CANDIDATES
        self.struct = running.FormCache(
            index=aligned_zeros(2 << (forms + forms // 4).bit_length(), np.int64),
            strings=id(self._strings),
            forms=running.OWN_LEMMA + 1,
            records=np.zeros(forms * running.RECORD_SIZE, np.int64),
            scores=np.empty(candidates, np.float32),
            contenders=aligned_zeros(candidates * running.CONTENDER_SIZE, np.int64),
            text_bounds=np.zeros(candidates + 1, np.int64),
            text=np.empty(candidates * _CHARACTERS_PER_LEMMA, np.uint32),
            hidden=aligned_zeros(forms * WIDTH, np.float32),
            analysis=new_analysis(),
            vectors=aligned_zeros(slots * WIDTH, np.float32),
            places=np.empty(running.WORDS_AHEAD * running.PLACES, np.uint32),
            chances=np.zeros(slots),
            sentence=np.zeros(forms, np.int64),
        )
        self.records = self.struct.records.reshape(-1, running.RECORD_SIZE)
        self.records[running.OWN_LEMMA, state.WORD] = 1
        self.address = self.struct.address

    def rankings(self, lemmas: list[str], forms: I64, chances: F32) -> list[Ranking]:
        records, text, bounds = self.records[forms, running.FIRST :].tolist(), self.struct.text, self.struct.text_bounds

        @functools.cache
        def lemma(candidate: int) -> str:
            return text[bounds[candidate] : bounds[candidate + 1]].tobytes().decode("utf-32-le", "surrogatepass")

        rankings = []
        for best, (first, count, seen), row in zip(lemmas, records, chances, strict=True):
            candidates = [(best, 1.0)]
            if count > 1:
                candidates = list(zip(map(lemma, range(first, first + count)), row[:count].tolist(), strict=True))
                candidates.sort(key=lambda candidate: -candidate[1])
            rankings.append(Ranking(candidates, bool(seen)))
        return rankings


class FastEngine:
    name, device = "fast", None

    def __init__(self, words: WordList, network: Network, lexicon: state.Lexicon | None = None) -> None:
        self.words, self.network = words, network
        self._lexicon = words.lexicon() if lexicon is None else lexicon
        self._kernel = running.lemmatize_lists.raw
        self._ranker, self._cache = self._new_ranker(lambda table: table), _Cache(_FIRST_FORMS)
        self._is_warm = False

    def _new_ranker(self, place: Callable[[np.ndarray], np.ndarray]) -> running.Ranker:
        """`place` may copy the tables that are read at random."""
        network = self.network
        return running.Ranker(
            lexicon=state.Lexicon(**self._lexicon.fields() | {"nodes": place(self._lexicon.nodes)}),
            rows=place(network.rows),
            weights=place(network.weights),
            fixed_rows=network.fixed_rows,
            normalize=id(_NFC),
            **dict(zip(("row_scale", "weight_scale", "sharpness"), network.scales.tolist(), strict=True)),
        )

    def warm_up(self) -> None:
        """Move the tables to huge pages, and analyse the commonest forms into a cache of the full size."""
        if not self._is_warm:
            self._is_warm = True
            self._ranker, self._cache = self._new_ranker(aligned_copy), _Cache(CACHED_FORMS)
            self.lemmatize([self.words.commonest_forms(min(_WARM_FORMS, CACHED_FORMS // 4))])

    @classmethod
    def load(cls, folder: Path) -> "FastEngine":
        return cls(*load_arrays(folder))

    def save(self, folder: Path) -> None:
        save_arrays(folder, self.words, self.network)

    def known_words(self) -> frozenset[str]:
        """The forms and the lemmas of training, in lower case."""
        return frozenset(map(str.lower, itertools.chain(self.words.forms(), self.words.distinct_lemmas())))

    def _next_cache(self, full: _Cache, status: int, has_room_to_gain: bool) -> _Cache:
        """A sentence that does not fit an empty cache gets a larger one, for this call alone."""
        if status != running.CACHE_FULL:
            raise NotWords
        if not self._is_warm:
            self.warm_up()
            return self._cache
        if not has_room_to_gain:
            return _Cache(2 * full.capacity)
        self._cache = cache = _Cache(CACHED_FORMS)
        return cache

    def _run(
        self, cache: _Cache, sentences: list[list[str]], results: list[list[str]], forms: I64, chances: F32
    ) -> int:
        ranker = self._ranker  # This reference keeps it alive, should another thread replace it.
        return self._kernel(ranker.address, cache.address, id(sentences), id(results), forms, chances)

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        results: list[list[str]] = []
        cache, stopped_at = self._cache, -1
        while status := self._run(cache, sentences, results, _NO_FORMS, _NO_CHANCES):
            cache, stopped_at = self._next_cache(cache, status, len(results) > stopped_at), len(results)
        return results

    def _scored(self, sentences: list[list[str]]) -> Iterator[tuple[_Cache, list[str], I64, F32]]:
        """Some sentences at a time: the cache, and each word's lemma, its record there and its contenders' chances."""
        if not all(type(words) is list for words in sentences):
            raise NotWords
        cache, done, stopped_at = self._cache, 0, -1
        ends = list(itertools.accumulate(map(len, sentences), initial=0))
        while done < len(sentences):
            past = min(bisect.bisect_left(ends, ends[done] + _WORDS_AT_ONCE), len(sentences))
            # Copies, since the kernel must find the lengths that the arrays were made for.
            part, results = list(map(list.copy, sentences[done:past])), list[list[str]]()
            size = sum(map(len, part))
            forms, chances = np.empty(size, np.int64), np.zeros((size, state.MAX_CANDIDATES), np.float32)
            status = self._run(cache, part, results, forms, chances)
            lemmas = list(itertools.chain.from_iterable(results))
            yield cache, lemmas, forms[: len(lemmas)], chances[: len(lemmas)]
            done += len(results)
            if status:
                cache, stopped_at = self._next_cache(cache, status, done > stopped_at), done

    def guess(self, sentences: list[list[str]]) -> Guesses:
        guesses = Guesses([], [], [])
        for cache, lemmas, forms, chances in self._scored(sentences):
            guesses.lemmas.extend(lemmas)
            guesses.confidences.extend(chances.max(axis=1).tolist())
            guesses.seen.extend((cache.records[forms, running.IS_SEEN] != 0).tolist())
        return guesses

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        return [ranking for part in self._scored(sentences) for ranking in _Cache.rankings(*part)]
