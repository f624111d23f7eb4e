"""A vocabulary under test, and how a word is put to it so that it stands as it would inside a sentence."""

import functools

import numpy as np

from wordgrain.io.packed import bounds_of
from wordgrain.subword.batch import Batch
from wordgrain.subword.text.alphabet import SPACE_MARK
from wordgrain.subword.tokenizer import Tokenizer

_MARKERS = ("Ġ", SPACE_MARK, " ")


class Subject:
    def __init__(self, name: str, tokenizer: Tokenizer, seed: int) -> None:
        self.name, self._seed = name, seed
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

    def encode(self, tokenizer: Tokenizer, texts: list[str], *, offsets: bool = False) -> Batch:
        """Encode words, each after the vocabulary's leading space if it has one. Offsets count that space too."""
        if self.lead:
            texts = [text if text.startswith(" ") else f" {text}" for text in texts]
        return tokenizer.encode_batch(texts, add_special_tokens=False, seed=self._seed, offsets=offsets, threads=1)
