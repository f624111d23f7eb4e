"""Training a fast model."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wordgrain.errors import WordgrainError
from wordgrain.io.unicode import composed
from wordgrain.lemma.fast.engine import FastEngine
from wordgrain.lemma.fast.examples import make_examples
from wordgrain.lemma.fast.kernels import state
from wordgrain.lemma.fast.labels import Sentence, count_pairs, is_exact, respelled, with_likely_tags
from wordgrain.lemma.fast.model import Model, Pair, evidence_from
from wordgrain.lemma.fast.ranker_training import fit_ranker
from wordgrain.lemma.fast.recasing import recased
from wordgrain.lemma.fast.sampling import Sampler, as_pairs
from wordgrain.lemma.fast.schedule import Schedule
from wordgrain.lemma.fast.tagger_training import first_weights, fit_tagger
from wordgrain.lemma.fast.word_list import make_word_list
from wordgrain.lemma.lexicon.building import compile_lexicon, optional_accents
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.lexicon.reading import Entries
from wordgrain.lemma.text import characters
from wordgrain.lemma.treebank import Labelled, Pairs

# By default training makes the most passes, or as many as show it this many words.
_FEWEST_EPOCHS, _MOST_EPOCHS, _WORDS_TO_SHOW = 3, 10, 6_000_000
# Each part of the data is described with the evidence of the other parts. Otherwise every training lemma
# would be known, and the network would never learn what to do with a new word.
_PARTS = 8
# Forms of the lexicon that become examples, and as many again that show how words end. Little data gets fewer.
_MOST_SAMPLED, _SAMPLED_PER_WORD = 25_000, 1
# A word of the new data counts as this many of the base's.
_ADAPTING_WEIGHT = 2
# See `Network.trust`. These are the values for text of another kind than the training data.
_TRUST = 0.96, 0.985
_FEWEST_DEV_WORDS = 1000


@dataclass
class Sources:
    """What a model is made from, beside its sentences."""

    entries: Entries = field(default_factory=Entries)
    frequencies: Mapping[str, float] = field(default_factory=dict)
    base: Model | None = None
    lender: Model | None = None  # of its lexicon and its frequencies alone

    def lexicon(self, spelling: Mapping[int, str], fold: Mapping[int, int]) -> CompiledLexicon:
        is_given = bool(self.entries.forms or self.frequencies)
        if self.base and self.base.lexicon:
            if is_given or self.lender:
                raise WordgrainError("the base has a lexicon and frequencies already; leave yours out, or use no base")
            return self.base.lexicon
        if self.lender:
            return self.lender.lexicon

        def folded(words: list[str]) -> list[str]:
            return [word.translate(spelling).translate(fold) for word in words]

        return compile_lexicon(self.entries, self.frequencies, folded) if is_given else CompiledLexicon()


def _spelled(sentences: list[Sentence], sources: Sources) -> tuple[list[Sentence], dict[str, str], dict[str, str]]:
    """The sentences in the model's plain spelling, its own lower cases, and its plain forms."""
    sentences = respelled(sentences, composed, composed)
    if sources.base:
        lower_cases, plain_forms = sources.base.words.mappings()
        in_lemmas = plain_forms
    else:
        pairs = Counter[tuple[str, str]]()
        for (form, lemma, _), count in count_pairs(sentences).items():
            pairs[form, lemma] += count
        lower_cases = characters.learn_lower_cases(pairs)
        in_lemmas = characters.learn_plain_forms(pairs) | optional_accents(sources.entries, sources.frequencies)
        if sources.lender:
            lent = sources.lender.words.mappings()[1]
            in_lemmas |= {variant: lent[variant] for variant in lent.keys() - characters.PLAIN_FORMS.keys()}
        plain_forms = in_lemmas | characters.learn_dropped_accents(pairs)
    forms, lemmas = characters.plain_spelling(plain_forms), characters.plain_spelling(in_lemmas)
    return (
        respelled(sentences, lambda one: one.translate(forms), lambda one: one.translate(lemmas)),
        lower_cases,
        plain_forms,
    )


def _calibrated(model: Model, dev: Sequence[Pairs]) -> Model:
    """Measure the trust on dev, and choose the sharpness at which the mean confidence there is the accuracy."""
    gold = [lemma for sentence in dev for _, lemma in sentence]
    if sum(lemma is not None for lemma in gold) < _FEWEST_DEV_WORDS:
        return model
    rankings = FastEngine(*model).rank([[form for form, _ in sentence] for sentence in dev])
    scored = [(ranking, lemma) for ranking, lemma in zip(rankings, gold, strict=True) if lemma is not None]
    accuracy = np.mean([ranking.candidates[0][0] == lemma for ranking, lemma in scored])
    chances, seen = np.zeros((len(scored), state.MAX_CANDIDATES)), np.array([one.seen for one, _ in scored], int)
    for row, (ranking, _) in zip(chances, scored, strict=True):
        row[: len(ranking.candidates)] = [chance for _, chance in ranking.candidates]
    trust = model.network.trust
    if model.is_extended:
        are_candidates = [lemma in dict(ranking.candidates) for ranking, lemma in scored]
        trust = ((np.bincount(seen, are_candidates, 2) + trust) / (np.bincount(seen, None, 2) + 1)).astype(np.float32)
    powers = np.geomspace(0.4, 1.6, 41)
    means = np.array([np.mean(trust[seen] * chances[:, 0] ** power / (chances**power).sum(axis=1)) for power in powers])
    scales = model.network.scales * np.array([1, 1, powers[np.abs(means - accuracy).argmin()]], np.float32)
    return model._replace(network=replace(model.network, scales=scales, trust=trust))


def train(
    labelled: Sequence[Sequence[Labelled]],
    dev: Sequence[Pairs],
    sources: Sources,
    epochs: int | None,
    seed: int,
    report: Callable[[float], None],
) -> FastEngine:
    """`report` is told the share that is done. A lemma of None leaves its word unlabelled."""
    base, chance, generator = sources.base, random.Random(seed), np.random.default_rng(seed)
    has_tags = bool(base and base.tagger) or any(is_exact(word[2]) for sentence in labelled for word in sentence)
    sentences, lower_cases, plain_forms = _spelled(with_likely_tags(labelled, has_tags), sources)
    fold = characters.folding(characters.character_table(lower_cases, plain_forms))
    lexicon, size = sources.lexicon(characters.plain_spelling(plain_forms), fold), sum(map(len, sentences))
    cuts = sorted({len(sentences) * part // _PARTS for part in range(_PARTS + 1)})
    parts = [sentences[start:end] for start, end in itertools.pairwise(cuts)]
    shown = [[*part, *recased(part, lower_cases, chance)] for part in parts]
    weight, pairs = _ADAPTING_WEIGHT if base else 1, Counter[Pair](base.words.counted() if base else {})
    pairs.update({pair: weight * count for pair, count in count_pairs(sentences).items()})
    if len(lexicon.arcs):
        sampler = Sampler(lexicon, sentences, fold, chance)
        chosen = sampler.choose(2 * min(_MOST_SAMPLED, _SAMPLED_PER_WORD * size))
        pairs.update({} if base and base.lexicon else as_pairs(chosen[1::2]))
        for number, phrase in sampler.phrases(chosen[::2]):
            shown[np.searchsorted(cuts, number, "right") - 1].append(phrase)
    words, ordered = make_word_list(pairs, lower_cases, plain_forms, base.words.scripts() if base else [()])

    def evidence_without(part: int) -> state.Evidence:
        own = count_pairs(parts[part])
        counts = words.counts - weight * np.array([own.get(pair, 0) for pair in ordered], np.int32)
        return evidence_from(words.counted_tables(counts), lexicon, has_tags)

    tagger = first_weights(sentences, base.tagger if base else None, generator) if has_tags else None
    bundles = {bundle: number for number, bundle in enumerate(tagger.bundles if tagger else [])}
    examples, tokens = make_examples(shown, evidence_without, bundles)
    epochs, tagging = epochs or min(max(_WORDS_TO_SHOW // size, _FEWEST_EPOCHS), _MOST_EPOCHS), 0.8 * has_tags
    if tagger:
        tagger = fit_tagger(tagger, examples, tokens, Schedule(epochs, generator, lambda done: report(tagging * done)))
    schedule = Schedule(epochs, generator, lambda done: report(tagging + (1 - tagging) * done))
    model = Model(
        words, fit_ranker(examples, tokens, base.network if base else None, has_tags, schedule), lexicon, tagger
    )
    if model.is_extended:
        model.network.trust = np.array(_TRUST, np.float32)
    return FastEngine(*_calibrated(model, dev))
