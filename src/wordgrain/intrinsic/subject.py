"""A vocabulary under test, and how a word is put to it so that it stands as it would inside a sentence."""

import functools

import numpy as np

from wordgrain.intrinsic.segmenters import Segmenter
from wordgrain.io.packed import bounds_of
from wordgrain.subword.batch import Batch
from wordgrain.subword.model.vocabulary import Vocabulary
from wordgrain.subword.text.alphabet import SPACE_MARK
from wordgrain.subword.tokenizer import Tokenizer

_MARKERS = ("Ġ", SPACE_MARK, " ")


class Subject:
    def __init__(self, name: str, tokenizer: Segmenter, seed: int) -> None:
        self.name, self._seed, self.tokenizer = name, seed, tokenizer
        self.vocabulary: Vocabulary | None = None
        self.lead, self.marker, self.marker_id = "", "", -1
        if isinstance(tokenizer, Tokenizer):
            self._examine(tokenizer)

    def _examine(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer._with_written_scores()  # As the paper's code has them.
        self.vocabulary = tokenizer.vocabulary
        self.piece_lengths = np.diff(bounds_of(self.vocabulary.pieces))
        letter = next((letter for letter in "aа1" if letter in self.vocabulary.ids), None)
        letter = letter or next((piece for piece in self.vocabulary.pieces if piece.isalnum()), "")
        plain = functools.partial(tokenizer.with_method("longest_prefix").segment, add_special_tokens=False)
        try:
            alone = plain(letter)
            inside = plain(f"{letter} {letter}")[len(alone) :]
        except ValueError:  # It has no token for a space.
            alone = inside = [letter]
        self.lead = "" if inside == alone else " "
        self.marker = inside[0][0] if inside and inside[0].startswith(_MARKERS) else ""
        self.marker_id = self.vocabulary.ids.get(self.marker, -1)

    def encode(self, tokenizer: Segmenter, texts: list[str], *, offsets: bool = False) -> Batch:
        """Encode words, each after the vocabulary's leading space if it has one. Offsets count that space too."""
        if self.lead:
            texts = [text if text.startswith(" ") else f" {text}" for text in texts]
        return self.encode_as_given(tokenizer, texts, offsets=offsets)

    def encode_as_given(self, tokenizer: Segmenter, texts: list[str], *, offsets: bool = False) -> Batch:
        return tokenizer.encode_batch(texts, add_special_tokens=False, seed=self._seed, offsets=offsets, threads=1)
