"""The texts of one call as tokens, and on demand their spans, their words and the library's `Encoding`s."""

import functools
import itertools
import json
import random
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tokenizers

from wordgrain.io.packed import bounds_of
from wordgrain.jit.memory import I64
from wordgrain.subword.batch import Batch
from wordgrain.subword.encode.routes import Request
from wordgrain.subword.text.families import members
from wordgrain.subword.text.pipeline import library_parts
from wordgrain.subword.tokenizer import Tokenizer


def _blanks(text: str) -> tuple[int, int]:
    return len(text) - len(text.lstrip()), len(text) - len(text.rstrip())


class Encoded:
    """`texts` are strings or, with `are_words`, lists of words. Text i has the ids from `starts[i]` on."""

    def __init__(
        self, tokenizer: Tokenizer, components: dict[str, Any], texts: list[Any], are_words: bool, parse_special: bool
    ) -> None:
        self._tokenizer, self._components, self._are_words = tokenizer, components, are_words
        self._strings = [word for words in texts for word in words] if are_words else texts
        # The spans are found later, by the same draws. `set_seed` and torch's data loaders seed this generator.
        self._request = Request(False, parse_special, seed=random.getrandbits(63), threads=None)
        batch = self._encode(offsets=False)
        self._firsts = bounds_of(texts) if are_words else np.arange(len(texts) + 1)
        self.ids, self._bounds, self.starts = batch.ids, batch.starts, batch.starts[self._firsts]

    def _encode(self, offsets: bool) -> Batch:
        return self._tokenizer.routes.encode(list(self._strings), self._request, offsets=offsets, covers_marks=False)

    @functools.cached_property
    def _spans(self) -> I64:
        return np.array(self._encode(offsets=True).offsets, np.int64)

    @functools.cached_property
    def offsets(self) -> I64:
        """A byte-level post-processor may leave the spaces at a token's ends out of its span."""
        steps = [step for step in members(self._components.get("post_processor")) if step.get("trim_offsets")]
        if not steps or not len(self.ids):
            return self._spans
        tokens, inverse = np.unique(self.ids, return_inverse=True)
        vocabulary, (starts, ends) = self._tokenizer.vocabulary, self._spans.T
        blanks = np.array([_blanks(vocabulary.pieces[token].replace("Ġ", " ")) for token in tokens])[inverse]
        for at in np.flatnonzero(np.isin(self.ids, [one.id for one in vocabulary.added if one.lstrip or one.rstrip])):
            blanks[at] = _blanks(self._strings[self._bounds.searchsorted(at, "right") - 1][starts[at] : ends[at]])
        blanks[:, 0] *= ~(steps[0]["add_prefix_space"] & (starts == 0) & (blanks[:, 0] == 1))
        starts = np.minimum(starts + blanks[:, 0], ends)
        return np.stack([starts, np.where(ends >= blanks[:, 1], np.maximum(ends - blanks[:, 1], starts), ends)], axis=1)

    @functools.cached_property
    def words(self) -> I64:
        """The word of each token in its text: as given, or else as the library's pretokenizer cuts them."""
        if self._are_words:
            numbers = np.arange(len(self._strings)) - np.repeat(self._firsts[:-1], np.diff(self._firsts))
            return np.repeat(numbers, np.diff(self._bounds))
        added = [token._asdict() for token in self._tokenizer.vocabulary.added]
        front = {name: self._components.get(name) for name in ("normalizer", "pre_tokenizer")}
        splitter = library_parts({**front, "added_tokens": added})
        splitter.encode_special_tokens = not self._request.parse_special
        found = [np.empty(0, np.int64)]
        for at, encoding in enumerate(splitter.encode_batch(self._strings)):
            found.append(self._words_of(at, encoding.offsets))
        return np.concatenate(found)

    def _words_of(self, text: int, word_spans: list[tuple[int, int]]) -> I64:
        """Spans tell a token's word, unless one character has become several words. Then their tokens are counted."""
        starts = self._spans[self._bounds[text] : self._bounds[text + 1], 0]
        if any(before[1] > after[0] for before, after in itertools.pairwise(word_spans)):
            sizes = self._tokenizer.routes.pretoken_sizes(self._strings[text], bool(self._request.parse_special))
            if sizes.sum() == len(starts):  # Dropout draws other numbers.
                return np.repeat(np.arange(len(sizes)), sizes)
        return np.searchsorted([end for _, end in word_spans][:-1], starts, "right")


class Encodings(Sequence[Any]):
    """Made when they are first asked for, which most calls never do. `columns` gives their fields by name."""

    def __init__(self, count: int, columns: Callable[[], dict[str, list[list[Any]]]]) -> None:
        self._count, self._make_columns = count, columns
        self._made: dict[int, Any] = {}

    @functools.cached_property
    def _columns(self) -> dict[str, list[list[Any]]]:
        return self._make_columns()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        at = range(self._count)[index]
        if isinstance(at, range):
            return [self[one] for one in at]
        if at not in self._made:
            self._made[at] = _library_encoding({name: rows[at] for name, rows in self._columns.items()})
        return self._made[at]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _library_encoding(fields: dict[str, Any]) -> Any:
    """The library offers no way to make one but that of its pickles."""
    ranges: dict[int, dict[str, int]] = {}
    for at, sequence in enumerate(fields.pop("sequences")):
        if sequence >= 0:
            ranges.setdefault(sequence, {"start": at})["end"] = at + 1
    words = [None if word < 0 else word for word in fields["words"]]
    encoding = tokenizers.Encoding()
    encoding.__setstate__(json.dumps(fields | {"words": words, "overflowing": [], "sequence_ranges": ranges}).encode())
    return encoding
