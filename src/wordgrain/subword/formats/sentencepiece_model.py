"""SentencePiece's `.model` files, Unigram and BPE."""

import base64
from typing import Any

import numpy as np

from wordgrain.errors import WordgrainError, import_extra
from wordgrain.subword.alphabet import SPACE_MARK
from wordgrain.subword.charsmap import rule_normalizer
from wordgrain.subword.decoding import Decoder, Decoding
from wordgrain.subword.families import spaces_family, stays_within_words
from wordgrain.subword.formats.decoders import fallback_text
from wordgrain.subword.kernels.driver import ALWAYS, NEVER
from wordgrain.subword.kernels.state import BY_LONGEST_RULE, WORDS
from wordgrain.subword.pipeline import Family, Pipeline, Steps, Traced
from wordgrain.subword.vocabulary import Vocabulary

FORMAT = "sentencepiece"
_UNIGRAM, _BPE = 1, 2
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED, _UNUSED, _BYTE = range(1, 7)


class _Steps(Steps):
    normalizes = True

    def __init__(self, processor: Any) -> None:
        self._processor = processor

    def normalize(self, text: Traced) -> Traced:
        if text.origins is None:
            return Traced(self._processor.normalize(text.text))
        normal, bounds = self._processor.normalize(text.text, with_offsets=True)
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


def _family(model: Any, pieces: list[str], has_user_symbols: bool) -> Family | None:
    spec = model.normalizer_spec
    if model.trainer_spec.treat_whitespace_as_suffix or not spec.escape_whitespaces:
        return None
    if SPACE_MARK not in pieces or not stays_within_words(pieces):
        return None
    if not spec.precompiled_charsmap and not spec.remove_extra_whitespaces:
        return spaces_family(ALWAYS if spec.add_dummy_prefix else NEVER)
    if spec.remove_extra_whitespaces and spec.add_dummy_prefix and not has_user_symbols:
        normalizer = rule_normalizer(spec.precompiled_charsmap, BY_LONGEST_RULE)
        return Family(WORDS, make_normalizer=lambda: normalizer) if normalizer else None
    return None


def _decoding(model: Any, processor: Any, pieces: list[str], kinds: list[int]) -> Decoding:
    def general(ids: list[int]) -> bytes:
        return processor.decode(ids).encode()

    if model.denormalizer_spec.precompiled_charsmap or model.trainer_spec.treat_whitespace_as_suffix:
        return Decoding(texts=[None] * len(pieces), general=general)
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
    model = parse(source)
    try:
        processor = import_extra("sentencepiece", "sentencepiece").SentencePieceProcessor(
            model_proto=base64.b64decode(source["model"])
        )
    except (RuntimeError, OSError) as error:
        raise WordgrainError(f"this is not a whole SentencePiece model: {error}") from error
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
        source=source,
        pieces=pieces,
        pipeline=Pipeline(_Steps(processor), _family(model, pieces, bool(user_defined))),
        make_decoder=lambda self: Decoder(_decoding(model, processor, pieces, kinds), pieces, self.special),
        special=of_kind(_UNKNOWN, _CONTROL),
        hidden=of_kind(_UNUSED, _BYTE),
        byte_fallback=model.trainer_spec.byte_fallback,
        unknown=processor.unk_id(),
        **fields,
    )
