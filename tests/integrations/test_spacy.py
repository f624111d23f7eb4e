import pickle
import random
import shutil
import subprocess
import sys

import pytest
import spacy
from tiny import invented_language

from wordgrain import Lemmatizer, WordgrainError


def lemmas(doc):
    return [token.lemma_ for token in doc]


def test_the_entry_point_needs_no_import_and_loads_nothing_heavy():
    code = """
import sys, spacy
nlp = spacy.blank("en")
assert not {"numba", "wordgrain.lemma"} & set(sys.modules)
nlp.add_pipe("wordgrain_lemmatizer", config={"model": "en"})
print([[token.lemma_ for token in doc] for doc in nlp.pipe(["She left.", "", "Cats  ran"], n_process=2, batch_size=1)])
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[['she', 'leave', '.'], [], ['cat', ' ', 'run']]\n", done.stderr


@pytest.mark.parametrize("has_sentences", [False, True])
def test_sentences_the_dictionary_and_lemmas_already_set(has_sentences):
    nlp = spacy.blank("en")
    if has_sentences:
        nlp.add_pipe("sentencizer")
    nlp.add_pipe("wordgrain_lemmatizer", config={"dictionary": {"media": "media"}, "overwrite": False})
    doc = nlp.make_doc("Dogs didn't bark.\nWalked media home")
    doc[3].lemma_ = "BARK"
    assert lemmas(nlp(doc)) == ["dog", "do", "not", "BARK", ".", "\n", "walk", "media", "home"]
    assert doc.has_annotation("SENT_START") == has_sentences


def test_a_saved_pipeline_holds_its_model(tmp_path):
    Lemmatizer.train(invented_language(100, 0)).save(tmp_path / "model")
    nlp = spacy.blank("xx")
    nlp.add_pipe("wordgrain_lemmatizer", config={"model": str(tmp_path / "model")})
    nlp.to_disk(tmp_path / "pipeline")
    data = nlp.to_bytes()
    shutil.rmtree(tmp_path / "model")
    for loaded in (spacy.load(tmp_path / "pipeline"), spacy.util.load_model_from_config(nlp.config).from_bytes(data)):
        assert lemmas(loaded("mi badumiok")) == ["mi", "badumi"]


AWKWARD = {"#tag": "tag", "10:30": "time", "10:45": "later", "USD": "$", "US$": "$$", "[x]": "${x}", "a=b": '"c"'}


@pytest.mark.parametrize("kind", [dict, lambda entries: list(entries.items())])
@pytest.mark.parametrize("entries", [AWKWARD, *({form: lemma} for form, lemma in AWKWARD.items())], ids=str)
def test_any_dictionary_travels(tmp_path, kind, entries):
    entries = entries | {"mice": "MINE"}
    entries |= {} if kind is dict else {"@x": "x"}  # spaCy itself takes such a key for a reference to its registry.
    nlp = spacy.blank("en")
    nlp.add_pipe("wordgrain_lemmatizer", config={"dictionary": kind(entries)})
    nlp.to_disk(tmp_path)
    rebuilt = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    spacy.load(tmp_path).to_disk(tmp_path / "again")
    from_config = spacy.util.load_model_from_config(nlp.config)
    for one in (nlp, spacy.load(tmp_path / "again"), rebuilt, from_config, pickle.loads(pickle.dumps(nlp))):
        assert [token.lemma_ for token in one(spacy.tokens.Doc(one.vocab, list(entries)))] == list(entries.values())


def test_a_dictionary_outlives_its_file(tmp_path):
    (table := tmp_path / "own.tsv").write_text("@x\tex\n")
    nlp = spacy.blank("en")
    nlp.add_pipe("wordgrain_lemmatizer", config={"dictionary": str(table)})
    nlp.to_disk(tmp_path / "saved")
    table.unlink()
    assert spacy.load(tmp_path / "saved")("@x")[0].lemma_ == "ex"


def test_the_model_is_that_of_the_pipelines_language(mirror):
    pipelines = {code: spacy.blank(code) for code in ("es", "eu", "xx")}
    for nlp in pipelines.values():
        nlp.add_pipe("wordgrain_lemmatizer")
    assert pipelines["es"]("las casas")[1].lemma_ == "casa"
    for code, message in [("eu", "lemma install eu"), ("xx", "language is xx")]:
        with pytest.raises(WordgrainError, match=message):
            pipelines[code]("etxeak")


def test_tags_fill_only_what_is_empty_and_are_scored():
    nlp = spacy.blank("en")
    component = nlp.add_pipe("wordgrain_lemmatizer")
    doc = spacy.tokens.Doc(nlp.vocab, ["I", "saw", "mice"])
    doc[1].pos_ = "NOUN"
    doc[1].set_morph("Own=Yes")
    tags = [(token.lemma_, token.pos_, str(token.morph)) for token in component(doc)]
    assert tags[1:] == [("saw", "NOUN", "Own=Yes"), ("mouse", "NOUN", "Number=Plur")]
    gold = {"lemmas": ["the", "mice"], "pos": ["DET", "NOUN"], "morphs": ["Own=Yes", "Number=Plur"]}
    scores = nlp.evaluate([spacy.training.Example.from_dict(nlp.make_doc("the mice"), gold)])
    assert [scores[f"{name}_acc"] for name in ("lemma", "pos", "morph")] == pytest.approx([0.5, 1, 0.5])


def test_tags_can_be_left_out():
    nlp = spacy.blank("en")
    nlp.add_pipe("wordgrain_lemmatizer", config={"tags": False})
    doc = nlp("Mice  ran")
    assert lemmas(doc) == ["mouse", " ", "run"] and not doc.has_annotation("POS") and not doc.has_annotation("MORPH")


def test_whitespace_and_memory_zones():
    nlp = spacy.blank("en")
    nlp.add_pipe("wordgrain_lemmatizer")
    for _ in range(2):  # The zone's end drops the lemmas from spaCy's strings, so the second pass must add them again.
        with nlp.memory_zone():
            docs = list(nlp.pipe(["\n", "  Mice  ran.\n\nBirds flew. ", ""]))
            assert list(map(lemmas, docs)) == [
                ["\n"],
                ["  ", "mouse", " ", "run", ".", "\n\n", "bird", "fly", "."],
                [],
            ]
            assert [token.pos_ for token in docs[1][:4]] == ["SPACE", "NOUN", "SPACE", "VERB"]
            assert [str(token.morph) for token in docs[1][:3]] == ["", "Number=Plur", ""]


@pytest.mark.parametrize("tags", [False, True])
def test_a_document_gets_the_same_in_a_batch_as_alone(tags):
    nlp, generator = spacy.blank("en"), random.Random(0)
    component = nlp.add_pipe("wordgrain_lemmatizer", config={"tags": tags, "overwrite": False})
    choices = ["Left", "left", "saw", "the", "Leaves", "I", ".", "!", "\n", " "]

    def document(seed):
        own = random.Random(seed)
        doc = spacy.tokens.Doc(nlp.vocab, own.choices(choices, k=own.randrange(8)))
        for token in doc if own.random() < 0.5 else ():
            token.is_sent_start = token.i == 0 or own.random() < 0.3
            token.pos_, token.lemma_ = own.choice(["", "", "NOUN"]), own.choice(["", "", "own"])
        return doc

    def results(docs):
        return [[(token.lemma_, token.pos_, str(token.morph)) for token in doc] for doc in docs]

    seeds = [generator.random() for _ in range(200)]
    assert results(component.pipe(map(document, seeds))) == results(map(component, map(document, seeds)))
