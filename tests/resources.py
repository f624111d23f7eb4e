"""Data that is not in the repository. A test that lacks it skips, or fails under WORDGRAIN_REQUIRE_DATA=1."""

import functools
import json
import lzma
import os
from pathlib import Path

import huggingface_hub
import pytest
import real_vocabularies

DATA = Path(os.environ.get("WORDGRAIN_DATA", Path(__file__).parents[2] / "shared" / "data"))


def unavailable(reason):
    if os.environ.get("WORDGRAIN_REQUIRE_DATA") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def data_file(name):
    if not (DATA / name).exists():
        unavailable(f"{name} is not in the data pack at {DATA}; set WORDGRAIN_DATA")
    return DATA / name


@functools.cache
def _find_vocabulary(name):
    try:
        return real_vocabularies.vocabulary_path(name)
    except Exception as error:
        return f"the vocabulary {name} is not available: {type(error).__name__}"


def hub_model(name):
    """The name, once its weights are in the hub's cache."""
    try:
        huggingface_hub.hf_hub_download(name, "model.safetensors")
    except Exception as error:
        unavailable(f"the model {name} is not available: {type(error).__name__}")
    return name


def real_vocabulary(name):
    if name.endswith(".xz"):
        return data_file(f"subword/vocabs/{name}")
    found = _find_vocabulary(name)
    return found if isinstance(found, Path) else unavailable(found)


@functools.cache
def corpus(name):
    with lzma.open(data_file(f"subword/corpus/{name}.jsonl.xz")) as lines:
        return [json.loads(line)["text"] for line in lines]
