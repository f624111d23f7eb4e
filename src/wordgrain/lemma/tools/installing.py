"""Downloading a treebank of the catalogue, and training a model on it."""

import tempfile
from pathlib import Path
from typing import Any

from wordgrain.errors import WordgrainError
from wordgrain.io.downloads import fetch
from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.options import InputOptions
from wordgrain.io.writing import write_bytes
from wordgrain.lemma.catalogue import COMMIT, REPOSITORY, SPLITS, Entry, installed_folder
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.storage import check_destination
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.treebank import read_file
from wordgrain.progress import progress

_CARD_FILE = "README.md"
_CARD = """\
# The `{entry.name}` lemmatizer

Trained on UD {entry.title}, as split by SIGMORPHON 2019. Lemma accuracy on its test split: {accuracy:.2%}.

The treebank's licence and credit apply: <{entry.licence_address}>
"""


def install(entry: Entry, folder: Path | None) -> dict[str, Any]:
    """Return the scores on the test split. The treebank is not kept, and nothing is written before all is done."""
    folder = folder or installed_folder() / entry.name
    check_destination(folder, "fast")
    card = folder / _CARD_FILE
    is_our_card = card.is_file() and card.read_bytes().startswith(_CARD.partition("{")[0].encode())
    refuse_foreign_files(folder, [_CARD_FILE], [_CARD_FILE] * is_our_card)
    with tempfile.TemporaryDirectory(prefix="wordgrain-") as scratch:
        train, dev, test = paths = [Path(scratch, f"{entry.name}-{split}.conllu") for split in SPLITS]
        with progress(f"Downloading {entry.title}"):
            for path, split, blob in zip(paths, SPLITS, entry.blobs, strict=True):
                write_bytes(path, fetch(REPOSITORY, COMMIT, entry.path(split), blob))
        try:
            gold = read_file(test, InputOptions())
            lemmatizer = Lemmatizer.train(train, dev, language=entry.language, verbose=True)
        except WordgrainError as error:
            raise WordgrainError(f"cannot train on {entry.name}: {str(error).removeprefix(f'{scratch}/')}") from None
    scores = Outcome(gold, predict(lemmatizer, gold)).scores()
    lemmatizer.save(folder)
    write_bytes(card, _CARD.format(entry=entry, accuracy=scores["word_accuracy"]).encode())
    return scores
