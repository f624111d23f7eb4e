import shutil
import subprocess
import sys

import pytest
import spacy
from tiny import invented_language

from wordgrain import Lemmatizer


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
