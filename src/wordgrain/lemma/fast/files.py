"""A fast model's file, and its entry in the cache.

The file has the arrays of the word list and the network under their own names, and those of a lexicon and a tagger
after a prefix. The latter are stored as planes, first the first byte of every row and so on, which compress better.
"""

import hashlib
import unicodedata
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain import cache
from wordgrain.errors import WordgrainError
from wordgrain.io.packed import code_points
from wordgrain.io.paths import is_private
from wordgrain.io.reading import decompressed, read_stored
from wordgrain.io.writing import write_bytes
from wordgrain.jit.memory import element_type
from wordgrain.lemma.fast.model import Model, Network, WordList
from wordgrain.lemma.fast.tagger import TaggerWeights
from wordgrain.lemma.lexicon.lexicon import CompiledLexicon
from wordgrain.lemma.tags import NO_TAG

ARRAYS_FILE = "model.safetensors.gz"
_TEXTS = "form_text", "lemma_text"  # code points in memory, and UTF-8 in the file
_TABLES = "lower_cases", "plain_forms", "lexicon.readings", "lexicon.tags"  # These have two dimensions.
_COUNTED = "counted."


def _arrays(model: Model) -> dict[str, np.ndarray]:
    parts: list[tuple[str, Any]] = [
        ("", model.words),
        ("", model.network),
        ("lexicon.", model.lexicon),
        ("tagger.", model.tagger),
    ]
    return {prefix + field.name: getattr(part, field.name) for prefix, part in parts if part for field in fields(part)}


def _model(arrays: dict[str, Any]) -> Model:
    def part(kind: Any, prefix: str) -> Any:
        return kind(**{field.name: arrays[prefix + field.name] for field in fields(kind)})

    return Model(
        part(WordList, ""),
        part(Network, ""),
        part(CompiledLexicon, "lexicon.") if "lexicon.arcs" in arrays else CompiledLexicon(),
        part(TaggerWeights, "tagger.") if "tagger.rows" in arrays else None,
    )


def _element_types() -> dict[str, Any]:
    parts: list[tuple[str, Any]] = [
        ("", WordList),
        ("", Network),
        ("lexicon.", CompiledLexicon),
        ("tagger.", TaggerWeights),
    ]
    return {prefix + field.name: element_type(field.type) for prefix, kind in parts for field in fields(kind)}


def save_model(folder: Path, model: Model) -> None:
    import safetensors.numpy

    arrays = _arrays(model)
    for name in _TEXTS:
        arrays[name] = np.frombuffer(arrays[name].tobytes().decode("utf-32-le").encode(), np.uint8)
    for name, array in arrays.items():
        if "." in name:
            arrays[name] = (array if name in _TABLES else array[:, None]).view(np.uint8).T.copy()
    if not model.is_extended:
        del arrays["tags"], arrays["trust"]
    write_bytes(folder / ARRAYS_FILE, safetensors.numpy.save(arrays))


def _restored(arrays: dict[str, np.ndarray]) -> Model:
    """Kernels do not check bounds, so everything that they will index by is checked here."""
    arrays = {"tags": np.full(arrays["counts"].size, NO_TAG, np.int32), "trust": np.ones(2, np.float32)} | arrays
    for name in _TEXTS:
        arrays[name] = code_points(arrays[name].tobytes().decode())
    for name, kind in _element_types().items():
        if name in arrays and "." in name:
            rows = arrays[name].T.copy().view(kind)
            arrays[name] = rows if name in _TABLES else rows.reshape(-1)
        if name in arrays and (arrays[name].dtype != kind or arrays[name].ndim != 1 + (name in _TABLES)):
            raise ValueError(f"{name} has the wrong type")
    model = _model(arrays)
    if not all(part.is_sound() for part in model if part is not None):
        raise ValueError("its tables do not agree")
    return model


def _parse(stored: bytes, path: Path) -> Model:
    import safetensors.numpy

    data = decompressed(stored, path)
    try:
        return _restored(safetensors.numpy.load(data))
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise WordgrainError(f"{path}: the model is damaged ({error}); train or copy it again") from error


def load_model(folder: Path) -> tuple[Model, dict[str, np.ndarray]]:
    """A model, and the tables that are counted from its word list. Both are kept in the cache."""
    stored = read_stored(path := folder / ARRAYS_FILE)

    def build() -> cache.Contents:
        model = _parse(stored, path)
        return _arrays(model) | {_COUNTED + name: table for name, table in model.words.counted_tables().items()}

    key = hashlib.sha256(stored).hexdigest(), cache.source_digest(__name__), unicodedata.unidata_version
    arrays = cache.kept("model", key, build, is_private=is_private(path))
    return _model(arrays), {name.removeprefix(_COUNTED): arrays[name] for name in arrays if name.startswith(_COUNTED)}
