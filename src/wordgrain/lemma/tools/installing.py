"""Downloading a treebank of the catalogue, and training a model on it."""

import tempfile
from pathlib import Path, PurePosixPath

from wordgrain.errors import WordgrainError
from wordgrain.io.conllu import Sentence, read_sentences
from wordgrain.io.downloads import fetch
from wordgrain.io.drafts import refuse_foreign_files
from wordgrain.io.options import InputOptions
from wordgrain.io.writing import write_bytes
from wordgrain.lemma.catalogue import Entry, bundled, installed_folder
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.storage import CARD_FILE, check_destination, read_card
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.treebank import pairs_of
from wordgrain.progress import progress

_CARD = """\
# The `{entry.name}` lemmatizer

Trained on UD {entry.title}, commit {entry.commit}.

{report}
"""
_LENT = "\nIts lexicon and its frequencies are those of the bundled model, whose card follows.\n\n"
# Past these shares of the test words, a score would say little.
_MOST_UNLABELLED, _MOST_UNCHANGED = 0.5, 0.93
_NOTABLY_UNLABELLED = 0.01


def _download(entry: Entry, scratch: Path) -> dict[str, list[Path]]:
    paths: dict[str, list[Path]] = {split: [] for split in entry.files}
    with progress(f"Downloading {entry.title}"):
        for split, files in entry.files.items():
            for path, blob in files.items():
                paths[split].append(scratch / PurePosixPath(path).name)
                write_bytes(paths[split][-1], fetch(entry.repository, entry.commit, path, blob))
    return paths


def _verdict(lemmatizer: Lemmatizer, gold: list[Sentence]) -> str:
    words = [pair for sentence in pairs_of(gold) for pair in sentence]
    labelled = [(form, lemma) for form, lemma in words if lemma is not None]
    missing = 1 - len(labelled) / max(len(words), 1)
    unchanged = sum(form.casefold() == lemma.casefold() for form, lemma in labelled) / max(len(labelled), 1)
    lacking = f"{missing:.0%} of the test words have no lemma"
    if missing > _MOST_UNLABELLED:
        return f"{lacking}, so there is no score"
    if unchanged > _MOST_UNCHANGED:
        return f"{unchanged:.0%} of the test lemmas equal their forms, so the model changes little and gets no score"
    scores = Outcome(gold, predict(lemmatizer, gold)).scores()
    tags = "" if scores["upos_accuracy"] is None else f", parts of speech {scores['upos_accuracy']:.2%}"
    return f"lemma accuracy {scores['word_accuracy']:.2%}{tags} on the test split" + f"; {lacking}" * (
        missing > _NOTABLY_UNLABELLED
    )


def install(entry: Entry, folder: Path | None) -> str:
    """Return what to tell the user. The treebank is not kept, and nothing is written before all is done."""
    folder = folder or installed_folder() / entry.name
    check_destination(folder, "fast")
    refuse_foreign_files(folder, [CARD_FILE], [CARD_FILE] * bool(read_card(folder)))
    lender = Lemmatizer.load(entry.language, warm=False) if entry.language in bundled() else None
    with tempfile.TemporaryDirectory(prefix="wordgrain-") as scratch:
        paths = _download(entry, Path(scratch))
        try:
            gold = [sentence for path in paths["test"] for sentence in read_sentences(path, InputOptions())]
            lemmatizer = Lemmatizer.train(
                paths["train"], paths["dev"] or None, language=entry.language, lexicon=lender, verbose=True
            )
        except WordgrainError as error:
            raise WordgrainError(f"cannot train on {entry.name}: {str(error).removeprefix(f'{scratch}/')}") from None
    lines = [f"{entry.name}: {_verdict(lemmatizer, gold)}", *[f"Caveat: {entry.caveat}"] * bool(entry.caveat)]
    lines.append(f"Licence: {entry.licence}, {entry.licence_address}")
    card = _CARD.format(entry=entry, report="\n\n".join(lines)) + (_LENT + lender.card if lender else "")
    lemmatizer.save(folder)
    write_bytes(folder / CARD_FILE, card.encode())
    return "\n".join(lines)
