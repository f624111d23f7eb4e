"""Rebuild the bundled lemmatizers, their cards and their notices from the data pack."""

import argparse
import json
import lzma
import re
import shutil
import tempfile
from pathlib import Path

from clean_treebanks import as_word, drop_corrections, drop_doubtful, restore_features, update_conventions

from wordgrain import Lemmatizer
from wordgrain.io.conllu import Sentence
from wordgrain.io.options import InputOptions
from wordgrain.lemma.catalogue import find_treebank
from wordgrain.lemma.lexicon.reading import read_lexicons
from wordgrain.lemma.treebank import read_file

BUNDLED = Path(__file__).parents[1] / "src" / "wordgrain" / "bundled"
LANGUAGES = ["en", "es", "ru", "de", "fr", "it", "pt", "pl", "cs", "sv", "fi"]
# The lemma paper's Russian files are an older release of a treebank whose lemmas were checked by people. Its Spanish
# ones have automatic lemmas, and are left out. The value names a current file with the same makers and licence.
OLDER_SOURCES, OLDER_FILES = {"ru": "ru/train/ru_gsd-dev.conllu.xz"}, ("train", "dev", "test")
CARD = """\
# The `{code}` lemmatizer

It gives lemmas, parts of speech and features for {language}. It holds word forms with their lemmas and counts, a
lexicon, word frequencies and trained weights, and no sentence of any source. Marks such as `#` were removed from the
treebanks' lemmas, and doubtful automatic lemmas were left out.

Licence: [CC BY-SA 4.0](https://creativecommons.org/licenses/by-sa/4.0/). Texts that must go with it are in the
package's folder `bundled/notices`.

| File | Source | Credit | Licence |
| --- | --- | --- | --- |
{rows}
"""
# The lexicons' makers, by the name of their file.
CREDITS = {
    "agid": "AGID, by Kevin Atkinson",
    "wordnet": "WordNet 3.0, Princeton University",
    "doozan-frequency": "Jeff Doozan, from Wiktionary",
    "unimorph": "UniMorph, from Wiktionary",
    "opencorpora": "OpenCorpora",
    "german-pos-dict": "LanguageTool, extending Morphy by Wolfgang Lezius",
    "wiktionary-nouns": "german-nouns, from Wiktionary",
    "lexique383": "Lexique 3.83, by Boris New and Christophe Pallier",
    "morph-it": "Morph-it!, by Marco Baroni and Eros Zanchetta",
    "morphobr": "MorphoBr, by Alencar, Cuconato and Rademaker",
    "polimorf": "PoliMorf 2.1, from Morfologik",
    "morphynet-lemmas": "MorphyNet, by Batsuren, Bella and Giunchiglia",
    "wikinflection": "Wikinflection, by Metheniti and Neumann, from Wiktionary",
    "frequencies": "wordfreq, by Robyn Speer",
}


def card(code, sources):
    def row(name, source):
        file = name.rpartition("/")[2].partition(".")[0]
        if "repository" in source:
            origin = source["repository"] + (", UD 2.3 as in SIGMORPHON 2019" if file.endswith("-2019") else "")
        else:
            origin = re.sub(r"(pip install|apt-get download)( --no-deps)?", "The package", source["source"])
            origin = f"{origin.partition(',')[0]}; {source['version']}"
        return f"| {file} | {origin} | {source.get('contributors') or CREDITS[file]} | {source['licence']} |"

    if code in OLDER_SOURCES:
        sources = sources | {OLDER_SOURCES[code].replace("-dev", "-2019"): sources[OLDER_SOURCES[code]]}
    used = [name for name in sources if name.startswith(f"{code}/") and "/test/" not in name]
    rows = "\n".join(row(name, sources[name]) for name in sorted(used, key=lambda name: ("/train/" not in name, name)))
    return CARD.format(code=code, language=find_treebank(code).language_name, rows=rows)


def older_sentences(data, code, known):
    """The sentences of the lemma paper's files that the current ones lack, with their UniMorph tags."""
    have = {tuple(sentence.forms) for sentence in known}
    for name in OLDER_FILES if code in OLDER_SOURCES else ():
        with lzma.open(data.parent / "lemma" / code / f"{name}.tsv.xz", "rt", encoding="utf-8") as file:
            blocks = [[row.split("\t") for row in block.split("\n")] for block in file.read().strip("\n").split("\n\n")]
        for rows in (rows for rows in blocks if tuple(row[0] for row in rows) not in have):
            sentence = Sentence(0, "conllu")
            for number, (form, lemma, *_, tags) in enumerate(rows, 1):
                sentence.add_word(form, lemma)
                sentence.lines.append(f"{number}\t{form}\t{lemma}\t_\t_\t{tags}\t_\t_\t_\t_\n")
            yield sentence


def cleaned_treebanks(data, code, sources, lexicons, left_out=None):
    paths = [path for path in sorted((data / code / "train").iterdir()) if not (left_out and left_out in path.name)]
    files = {path: read_file(path, InputOptions()) for path in paths}

    def of(is_wanted):
        return [sentence for path, sentences in files.items() if is_wanted(path) for sentence in sentences]

    def is_automatic(path):
        return sources.get(path.relative_to(data).as_posix(), {}).get("lemmas") == "automatic"

    files[data / code / "older-2019"] = list(older_sentences(data, code, of(bool)))
    for sentence in of(bool):
        sentence.lemmas = list(map(as_word, sentence.forms, sentence.lemmas, strict=True))
    drop_corrections(of(bool))
    restore_features(of(bool))
    update_conventions(of(lambda path: "-2019" in path.name), of(lambda path: "-2019" not in path.name))
    if automatic := of(is_automatic):
        drop_doubtful(automatic, of(lambda path: not is_automatic(path)), read_lexicons(lexicons, "utf-8"))
    return of(bool)


def build(data, code, sources, left_out=None):
    """`left_out` is a part of the names of training files to do without, so that settings can be tuned on them."""
    with tempfile.TemporaryDirectory() as scratch:
        lexicons, treebank = sorted((data / code / "lexicon").iterdir()), Path(scratch, "all.conllu")
        sentences = cleaned_treebanks(data, code, sources, lexicons, left_out)
        texts = (one.with_lemmas([lemma or "_" for lemma in one.lemmas]).rstrip("\n") + "\n\n" for one in sentences)
        treebank.write_text("".join(texts), encoding="utf-8")
        frequencies = data / code / "frequencies.tsv.xz"
        return Lemmatizer.train(treebank, language=code, lexicon=lexicons, frequencies=frequencies, verbose=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data pack")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, choices=LANGUAGES)
    parser.add_argument("--output", type=Path, default=BUNDLED, help="by default the package's own folder")
    options = parser.parse_args()
    data = options.data / "models"
    sources = json.loads((data / "sources.json").read_bytes())
    shutil.copytree(data / "notices", options.output / "notices", dirs_exist_ok=True, copy_function=shutil.copyfile)
    for code in options.languages:
        build(data, code, sources).save(folder := options.output / "models" / code)
        (folder / "README.md").write_text(card(code, sources), encoding="utf-8")
        print(code, f"{sum(file.stat().st_size for file in folder.iterdir()) / 1e6:.1f} MB")
