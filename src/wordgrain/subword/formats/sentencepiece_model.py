"""SentencePiece's `.model` files, Unigram and BPE."""

import base64
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.subword.formats.decoders import fallback_text
from wordgrain.subword.kernels.state import ALWAYS, BY_LONGEST_RULE, NEVER, WORDS
from wordgrain.subword.model.decoding import Decoding
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.alphabet import SPACE_MARK
from wordgrain.subword.text.charsmap import with_rules
from wordgrain.subword.text.families import spaces_family, stays_within_words
from wordgrain.subword.text.pipeline import Family, Pipeline, Steps, Traced

FORMAT = "sentencepiece"
_UNIGRAM, _BPE = 1, 2
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)


class _Steps(Steps):
    normalizes = True

    def __init__(self, read_source: Callable[[], dict[str, Any]]) -> None:
        self._read_source = read_source

    @functools.cached_property
    def processor(self) -> Any:
        library = import_extra("sentencepiece", "sentencepiece")
        try:
            return library.SentencePieceProcessor(model_proto=base64.b64decode(self._read_source()["model"]))
        except (RuntimeError, OSError) as error:
            raise WordgrainError(f"this is not a whole SentencePiece model: {error}") from error

    def normalize(self, text: Traced) -> Traced:
        if text.origins is None:
            return Traced(self.processor.normalize(text.text))
        normal, bounds = self.processor.normalize(text.text, with_offsets=True)
        return text.rewritten(normal, lambda: np.stack([bounds[:-1], bounds[1:]], axis=1))


def source_of(data: bytes) -> dict[str, Any]:
    return {"format": FORMAT, "model": base64.b64encode(data).decode()}


def parse(source: dict[str, Any]) -> Any:
    import_extra("google.protobuf", "sentencepiece")
    model = import_extra("sentencepiece.sentencepiece_model_pb2", "sentencepiece").ModelProto()
    try:
        model.ParseFromString(base64.b64decode(source["model"]))
    except import_extra("google.protobuf.message", "sentencepiece").DecodeError as error:
        raise WordgrainError("this is not a whole SentencePiece model, nor another known format") from error
    return model


def is_plain_unigram(model: Any) -> bool:
    """Whether it is a Unigram model whose only pieces that are not normal are the first three."""
    return model.trainer_spec.model_type == _UNIGRAM and all(entry.type == _NORMAL for entry in model.pieces[3:])


def _family(model: Any, pieces: list[str], has_user_symbols: bool) -> Family | None:
    spec = model.normalizer_spec
    if model.trainer_spec.treat_whitespace_as_suffix or not spec.escape_whitespaces:
        return None
    if SPACE_MARK not in pieces or not stays_within_words(pieces):
        return None
    if not spec.precompiled_charsmap and not spec.remove_extra_whitespaces:
        return spaces_family(ALWAYS if spec.add_dummy_prefix else NEVER)
    if spec.remove_extra_whitespaces and spec.add_dummy_prefix and not has_user_symbols:
        return with_rules(Family(WORDS), base64.b64encode(spec.precompiled_charsmap).decode(), BY_LONGEST_RULE)
    return None


def make_steps(_: dict[str, Any], read_source: Callable[[], dict[str, Any]]) -> Steps:
    return _Steps(read_source)


def make_decoding(vocabulary: Vocabulary) -> Decoding:
    model, steps, pieces = parse(vocabulary.source), vocabulary.pipeline.steps, vocabulary.pieces
    assert isinstance(steps, _Steps)
    processor, kinds = steps.processor, [entry.type for entry in model.pieces]

    def general(ids: list[int]) -> bytes:
        return processor.decode(ids).encode()

    if model.denormalizer_spec.precompiled_charsmap or model.trainer_spec.treat_whitespace_as_suffix:
        unsettling = range(len(pieces) if model.denormalizer_spec.precompiled_charsmap else 0)
        return Decoding(texts=[None] * len(pieces), general=general, unsettling=unsettling)
    spec = model.normalizer_spec
    stripped = b" " if spec.add_dummy_prefix or spec.remove_extra_whitespaces else b""
    texts = [piece.replace(SPACE_MARK, " ").encode() for piece in pieces]
    # How many spaces go from the start of a text depends on the tokens after one that writes nothing.
    first_texts = [text.removeprefix(stripped) or (None if spec.remove_extra_whitespaces else b"") for text in texts]
    for token, kind in enumerate(kinds):
        if kind == _BYTE:
            texts[token] = first_texts[token] = fallback_text(pieces[token])
        elif kind == _UNKNOWN:
            texts[token] = first_texts[token] = model.trainer_spec.unk_surface.encode()
    # A control token writes nothing, but parts two runs of bytes and passes the start of the text on.
    later_texts = [None if kind == _CONTROL else text for kind, text in zip(kinds, texts, strict=True)]
    first_texts = [None if kind == _CONTROL else text for kind, text in zip(kinds, first_texts, strict=True)]
    return Decoding(texts=later_texts, first_texts=first_texts, general=general, repairs_utf8=True)


def read(source: dict[str, Any]) -> Vocabulary:
    model, steps = parse(source), _Steps(lambda: source)
    unknown = steps.processor.unk_id()
    entries = list(model.pieces)
    pieces, kinds = [entry.piece for entry in entries], [entry.type for entry in entries]
    scores, kind = np.array([entry.score for entry in entries]), np.array(kinds)

    def of_kind(*wanted: int) -> frozenset[int]:
        return frozenset(np.flatnonzero(np.isin(kind, wanted)).tolist())

    user_defined = of_kind(_USER_DEFINED)
    fields: dict[str, Any]
    if model.trainer_spec.model_type == _UNIGRAM:
        unknown_score = np.float32(scores[kind == _NORMAL].min(initial=np.finfo(np.float32).max)) - np.float32(10)
        for token in user_defined:  # The library's bonus, which makes such a symbol win.
            scores[token] = np.float32(0.1 * (len(pieces[token].encode()) - 1))
        fields = {
            "method": "likelihood",
            "scores": scores,
            "unknown_score": float(unknown_score),
            "running_score": True,
        }
    elif model.trainer_spec.model_type == _BPE and not of_kind(_UNUSED):
        fields = {"method": "merges", "merge_ranks": np.unique(-scores, return_inverse=True)[1], "frozen": user_defined}
    else:
        raise WordgrainError(
            "SentencePiece models of words or characters, or BPE with unused pieces, are not supported"
        )
    return Vocabulary(
        format=FORMAT,
        read_source=lambda: source,
        settings={},
        tokens=pieces,
        pipeline=Pipeline(steps, _family(model, pieces, bool(user_defined))),
        make_decoding=make_decoding,
        special=of_kind(_UNKNOWN, _CONTROL),
        hidden=of_kind(_UNUSED, _BYTE),
        byte_fallback=model.trainer_spec.byte_fallback,
        unknown=unknown,
        **fields,
    )
