"""Rebuild the bundled lemmatizers and their cards from the data pack's treebanks."""

import argparse
from pathlib import Path

from wordgrain import Lemmatizer
from wordgrain.io.options import InputOptions
from wordgrain.lemma.tools.evaluation import Outcome, predict
from wordgrain.lemma.treebank import read_file

MODELS = Path(__file__).parents[1] / "src" / "wordgrain" / "bundled" / "models"
RELICENSED = (
    "resting on Google's later relicensing of the GSD annotations as CC BY-SA 4.0;"
    " the release that the split was made from still had a non-commercial licence"
)
TREEBANKS = {
    "en": (
        "English-EWT",
        "Silveira, Dozat, Manning, Schuster, Bauer, Connor, de Marneffe, Schneider, Bowman, Zhu, Galbraith and Chi;"
        " annotations © Stanford University",
        "that of the treebank",
    ),
    "es": ("Spanish-GSD", "Ballesteros, Martínez Alonso, McDonald, Pascual, Silveira, Zeman and Nivre", RELICENSED),
    "ru": ("Russian-GSD", "McDonald, Nikolaev and Lyashevskaya", RELICENSED),
}
CARD = """\
# The `{code}` lemmatizer

| | |
| --- | --- |
| Source | UD {treebank}: SIGMORPHON 2019's training split (McCarthy et al.), as prepared by Toporkov and Agerri |
| Credit | {credit} |
| Licence | [CC BY-SA 4.0](https://creativecommons.org/licenses/by-sa/4.0/), {basis} |
| Content | Word forms with their lemmas and counts, and trained weights. No sentence of the treebank |
| Lemma accuracy, case included | {test:.2%} on the test split; {ood:.2%} out of domain |

Built by `scripts/build_models.py`.
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data pack")
    parser.add_argument("--languages", nargs="+", default=list(TREEBANKS), choices=TREEBANKS)
    options = parser.parse_args()
    for code in options.languages:
        data = options.data / "lemma" / code
        lemmatizer = Lemmatizer.train(data / "train.tsv.xz", data / "dev.tsv.xz", language=code, verbose=True)
        lemmatizer.save(MODELS / code)
        splits = {name: read_file(data / f"{name}.tsv.xz", InputOptions()) for name in ("test", "ood")}
        accuracy = {name: Outcome(gold, predict(lemmatizer, gold)).words.mean() for name, gold in splits.items()}
        facts = dict(zip(("treebank", "credit", "basis"), TREEBANKS[code], strict=True))
        (MODELS / code / "README.md").write_text(CARD.format(code=code, **facts, **accuracy), encoding="utf-8")
        print(code, *(f"{name} {value:.2%}" for name, value in accuracy.items()))
