"""A trained model's data, its files, and the tables that are built from it."""

import hashlib
import unicodedata
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from wordgrain import cache
from wordgrain.errors import WordgrainError
from wordgrain.io.kernels.utf8 import CODE_POINTS
from wordgrain.io.packed import Packed, bounds_from, code_points
from wordgrain.io.paths import is_private
from wordgrain.io.reading import decompressed, read_stored
from wordgrain.io.writing import write_bytes
from wordgrain.jit.memory import F32, I8, I32, I64, U32, aligned_zeros, element_type
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.characters import character_table, plain_spelling
from wordgrain.lemma.fast.kernels import state
from wordgrain.lemma.fast.kernels.characters import TABLE_SIZE
from wordgrain.lemma.fast.kernels.counts import NODE_SIZE, fill_lexicon
from wordgrain.lemma.fast.kernels.network import FIRST_ROW

ARRAYS_FILE = "model.safetensors.gz"
_TEXTS = "form_text", "lemma_text"  # code points in memory, and UTF-8 in the file
_NODES_PER_PAIR = 14


def new_analysis() -> state.Analysis:
    words, slots = state.MAX_WORD + 8, state.MAX_CANDIDATES + 1
    sizes = {
        np.uint32: {
            "word": words,
            "folded": words,
            "proposal_text": state.MAX_PROPOSALS * state.LEMMA_ROOM,
            "text": slots * state.LEMMA_ROOM,
            "features": slots * state.FEATURES,
        },
        np.int64: {
            **dict.fromkeys(["prefixes", "suffixes", "keys", "tails", "order"], 2 * words),
            **dict.fromkeys(["lengths", "hashes"], slots),
            "proposals": state.MAX_PROPOSALS * state.PROPOSAL_SIZE,
            "notes": state.MAX_PROPOSALS * state.NOTE_SIZE,
            "traits": state.TRAITS,
            "classes": slots * state.CLASSES,
        },
        np.float64: dict.fromkeys(["chances", "proposal_chances", "proposal_priors"], 2 * words),
        np.float32: {"priors": slots},
    }
    return state.Analysis(
        **{name: np.zeros(size, kind) for kind, group in sizes.items() for name, size in group.items()}
    )


@dataclass(kw_only=True)
class WordList:
    """The distinct (form, lemma) pairs of the training data, and their scripts. See `state.Pairs`."""

    form_text: U32
    form_lengths: I32
    lemma_text: U32
    lemma_lengths: I32
    steps: I32
    script_lengths: I32
    lemmas: I32
    heads: I32
    tails: I32
    counts: I32
    lower_cases: U32  # rows of a capital and its small letter
    plain_forms: U32  # rows of a variant and its plain form

    def characters(self) -> I64:
        return character_table(_as_mapping(self.lower_cases), _as_mapping(self.plain_forms))

    def plain_spelling(self) -> dict[int, str]:
        return plain_spelling(_as_mapping(self.plain_forms))

    def forms(self) -> Packed:
        """The form of each pair."""
        return Packed(self.form_text, bounds_from(self.form_lengths))

    def distinct_lemmas(self) -> Packed:
        return Packed(self.lemma_text, bounds_from(self.lemma_lengths))

    def commonest_forms(self, count: int) -> list[str]:
        return list(self.forms().select(np.argsort(-self.counts, kind="stable")[:count]))

    def lexicon(self, counts: I32 | None = None) -> state.Lexicon:
        """Count the pairs into the table that the kernels search. Other `counts` give that of a part of the data."""
        lexicon = state.Lexicon(
            lemma_text=self.lemma_text,
            lemma_bounds=bounds_from(self.lemma_lengths),
            steps=self.steps,
            script_bounds=bounds_from(self.script_lengths),
            characters=self.characters(),
        )
        pairs = state.Pairs(text=self.form_text, bounds=bounds_from(self.form_lengths), lemmas=self.lemmas)
        pairs.update(heads=self.heads, tails=self.tails, counts=self.counts if counts is None else counts)
        nodes = _NODES_PER_PAIR * len(self.counts) + 1024
        while True:
            lexicon.nodes = aligned_zeros(NODE_SIZE * nodes, np.uint32)
            if fill_lexicon(lexicon, new_analysis(), pairs, np.zeros(len(self.lemma_lengths), np.uint32)) >= 0:
                return lexicon
            nodes += nodes // 2

    def is_sound(self) -> bool:
        pairs, scripts = len(self.counts), len(self.script_lengths)
        return (
            all(len(column) == pairs for column in (self.form_lengths, self.lemmas, self.heads, self.tails))
            and _are_lengths(self.form_lengths, self.form_text, 1, state.MAX_WORD)
            and _are_lengths(self.lemma_lengths, self.lemma_text, 1, state.MAX_WORD)
            and _are_lengths(self.script_lengths, self.steps, 0, state.MAX_SCRIPT)
            and 0 < scripts < state.NO_SCRIPT
            and self.script_lengths[0] == 0
            and len(self.lemma_lengths) < state.NO_SCRIPT
            and _within(self.lemmas, 0, len(self.lemma_lengths) - 1)
            and _within(self.heads, 0, scripts - 1)
            and _within(self.tails[self.tails != state.NO_SCRIPT], 0, scripts - 1)
            and _within(self.counts, 1, 2**31)
            and _within(self.steps, -CODE_POINTS, CODE_POINTS)
            and all(_within(text, 0, CODE_POINTS - 1) for text in (self.form_text, self.lemma_text))
            and all(
                rows.shape[1:] == (2,) and _within(rows, 0, TABLE_SIZE - 1)
                for rows in (self.lower_cases, self.plain_forms)
            )
        )


@dataclass(kw_only=True)
class Network:
    """The weights of the network that `kernels.network` describes. A byte times its scale gives a weight."""

    rows: I8
    fixed_rows: F32
    weights: I8
    scales: F32  # of the rows, of the weights, and the sharpness

    def is_sound(self) -> bool:
        return (
            len(self.rows) > FIRST_ROW * WIDTH
            and len(self.rows) % WIDTH == 0
            and len(self.weights) > 1
            and (len(self.fixed_rows), len(self.scales)) == (FIRST_ROW * WIDTH, 3)
            and _within(self.fixed_rows, -1e6, 1e6)
            and _within(self.scales, 0, 1e6)
        )


def _as_mapping(rows: U32) -> dict[str, str]:
    return {chr(old): chr(new) for old, new in rows.tolist()}


def _within(values: np.ndarray, low: float, high: float) -> bool:
    return values.size == 0 or bool(low <= values.min().item() and values.max().item() <= high)


def _are_lengths(lengths: I32, items: np.ndarray, low: int, high: int) -> bool:
    return _within(lengths, low, high) and lengths.sum(dtype=np.int64) == len(items)


def save_arrays(folder: Path, words: WordList, network: Network) -> None:
    import safetensors.numpy

    arrays = vars(words) | vars(network)
    for name in _TEXTS:
        arrays[name] = np.frombuffer(arrays[name].tobytes().decode("utf-32-le").encode(), np.uint8)
    write_bytes(folder / ARRAYS_FILE, safetensors.numpy.save(arrays))


def _restore(kind: Any, arrays: dict[str, Any]) -> Any:
    for field in fields(kind):
        array = arrays[field.name]
        if array.dtype != element_type(field.type) or array.ndim != 1 + (field.name in ("lower_cases", "plain_forms")):
            raise ValueError(f"{field.name} has the wrong type")
    restored = kind(**{field.name: arrays[field.name] for field in fields(kind)})
    if not restored.is_sound():
        raise ValueError("its tables do not agree")
    return restored


def _parse(stored: bytes, path: Path) -> tuple[WordList, Network]:
    """Kernels do not check bounds, so everything that they will index by is checked here."""
    import safetensors.numpy

    data = decompressed(stored, path)
    try:
        arrays = safetensors.numpy.load(data)
        for name in _TEXTS:
            arrays[name] = code_points(arrays[name].tobytes().decode())
        return _restore(WordList, arrays), _restore(Network, arrays)
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise WordgrainError(f"{path}: the model is damaged ({error}); train or copy it again") from error


def load_arrays(folder: Path) -> tuple[WordList, Network, state.Lexicon]:
    """A model's data, and the lexicon that is built from it. All three are kept in the cache."""
    stored = read_stored(path := folder / ARRAYS_FILE)

    def build() -> cache.Contents:
        words, network = _parse(stored, path)
        return vars(words) | vars(network) | words.lexicon().fields()

    key = hashlib.sha256(stored).hexdigest(), cache.source_digest(__name__), unicodedata.unidata_version
    arrays = cache.kept("model", key, build, is_private=is_private(path))
    words, network = (
        kind(**{field.name: arrays[field.name] for field in fields(kind)}) for kind in (WordList, Network)
    )
    return words, network, state.Lexicon(**{name: arrays[name] for name in state.Lexicon.layout})  # type: ignore[return-value]
