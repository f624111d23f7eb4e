"""The mixed corpus on which vocabularies for many languages are trained, and the data that they are measured on."""

import json
import lzma
import math
from collections import defaultdict

# `grain` was tuned on these two and on English, and is reported on the others.
TUNING_LANGUAGES = ["cs", "tr"]
REPORTED_LANGUAGES = ["de", "es", "eu", "fa", "fi", "fr", "it", "ja", "ko", "pl", "pt", "ru", "sv", "ta"]
HELD_OUT_ENGLISH = ["ladec", "morpholex", "unblend"]
_SHARES = {"en": 0.15, "code": 0.25}
_TRAINING_SHARE = 0.8


def _records(data, name):
    with lzma.open(data / "subword" / "corpus" / f"{name}.jsonl.xz") as lines:
        return list(map(json.loads, lines))


def _english_and_code(data, split):
    """Documents at even distances."""
    kinds = defaultdict(list)
    for row in _records(data, split):
        kinds["code" if row["source"].endswith("-code") else "en"].append(row["text"])
    return {
        kind: [texts[int(at / share)] for at in range(math.floor(len(texts) * share))]
        for kind, texts in kinds.items()
        if (share := _SHARES[kind])
    }


def _treebank_sentences(data):
    for path in sorted((data / "models").glob("*/*/*.conllu.xz")):
        if "_pud" not in path.name:
            with lzma.open(path, "rt", encoding="utf-8") as lines:
                yield "".join(line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))


def mixed(data):
    """The texts to train on, and for each language those to measure on."""
    train = [text for texts in _english_and_code(data, "train").values() for text in texts]
    test, by_language = defaultdict(list, _english_and_code(data, "test")), defaultdict(list)
    for row in _records(data, "multilingual"):
        if row["source"] != "cldr-emoji":
            by_language[row["lang"]].append(row["text"])
    for language, texts in by_language.items():
        cut = int(len(texts) * _TRAINING_SHARE)
        train += texts[:cut]
        test[language] += texts[cut:]
    for row in _records(data, "parallel"):
        test[row["lang"]].append(row["text"])
    return [*train, *_treebank_sentences(data)], dict(test)


def gold_files(data, language):
    return sorted((data / "subword" / "morphology" / language).glob("*.tsv.xz"))
