"""Files of format version 1, which every later release must open with the same results. Never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest

from wordgrain import Lemmatizer, Tokenizer, WordgrainError

SAVED = Path(__file__).with_name("saved")
EXPECTED = json.loads((SAVED / "expected.json").read_bytes())


def test_the_tokenizer():
    tokenizer = Tokenizer.load(SAVED / "tokenizer-1.json")
    assert tokenizer.method == "likelihood" and tokenizer.methods == tuple(EXPECTED["ids"])
    for method, ids in EXPECTED["ids"].items():
        assert tokenizer.with_method(method).encode(EXPECTED["text"], parse_special=True, seed=1) == ids
        assert tokenizer.decode(ids) == EXPECTED["text"]


def test_the_model():
    lemmatizer = Lemmatizer.load(SAVED / "model-1")
    assert lemmatizer.lemmatize(EXPECTED["words"]) == EXPECTED["lemmas"]
    confidences = [own[0][1] for own in lemmatizer.candidates(EXPECTED["words"])]
    assert confidences == pytest.approx(EXPECTED["confidences"], abs=1e-3)


@pytest.mark.parametrize(("kind", "file"), [(Tokenizer, "tokenizer-1.json"), (Lemmatizer, "model-1/model.json")])
def test_a_newer_version_is_refused(kind, file, tmp_path):
    path = shutil.copytree(SAVED, tmp_path / "saved") / file
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"version": 2}))
    with pytest.raises(WordgrainError, match=r"version 2.*upgrade"):
        kind.load(path)
