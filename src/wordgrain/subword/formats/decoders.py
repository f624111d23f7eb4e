"""The decoders of a `tokenizer.json` as tables of what each token writes, where that is exact."""

import re
from collections.abc import Container, Sequence
from typing import Any

from wordgrain.subword.kernels.splitting import LETTER, NUMBER, WHITE
from wordgrain.subword.model.decoding import Decoding
from wordgrain.subword.text.alphabet import Alphabet, unspell
from wordgrain.subword.text.families import PREPEND_SPACE, STRIP_ONE_SPACE, members
from wordgrain.subword.text.pipeline import library_parts
from wordgrain.subword.text.unicode_tables import character_classes

_BYTE_ENTRY = re.compile(r"<0x([0-9A-Fa-f]{2})>")


def byte_level_texts(pieces: Sequence[str]) -> list[bytes]:
    """A piece with a character outside the byte alphabet stands for itself."""
    packed, foreign = unspell(pieces, Alphabet.BYTES)
    texts = packed.as_bytes()
    for token in foreign.tolist():
        texts[token] = pieces[token].encode()
    return texts


def fallback_text(piece: str) -> bytes:
    entry = _BYTE_ENTRY.fullmatch(piece) if len(piece) == 6 else None
    return bytes.fromhex(entry[1]) if entry else piece.encode()


def _without_first_space(texts: Sequence[bytes | None]) -> list[bytes | None]:
    return [text.removeprefix(b" ") if text else None for text in texts]


def _wordpiece(decoder: Any, pieces: Sequence[str]) -> Decoding:
    """The library tidies each token alone, so it can decode them all at once, with a separator between."""
    separator = next(mark for mark in map(chr, range(0xF0000, 0x110000)) if mark not in "".join(pieces))
    marked = [separator, *(piece + separator for piece in pieces)]
    texts = decoder.decode(marked).encode().split(separator.encode())[1:-1]
    return Decoding(texts=texts, first_texts=[decoder.decode([piece]).encode() for piece in pieces])


def _unsettling(steps: list[str], pieces: Sequence[str]) -> Container[int]:
    """Once a step has fused the tokens, a later one may rewrite any of the text. Stripping only holds text back."""
    fused = next((at for at, step in enumerate(steps) if step in ("Fuse", "ByteLevel")), len(steps))
    if set(steps[fused + 1 :]) - {"Fuse", "Strip"}:
        return range(len(pieces))
    return {token for token, piece in enumerate(pieces) if "ByteFallback" in steps and _BYTE_ENTRY.fullmatch(piece)}


def _with_decoder(setting: dict[str, Any], pieces: Sequence[str]) -> Decoding:
    decoder = library_parts({"decoder": setting}).decoder

    def general(ids: list[int]) -> bytes:
        return decoder.decode([pieces[token] for token in ids]).encode() if ids else b""

    unsettling = _unsettling([step["type"] for step in members(setting)], pieces)
    match members(setting):
        case [{"type": "ByteLevel"}]:
            return Decoding(texts=byte_level_texts(pieces))
        case [{"type": "ByteLevel"}, strip] if strip == STRIP_ONE_SPACE:
            texts = byte_level_texts(pieces)
            return Decoding(texts=texts, first_texts=[text.removeprefix(b" ") for text in texts])
        case [{"type": "WordPiece", "prefix": prefix}] if prefix:
            return _wordpiece(decoder, pieces)
        case [{"type": "Metaspace", "replacement": mark, "prepend_scheme": scheme}]:
            first = None if scheme == "never" else [piece.replace(mark, "").encode() for piece in pieces]
            return Decoding(texts=[piece.replace(mark, " ").encode() for piece in pieces], first_texts=first)
        case [
            {"type": "Replace", "pattern": {"String": mark}, "content": " "},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            *rest,
        ] if mark and rest in ([], [STRIP_ONE_SPACE]):
            texts = [fallback_text(piece.replace(mark, " ")) for piece in pieces]
            first_texts = _without_first_space(texts) if rest else None
            return Decoding(
                texts=texts, first_texts=first_texts, general=general, repairs_utf8=True, unsettling=unsettling
            )
    return Decoding(texts=[None] * len(pieces), general=general, unsettling=unsettling)


def _is_punctuation(text: str) -> bool:
    """Whether GPT-2's pattern takes all of a text for punctuation."""
    return not any(character_classes()[ord(character)] & (LETTER | NUMBER | WHITE) for character in text)


def _byte_level_wordpiece(spelled: list[bytes], marker: bytes, adds_space: bool) -> Decoding:
    """`###` is a pretoken's first piece or a later `#`. Only what stands before it can tell which."""
    texts, may_be_text = [text.removeprefix(marker) or text for text in spelled], marker.isascii()
    is_ambiguous = [
        may_be_text and text != whole and _is_punctuation(whole.decode(errors="replace"))
        for text, whole in zip(texts, spelled, strict=True)
    ]

    def general(ids: list[int]) -> bytes:
        joined = bytearray()
        for at, token in enumerate(ids):
            opens = False
            if is_ambiguous[token]:  # Its first character may be finished only by the next tokens.
                before = joined[-4:].decode(errors="replace")[-1:] or "\n"
                ahead = b"".join(texts[later] for later in ids[at : at + 4]).decode(errors="replace")[0]
                opens = _is_punctuation(ahead) and before != " " and not _is_punctuation(before)
            joined += spelled[token] if opens else texts[token]
        return bytes(joined).removeprefix(b" " if adds_space else b"")

    regular = [None if ambiguous else text for text, ambiguous in zip(texts, is_ambiguous, strict=True)]
    return Decoding(texts=regular, first_texts=_without_first_space(regular) if adds_space else None, general=general)


def library_decoding(
    settings: dict[str, Any], pieces: Sequence[str], continuation: str, end_marker: str, byte_fallback: bool
) -> Decoding:
    """Follow the file's decoder, or invert its pretokenizer if it has none."""
    if settings["decoder"] is not None:
        return _with_decoder(settings["decoder"], pieces)
    steps = {step["type"]: step for step in members(settings["pre_tokenizer"])}
    bare = [piece.removesuffix(end_marker) or piece for piece in pieces]
    if "ByteLevel" in steps:
        texts, adds_space = byte_level_texts(bare), steps["ByteLevel"]["add_prefix_space"]
        adds_space = adds_space or PREPEND_SPACE in members(settings["normalizer"])
        if continuation:
            return _byte_level_wordpiece(texts, byte_level_texts([continuation])[0], adds_space)
        return Decoding(texts=texts, first_texts=[text.removeprefix(b" ") for text in texts] if adds_space else None)
    bare = [piece.removeprefix(continuation) or piece for piece in bare]
    if "Metaspace" in steps:
        bare = [piece.replace(steps["Metaspace"]["replacement"], " ") for piece in bare]
    texts = list(map(fallback_text if byte_fallback else str.encode, bare))
    if "Metaspace" in steps and steps["Metaspace"]["prepend_scheme"] != "never":
        return Decoding(texts=texts, first_texts=[text.removeprefix(b" ") for text in texts])
    if "Metaspace" in steps or not steps:
        return Decoding(texts=texts)
    # The pretokenizer has dropped the whitespace, so a space goes wherever a pretoken may have ended.
    if end_marker:
        return _spaced_after(texts, [piece.endswith(end_marker) for piece in pieces])
    joins = [bool(continuation) and piece.startswith(continuation) for piece in pieces]
    return Decoding(
        texts=[text if join else b" " + text for text, join in zip(texts, joins, strict=True)], first_texts=texts
    )


def _spaced_after(texts: list[bytes], ends_word: list[bool]) -> Decoding:
    def general(ids: list[int]) -> bytes:
        return b"".join(texts[token] + b" " * ends_word[token] for token in ids).removesuffix(b" ")

    return Decoding(texts=[None] * len(texts), general=general)
