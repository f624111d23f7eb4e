"""Statistics of a label scheme over treebanks: the lemma paper's Tables 3 and 7."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from wordgrain.io.conllu import Sentence
from wordgrain.lemma.schemes import edit_script, is_inexpressible


def label_statistics(files: Mapping[str, Sequence[Sentence]], scheme: str, lossless: bool) -> dict[str, Any]:
    """The first file is the training data. Shares are of words; a share of no words is None."""
    pairs = {
        name: Counter(
            (form, lemma) for one in sentences for form, lemma in zip(one.forms, one.lemmas, strict=True) if lemma
        )
        for name, sentences in files.items()
    }
    labels = {pair: edit_script(*pair, scheme, lossless=lossless) for own in pairs.values() for pair in own}
    lossy = {pair for pair, label in labels.items() if is_inexpressible(*pair, label, scheme)}
    train = next(iter(pairs.values()))
    forms, lemmas, known = {form for form, _ in train}, {lemma for _, lemma in train}, set(map(labels.get, train))
    rows = []
    for name, own in pairs.items():
        new_lemmas = {pair: count for pair, count in own.items() if pair[1] not in lemmas}
        reachable = sum(count for pair, count in new_lemmas.items() if labels[pair] in known)
        rows.append(
            {
                "file": name,
                "words": own.total(),
                "labels": len(set(map(labels.get, own))),
                "inexpressible": sum(own[pair] for pair in lossy),
                "unseen_forms": sum(count for (form, _), count in own.items() if form not in forms) / own.total(),
                "unseen_lemmas": sum(new_lemmas.values()) / own.total(),
                "unseen_labels": sum(count for pair, count in own.items() if labels[pair] not in known) / own.total(),
                "reachable": reachable / sum(new_lemmas.values()) if new_lemmas else None,
            }
        )
    return {"scheme": scheme, "labels": len(set(labels.values())), "files": rows}
