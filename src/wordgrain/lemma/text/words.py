"""The table of the distinct words that a splitter has met. It grows as they come."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from wordgrain.io.packed import pack
from wordgrain.jit.memory import I32, I64, aligned_zeros
from wordgrain.lemma.text.kernels import lists, state, words

_FIRST_WORDS, _BYTES_PER_WORD, _SLOTS_PER_WORD = 4096, 16, 8
_COLUMNS = dict.fromkeys(["facts", "summaries"], np.int64) | dict.fromkeys(
    ["are_unusual", "spellings", "own_lemmas"], np.int32
)

# From some words to a value for each.
Derivation = Callable[[list[str]], Sequence[str | None]]


def longer(array: np.ndarray, size: int) -> np.ndarray:
    copy = np.zeros(size, array.dtype)
    copy[: len(array)] = array
    return copy


class WordTable:
    def __init__(self, characters: I64) -> None:
        self._characters = characters
        self.struct = state.Words(
            index=np.zeros(_SLOTS_PER_WORD * _FIRST_WORDS, np.int64),
            secrets=np.frombuffer(os.urandom(8 * words.SECRETS), np.int64),
            count=1,
            text=np.zeros(_BYTES_PER_WORD * _FIRST_WORDS, np.uint8),
            bounds=np.zeros(_FIRST_WORDS + 1, np.int64),
            **{name: np.zeros(_FIRST_WORDS, kind) for name, kind in _COLUMNS.items()},
        )
        self.address = self.struct.address
        self._strings: list[str] = []
        self._derived: dict[Derivation, list[str | None]] = {}

    def make_room(self) -> None:
        """After a kernel has set `is_short`: enlarge what is half full, or else the text."""
        own, has_grown = self.struct, False
        if 2 * own.count > len(own.facts):
            size, has_grown = 2 * len(own.facts), True
            own.update(
                bounds=longer(own.bounds, size + 1), **{name: longer(getattr(own, name), size) for name in _COLUMNS}
            )
        if 8 * own.keys_used > len(own.index):
            old, own.index, has_grown = own.index, aligned_zeros(2 * len(own.index), np.int64), True
            words.move_keys(old, own.index)
        if 2 * own.bounds[own.count] > len(own.text) or not has_grown:
            own.text = longer(own.text, 2 * len(own.text))
        own.is_short = False

    def numbers_of(self, strings: Sequence[str]) -> I32:
        """Those that are new are added."""
        packed, numbers = (
            pack([one.encode(errors="surrogatepass") for one in strings]),
            np.zeros(len(strings), np.int32),
        )
        while True:
            words.add_packed_words(self.struct, self._characters, packed.text, packed.bounds, numbers)
            if not self.struct.is_short:
                return numbers
            self.make_room()

    def spelled(self, forms: I32) -> I32:
        """The words that an engine sees in the place of these."""
        spellings = self.struct.spellings[forms]
        return np.where(spellings, spellings, forms)

    def strings(self) -> list[str]:
        """All the words, by number."""
        if len(self._strings) < self.struct.count:
            lists.list_new_words.raw(self.address, id(self._strings))
        return self._strings

    def derived(self, derive: Derivation) -> list[str | None]:
        """A value for each word, by number. Each is worked out once."""
        values = self._derived.setdefault(derive, [])
        if len(values) < self.struct.count:
            values += derive(self.strings()[len(values) :])
        return values
