"""A trained transformer, the fast engine and their hybrid on the lemma paper's files, bare and with a lexicon and tags.

No bundled model takes part: they have seen some of the paper's test sentences.
"""

import lzma
from pathlib import Path

import harness

from wordgrain import Lemmatizer
from wordgrain.io.options import InputOptions
from wordgrain.lemma.neural.tagger import Tagger
from wordgrain.lemma.study.measuring import MEASURES, try_tagger
from wordgrain.lemma.tags import UPOS, from_unimorph
from wordgrain.lemma.tools.evaluation import Outcome, predict, wilson_interval
from wordgrain.lemma.treebank import read_file


def tagged_word(line):
    """The paper's files have UniMorph's tags, but none for punctuation. The likeliest part of speech stands in."""
    form, lemma, *_, tags = line.split("\t")
    if allowed := from_unimorph(tags):
        return form, lemma, UPOS[allowed[0]]
    return form, lemma, None if any(map(str.isalnum, form)) else "PUNCT"


def tagged_sentences(path):
    blocks = lzma.decompress(path.read_bytes()).decode().strip("\n").split("\n\n")
    return [list(map(tagged_word, block.split("\n"))) for block in blocks]


def print_accuracy(name, outcome):
    low, high = wilson_interval(outcome.words)
    harness.print_row(name, f"{100 * outcome.words.mean():.2f}", f"{100 * low:.2f} to {100 * high:.2f}")


def main(options):
    files, knowledge = options.data / "lemma" / options.language, options.data / "models" / options.language
    train, dev = files / "train.tsv.xz", files / "dev.tsv.xz"
    gold = read_file(files / f"{options.split}.tsv.xz", InputOptions())
    harness.print_header(f"Accuracy in percent on {options.split}", "System", "Words", "95% interval")
    outcomes = try_tagger(Tagger.load(options.model, None), gold, lossless=True).outcomes
    for measure in MEASURES:
        print_accuracy(f"The transformer, by {measure}s", outcomes[measure])
    recipes = {"": (train, {})}
    if knowledge.is_dir():
        lexicon = {"lexicon": knowledge / "lexicon", "frequencies": knowledge / "frequencies.tsv.xz"}
        recipes[", with a lexicon and tags"] = tagged_sentences(train), lexicon
    for title, (sentences, sources) in recipes.items():
        for name, engine in {
            "The fast engine": {},
            "The hybrid": {"engine": "hybrid", "tagger": options.model},
        }.items():
            lemmatizer = Lemmatizer.train(sentences, dev, **sources, **engine)
            print_accuracy(name + title, Outcome(gold, predict(lemmatizer, gold)))


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--model", type=Path, required=True, help="a transformer that was trained on these files")
    parser.add_argument("--language", default="ru")
    parser.add_argument("--split", default="test", choices=["dev", "test", "ood"])
    main(parser.parse_args())
