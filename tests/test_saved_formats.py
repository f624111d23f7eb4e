"""What earlier releases stored, with the results that every later release must give. Never rewrite these files.

`saved/0.1.0` was written by that release. Its models were trained on `tiny.invented_language`.
"""

import gzip
import io
import json
import pickle
import shutil
from pathlib import Path

import pytest
import spacy
import transformers

from wordgrain import Lemmatizer, Tokenizer, WordgrainError
from wordgrain.integrations.transformers import WordgrainTokenizer

SAVED = Path(__file__).with_name("saved")
RELEASE = SAVED / "0.1.0"
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())
RELEASED = json.loads((RELEASE / "expected.json").read_bytes())
WORDS, TEXTS = RELEASED["words"], RELEASED["texts"]
NAME = "wordgrain_lemmatizer"


def unpickled(name):
    return pickle.loads(gzip.decompress((RELEASE / f"{name}.pickle.gz").read_bytes()))


def test_the_tokenizer():
    tokenizer = Tokenizer.load(SAVED / "tokenizer-1.json")
    assert tokenizer.method == "likelihood" and tokenizer.methods == (*EXPECTED["ids"], "sampling")
    for method, ids in EXPECTED["ids"].items():
        assert tokenizer.with_method(method).encode(EXPECTED["text"], parse_special=True, seed=1) == ids
        assert tokenizer.decode(ids) == EXPECTED["text"]


@pytest.mark.parametrize("kind", ["tiktoken", "sentencepiece"])
def test_tokenizers_of_other_libraries(kind):
    tokenizer = Tokenizer.load(RELEASE / f"{kind}.json.gz")
    assert tokenizer.encode_batch(TEXTS).tolist() == RELEASED["ids"][kind]
    assert tokenizer.decode_batch(RELEASED["ids"][kind]) == TEXTS


def test_the_model():
    lemmatizer = Lemmatizer.load(SAVED / "model-1")
    assert lemmatizer.lemmatize(EXPECTED["words"]) == EXPECTED["lemmas"]
    confidences = [own[0][1] for own in lemmatizer.candidates(EXPECTED["words"])]
    assert confidences == pytest.approx(EXPECTED["confidences"], abs=1e-3)


@pytest.mark.parametrize("engine", ["transformer", "hybrid"])
def test_neural_folders(engine):
    lemmatizer = Lemmatizer.load(RELEASE / engine)
    assert (lemmatizer.engine, lemmatizer.lemmatize_batch(WORDS)) == (engine, RELEASED["lemmas"][engine])


@pytest.mark.parametrize("engine", ["fast", "transformer", "hybrid"])
def test_pickled_lemmatizers(engine):
    lemmatizer = unpickled(engine)
    for one in (lemmatizer, pickle.loads(pickle.dumps(lemmatizer))):
        assert (one.engine, one.lemmatize_batch(WORDS)) == (engine, RELEASED["lemmas"][engine])


def test_pickled_tokenizers_and_results():
    tokenizer, batch = unpickled("tokenizer"), unpickled("batch")
    assert tokenizer.encode_batch(TEXTS).tolist() == batch.tolist() == RELEASED["ids"]["tokenizer"]
    assert batch.offsets.tolist() == RELEASED["offsets"]
    assert unpickled("segmentation") == tokenizer.segment(TEXTS[0])
    assert [[word.form, word.lemma, word.start, word.end] for word in unpickled("annotation")] == RELEASED["annotation"]


def test_new_pickles_name_one_function_of_ours():
    for name in ("fast", "hybrid", "tokenizer", "batch", "adapter"):
        named = set()

        class Recorder(pickle.Unpickler):
            def find_class(self, module, name, named=named):
                named.add(f"{module}.{name}")
                return super().find_class(module, name)

        assert type(Recorder(io.BytesIO(pickle.dumps(unpickled(name)))).load()) is type(unpickled(name))
        assert {one for one in named if one.startswith("wordgrain")} == {"wordgrain.unpickle"}


def test_the_id_file(command):
    written = command(f"detokenize '{RELEASE}/corpus.bin' -v '{SAVED}/tokenizer-1.json' --format jsonl")
    assert [json.loads(line)["text"] for line in written.splitlines()] == TEXTS


def test_spacy_pipelines():
    from_bytes, from_pickle = spacy.blank("xx"), unpickled("spacy-component")
    settings = {"model": "./gone", "dictionary": spacy.load(RELEASE / "spacy").get_pipe_config(NAME)["dictionary"]}
    from_bytes.add_pipe(NAME, config=settings).from_bytes((RELEASE / "spacy-component.msgpack").read_bytes())
    for nlp in (spacy.load(RELEASE / "spacy"), from_bytes, lambda text: from_pickle(spacy.blank("xx")(text))):
        assert [[token.lemma_ for token in nlp(" ".join(words))] for words in WORDS] == RELEASED["lemmas"]["spacy"]


@pytest.mark.filterwarnings("ignore:Trying to unpickle estimator")
def test_the_scikit_learn_pipeline():
    pipeline = unpickled("sklearn")
    assert pipeline.predict([" ".join(words) for words in WORDS]).tolist() == RELEASED["sklearn"]
    assert pipeline[0].analyzer(" ".join(WORDS[0])) == RELEASED["lemmas"]["fast"][0]


def test_the_transformers_adapter():
    for adapter in (transformers.AutoTokenizer.from_pretrained(RELEASE / "pretrained"), unpickled("adapter")):
        assert isinstance(adapter, WordgrainTokenizer) and adapter.wordgrain.method == "longest_token"
        assert adapter(TEXTS, padding=True)["input_ids"] == RELEASED["ids"]["adapter"]
        assert adapter.apply_chat_template([{"role": "user", "content": "mi"}], tokenize=False) == RELEASED["chat"]


@pytest.mark.parametrize(("kind", "file"), [(Tokenizer, "tokenizer-1.json"), (Lemmatizer, "model-1/model.json")])
def test_a_newer_version_is_refused(kind, file, tmp_path):
    path = shutil.copytree(SAVED, tmp_path / "saved") / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"version": 99}))
    with pytest.raises(WordgrainError, match=r"version 99.*upgrade"):
        kind.load(path)
