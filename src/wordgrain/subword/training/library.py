"""BPE and WordPiece, by the trainers of `tokenizers`."""

import json
from collections.abc import Iterator
from typing import Any

import tokenizers

from wordgrain.subword.formats.token_lists import wordpiece_model
from wordgrain.subword.model.vocabulary import ids_by_piece
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS, spell_bytes
from wordgrain.subword.training.unigram import LONGEST_WORD

CONTINUATION = "##"
_REPEATS_AT_ONCE = 256


def _repeated(counts: dict[bytes, int]) -> Iterator[str]:
    """The trainers take no counts. Text that is split already spares them their slow pattern."""
    words: list[str] = []
    for word, count in counts.items():
        spelled = spell_bytes(word[: 4 * LONGEST_WORD])
        for done in range(0, count, _REPEATS_AT_ONCE):
            words += [spelled] * min(_REPEATS_AT_ONCE, count - done)
            if len(words) >= _REPEATS_AT_ONCE:
                yield " ".join(words)
                words = []
    yield " ".join(words)


def _trained(counts: dict[bytes, int], size: int, model: Any, trainer: Any) -> dict[str, Any]:
    tokenizer = tokenizers.Tokenizer(model)
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.CharDelimiterSplit(" ")
    settings = {"vocab_size": size, "initial_alphabet": list(BYTE_SYMBOLS), "show_progress": False}
    tokenizer.train_from_iterator(_repeated(counts), trainer(**settings))
    return json.loads(tokenizer.to_str())["model"]


def train_bpe(counts: dict[bytes, int], sizes: list[int]) -> list[dict[str, Any]]:
    """Merges are learned one after another, so a smaller vocabulary is the start of a larger one."""
    model = _trained(counts, sizes[0], tokenizers.models.BPE(), tokenizers.trainers.BpeTrainer)
    tokens, results = sorted(model["vocab"], key=model["vocab"].get), []
    for size in sizes:
        ids = ids_by_piece(tokens[:size])
        merges = [pair for pair in model["merges"] if ids.keys() >= {*pair, "".join(pair)}]
        results.append({"type": "BPE", "vocab": ids, "merges": merges})
    return results


def train_wordpiece(counts: dict[bytes, int], sizes: list[int]) -> list[dict[str, Any]]:
    """Every byte is there with and without the marker, so that no text is unknown."""
    model = _trained(counts, sizes[0], tokenizers.models.WordPiece(), tokenizers.trainers.WordPieceTrainer)
    alphabet = [marker + symbol for marker in ("", CONTINUATION) for symbol in BYTE_SYMBOLS]
    tokens = list(dict.fromkeys([*alphabet, *sorted(model["vocab"], key=model["vocab"].get)]))
    return [wordpiece_model(ids_by_piece(tokens[:size]), continuation=CONTINUATION) for size in sizes]
