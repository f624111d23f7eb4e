"""Scoring a study's winners by labels, as the paper does, and by lemmas."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wordgrain import __version__
from wordgrain.io.conllu import Sentence
from wordgrain.lemma.neural.tagger import Tagger, normalized
from wordgrain.lemma.neural.training import label_of
from wordgrain.lemma.study.runs import Study
from wordgrain.lemma.tools.evaluation import Outcome, Predictions, mcnemar
from wordgrain.lemma.tools.labelling import label_statistics

MEASURES = ("label", "lemma")
_SUBSETS = ("word", "sentence", "inv", "oov")


class Tested(NamedTuple):
    outcomes: dict[str, Outcome]  # by measure
    by_another_label: int  # words whose right lemma came from a label that is not the gold one


def try_tagger(tagger: Tagger, gold: Sequence[Sentence], lossless: bool) -> Tested:
    """The label is the likeliest of all, as in the paper. The lemma comes from the likeliest that fits."""
    lemmas = [normalized(form) for sentence in gold for form in sentence.forms]
    labels, used, seen = [""] * len(lemmas), [""] * len(lemmas), [bool(tagger.has_seen(form)) for form in lemmas]
    for word, form, scores in tagger.scores([sentence.forms for sentence in gold]):
        labels[word] = tagger.labels[scores[0].argmax()]
        for fit in tagger.fits(form, scores[0])[:1]:
            lemmas[word], used[word] = fit.lemma, tagger.labels[fit.label]

    def labelled(sentence: Sentence) -> Sentence:
        pairs = zip(sentence.forms, sentence.lemmas, strict=True)
        own = [lemma and (label_of(form, lemma, tagger.scheme, lossless) or "none") for form, lemma in pairs]
        return replace(sentence, lemmas=own)

    gold_labels, by_lemma = list(map(labelled, gold)), Outcome(gold, Predictions(lemmas, seen=seen))
    is_other = ~Outcome(gold_labels, Predictions(used)).words
    outcomes = {"label": Outcome(gold_labels, Predictions(labels, seen=seen)), "lemma": by_lemma}
    return Tested(outcomes, int((by_lemma.words & is_other).sum()))


def _scores(tested: Tested) -> dict[str, Any]:
    scores: dict[str, Any] = {
        measure: {key: value for key, value in outcome.scores(0).items() if key.startswith(_SUBSETS)}
        for measure, outcome in tested.outcomes.items()
    }
    return scores | {"right_by_another_label": tested.by_another_label}


def measure(study: Study, systems: Sequence[str], sets: Mapping[str, Sequence[Sentence]]) -> dict[str, Any]:
    """`sets` has the test sentences, and perhaps those out of domain."""
    results, outcomes, statistics = [], {}, {}
    for system in systems:
        runs = study.finished(system)
        settings, tagger = runs[0]["settings"], Tagger.load(study.model_folder(system), study.device)
        outcomes[system] = {name: try_tagger(tagger, gold, settings["lossless"]) for name, gold in sets.items()}
        results.append(
            {
                "system": system,
                "method": tagger.encoder.tokenizer.method,
                "settings": settings,
                "dev": runs[0]["dev"],
                "runs": len(runs),
                "sets": {name: _scores(own) for name, own in outcomes[system].items()},
            }
        )
        if (scheme := settings["scheme"]) not in statistics:
            files = {"train": study.train, "dev": study.dev, **sets}
            statistics[scheme] = label_statistics(files, scheme, settings["lossless"])
    tests = [
        {"first": first, "second": second, "set": name, "measure": kind}
        | {
            unit: mcnemar(*(getattr(outcomes[system][name].outcomes[kind], unit) for system in (first, second)))
            for unit in ("words", "sentences")
        }
        for first, second in itertools.combinations(systems, 2)
        for name, kind in itertools.product(sets, MEASURES)
    ]
    return {"version": __version__, "labels": list(statistics.values()), "systems": results, "mcnemar": tests}
