"""Scoring a study's winners by labels, as the paper does, and by lemmas."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wordgrain import __version__
from wordgrain.conllu import Sentence
from wordgrain.lemma.evaluation import Outcome, Predictions, mcnemar
from wordgrain.lemma.labelling import label_statistics
from wordgrain.lemma.neural.tagger import Tagger, normalized
from wordgrain.lemma.schemes import edit_script
from wordgrain.lemma.study.runs import Study

MEASURES = ("label", "lemma")
_SUBSETS = ("word", "sentence", "inv", "oov")


def _outcomes(tagger: Tagger, gold: Sequence[Sentence], lossless: bool) -> dict[str, Outcome]:
    """The label is the likeliest of all, as in the paper. The lemma comes from the likeliest that fits."""
    lemmas = [normalized(form) for sentence in gold for form in sentence.forms]
    labels, seen = [""] * len(lemmas), [bool(tagger.has_seen(form)) for form in lemmas]
    for word, form, scores in tagger.scores([sentence.forms for sentence in gold]):
        labels[word] = tagger.labels[scores[0].argmax()]
        lemmas[word] = next((fit.lemma for fit in tagger.fits(form, scores[0])), form)

    def labelled(sentence: Sentence) -> Sentence:
        own = [
            lemma and edit_script(normalized(form), normalized(lemma), tagger.scheme, lossless=lossless)
            for form, lemma in zip(sentence.forms, sentence.lemmas, strict=True)
        ]
        return Sentence(sentence.line, sentence.format, forms=sentence.forms, lemmas=own)

    return {
        "label": Outcome(list(map(labelled, gold)), Predictions(labels, seen=seen)),
        "lemma": Outcome(gold, Predictions(lemmas, seen=seen)),
    }


def _scores(outcomes: dict[str, Outcome]) -> dict[str, Any]:
    scores: dict[str, Any] = {
        measure: {key: value for key, value in outcome.scores(0).items() if key.startswith(_SUBSETS)}
        for measure, outcome in outcomes.items()
    }
    return scores | {"right_by_another_label": int(np.sum(outcomes["lemma"].words & ~outcomes["label"].words))}


def measure(study: Study, systems: Sequence[str], sets: Mapping[str, Sequence[Sentence]]) -> dict[str, Any]:
    """`sets` has the test sentences, and perhaps those out of domain."""
    results, outcomes, statistics = [], {}, {}
    for system in systems:
        runs = study.finished(system)
        settings, tagger = runs[0]["settings"], Tagger.load(study.model_folder(system), study.device)
        outcomes[system] = {name: _outcomes(tagger, gold, settings["lossless"]) for name, gold in sets.items()}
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
            unit: mcnemar(*(getattr(outcomes[system][name][kind], unit) for system in (first, second)))
            for unit in ("words", "sentences")
        }
        for first, second in itertools.combinations(systems, 2)
        for name, kind in itertools.product(sets, MEASURES)
    ]
    return {"version": __version__, "labels": list(statistics.values()), "systems": results, "mcnemar": tests}
