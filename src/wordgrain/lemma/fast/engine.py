"""Running a fast model."""

import bisect
import functools
import itertools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain.jit.memory import aligned_copy
from wordgrain.lemma.fast.cache import Analysed, Cache
from wordgrain.lemma.fast.files import load_model, save_model
from wordgrain.lemma.fast.kernels import caching, passages, running, sentence, state, tagging
from wordgrain.lemma.fast.model import Model, Network, WordList, evidence_from
from wordgrain.lemma.fast.sheets import Sheet, Wants
from wordgrain.lemma.fast.tagger import TaggerWeights
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.ranking import UNTAGGED, Given, Guesses, NotWords, PassageReader, Ranking, Tagged, Tags
from wordgrain.lemma.text.characters import TYPESET
from wordgrain.lemma.text.kernels.state import Knowledge, Passage
from wordgrain.lemma.text.rules import make_knowledge
from wordgrain.lemma.text.words import WordTable

# The cache's ceiling. When it is full, it starts afresh.
CACHED_FORMS = 200_000
_NFC = functools.partial(unicodedata.normalize, "NFC")
_THE_WORD: Any = functools.Placeholder
_WITHOUT_TYPESETTING, _UNCHANGED = (functools.partial(str.translate, _THE_WORD, table) for table in (TYPESET, {}))
_NO_DETAILS = sentence.Details()
_WORDS_AT_ONCE, _SHORT_CALL = 50_000, 1000
# Until it is warmed up, an engine has a small cache, so that a first result comes soon.
_FIRST_FORMS, _WARM_FORMS = 1000, 12_000


class FastEngine:
    name, device, takes_all_cores = "fast", None, False

    def __init__(
        self,
        words: WordList,
        network: Network,
        lexicon: CompiledLexicon | None = None,
        tagger: TaggerWeights | None = None,
        counted: dict[str, np.ndarray] | None = None,
    ) -> None:
        """`counted` are the word list's `counted_tables`, if they are at hand."""
        self.model = model = Model(words, network, lexicon or CompiledLexicon(), tagger)
        self.has_tags, self.is_extended = tagger is not None, model.is_extended
        self._counted = counted or model.words.counted_tables()
        self._bundle_tables = model.tagger.tables() if model.tagger else {}
        self.bundles: Sequence[Tags] = tagger.bundles if tagger else [UNTAGGED]
        self._knowledge: Knowledge | None = None
        self._ranker, self._cache = self._new_ranker(lambda table: table), Cache(_FIRST_FORMS)
        self._is_warm = self._is_placed = False
        self._prepared: Analysed | None = None  # the commonest forms, for the readers of raw text to inherit
        self._idle_sheets: dict[Wants, Sheet] = {}

    def _new_ranker(self, place: Callable[[np.ndarray], np.ndarray]) -> caching.Ranker:
        """`place` may copy the tables that are read at random."""
        network, weights, tagger = self.model.network, self.model.tagger, tagging.Tagger(**self._bundle_tables)
        if weights is not None:
            tagger.update(**weights.matrices(), rows=place(weights.rows), row_scale=float(weights.row_scale[0]))
        evidence = evidence_from(self._counted, self.model.lexicon, self.has_tags)
        evidence.nodes = place(evidence.nodes)
        evidence.lexicon.update(arcs=place(evidence.lexicon.arcs), words=place(evidence.lexicon.words))
        return caching.Ranker(
            matrices=weights.rounded_matrices() if weights else tagging.RoundedMatrices(),
            evidence=evidence,
            tagger=tagger,
            rows=place(network.rows),
            weights=place(network.weights),
            fixed_rows=network.fixed_rows,
            trust=network.trust,
            respell=id(_WITHOUT_TYPESETTING if self.is_extended else _UNCHANGED),
            normalize=id(_NFC),
            **dict(zip(("row_scale", "weight_scale", "sharpness"), network.scales.tolist(), strict=True)),
        )

    def _ranker_for_long_jobs(self) -> caching.Ranker:
        """With its tables on huge pages."""
        if not self._is_placed:
            self._ranker, self._is_placed = self._new_ranker(aligned_copy), True
        return self._ranker

    def warm_up(self) -> None:
        """Analyse the commonest forms into a cache of the full size."""
        if not self._is_warm:
            self._is_warm, self._ranker, self._cache = True, self._ranker_for_long_jobs(), Cache(CACHED_FORMS)
            self.lemmatize([self.model.words.commonest_forms(min(_WARM_FORMS, CACHED_FORMS // 4))])
            self._prepared = self._cache.analysed()

    @classmethod
    def load(cls, folder: Path) -> FastEngine:
        model, counted = load_model(folder)
        return cls(*model, counted)

    def save(self, folder: Path) -> None:
        save_model(folder, self.model)

    @property
    def lexicon(self) -> CompiledLexicon:
        return self.model.lexicon

    def knowledge(self) -> Knowledge:
        if self._knowledge is None:
            characters = self._counted["characters"]
            self._knowledge = make_knowledge(characters, self.model.lexicon, *self.model.words.for_splitter(characters))
        return self._knowledge

    def passage_reader(self) -> PassageReader:
        return _PassageReader(self)

    def _next_cache(self, full: Cache, status: int, has_room_to_gain: bool) -> Cache:
        """A sentence that does not fit an empty cache gets a larger one, for this call alone."""
        if status != sentence.CACHE_FULL:
            raise NotWords
        if not self._is_warm:
            self.warm_up()
            return self._cache
        if not has_room_to_gain:
            return Cache(2 * full.capacity)
        self._prepared = None  # It would keep the full cache alive.
        self._cache = cache = Cache(CACHED_FORMS)
        return cache

    def _run(
        self, cache: Cache, sentences: list[list[str]], results: list[list[str]], details: sentence.Details
    ) -> int:
        ranker = self._ranker  # This reference keeps it alive, should another thread replace it.
        return running.lemmatize_lists.raw(ranker.address, cache.address, id(sentences), id(results), details.address)

    def lemmatize(self, sentences: list[list[str]]) -> list[list[str]]:
        results: list[list[str]] = []
        cache, stopped_at = self._cache, -1
        while status := self._run(cache, sentences, results, _NO_DETAILS):
            cache, stopped_at = self._next_cache(cache, status, len(results) > stopped_at), len(results)
        return results

    def _sheet(self, size: int, wants: Wants) -> Sheet:
        """Making a sheet takes longer than lemmatizing a sentence, so short calls pass one on to the next."""
        if size > _SHORT_CALL:
            return Sheet(size, wants)
        return self._idle_sheets.pop(wants, None) or Sheet(_SHORT_CALL, wants)

    def _scored(
        self, sentences: list[list[str]], given: Given, wants_bundles: bool, wants_rivals: bool
    ) -> Iterator[tuple[Sheet, Cache]]:
        """Some sentences at a time. Each sheet must be read before the next is asked for."""
        if not {list}.issuperset(map(type, sentences)):
            raise NotWords
        cache, done, stopped_at, wants = self._cache, 0, -1, Wants(given is not None, wants_bundles, wants_rivals)
        ends = [0, *itertools.accumulate(map(len, sentences))]
        while done < len(sentences):
            past = min(bisect.bisect_left(ends, ends[done] + _WORDS_AT_ONCE), len(sentences))
            # Copies, since the kernel must find the lengths that the sheet was chosen for.
            some = list(map(list.copy, sentences[done:past]))
            size = sum(map(len, some))
            sheet = self._sheet(size, wants)
            if given is not None:
                tags = given[ends[done] : ends[done] + size]
                sheet.given_tags[: len(tags)] = tags
            results: list[list[str]] = []
            status = self._run(cache, some, results, sheet.details)
            sheet.lemmas = list(itertools.chain.from_iterable(results))
            yield sheet, cache
            if sheet.room == _SHORT_CALL:
                self._idle_sheets[wants] = sheet
            done += len(results)
            if status:
                cache, stopped_at = self._next_cache(cache, status, done > stopped_at), done

    def tag(self, sentences: list[list[str]], given: Given = None, *, wants_tags: bool = True) -> Tagged:
        tagged = Tagged(Guesses([], [], []), [])
        (lemmas, confidences, seen), tags = tagged
        for sheet, _ in self._scored(sentences, given, wants_tags and self.has_tags, False):
            size = len(sheet.lemmas)
            lemmas += sheet.lemmas
            confidences += sheet.confidences[:size].tolist()
            seen += sheet.seen[:size].tolist()
            if wants_tags:
                tags += map(self.bundles.__getitem__, sheet.bundles[:size].tolist())
        return tagged

    def guess(self, sentences: list[list[str]]) -> Guesses:
        return self.tag(sentences, wants_tags=False).guesses

    def rank(self, sentences: list[list[str]]) -> list[Ranking]:
        sheets = self._scored(sentences, None, False, True)
        return [ranking for sheet, cache in sheets for ranking in sheet.rankings(sheet.contenders(cache))]

    def rank_with_bundles(self, sentences: list[list[str]], given: Given) -> Iterator[tuple[Ranking, dict[str, int]]]:
        """For each word its ranking, and by candidate the number of the bundle of tags that goes with it."""
        for sheet, cache in self._scored(sentences, given, self.has_tags, True):
            contenders = list(sheet.contenders(cache))
            rows = sheet.bundle_rows[: len(contenders)].tolist()
            for ranking, lemmas, row in zip(sheet.rankings(contenders), contenders, rows, strict=True):
                yield ranking, dict(zip(lemmas, row, strict=False))


class _PassageReader:
    """It has a cache of its own, whose summaries the splitter's words refer to."""

    def __init__(self, engine: FastEngine) -> None:
        self._engine, self._kernel = engine, passages.lemmatize_passage.raw
        self._words: WordTable | None = None
        self._progress = passages.Progress(draft=np.zeros(5 * state.LEMMA_ROOM, np.uint8))

    def _start(self, words: WordTable, passage: Passage, forms: int, inherited: Analysed | None) -> None:
        self._words, self._cache, self._ranker = words, Cache(forms), self._engine._ranker
        self._cache.prepare_for_raw_text(inherited)
        self._details = [sentence.Details(confidences=passage.confidences, seen=passage.seen) for _ in range(2)]
        self._details[True].bundles = passage.bundles[: len(passage.bundles) * self._engine.has_tags]
        passage.bundles[: len(passage.bundles) * (not self._engine.has_tags)] = 0
        words.struct.summaries[:] = caching.NO_RECORD

    def __call__(self, words: WordTable, passage: Passage, wants_tags: bool) -> None:
        if words is not self._words:
            prepared = self._engine._prepared  # Read first: once there are any, the engine takes caches of full size.
            self._start(words, passage, CACHED_FORMS if self._engine._is_placed else _FIRST_FORMS, prepared)
        while status := self._kernel(
            self._ranker.address,
            self._cache.address,
            words.address,
            passage.address,
            self._details[wants_tags].address,
            self._progress.address,
        ):
            if status == sentence.WORDS_FULL:
                words.make_room()
            else:
                self._engine._ranker_for_long_jobs()
                self._start(words, passage, CACHED_FORMS, None)
