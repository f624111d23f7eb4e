"""Decoding id by id, as a language model gives them."""

import codecs
import operator

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.model.decoding import Decoder

_REPLACEMENT = "\ufffd"
# A character has at most this many tokens.
_LONGEST_CHARACTER = 4
# So many blank tokens at the start of a text settle how a decoder treats that start.
_BLANK_START = 16


class DecodeStream:
    """Turns ids into text as they come. The strings from `push` and `finish` join to what `decode` gives.

    Get one from `Tokenizer.stream`. It holds the state of one text, so each thread needs its own.
    """

    def __init__(self, decoder: Decoder, skip_special_tokens: bool) -> None:
        self._decoder, self._skips_special = decoder, skip_special_tokens
        self._utf8 = codecs.getincrementaldecoder("utf-8")("replace")
        self._start_text()

    def _start_text(self) -> None:
        self._is_first = True
        self._utf8.reset()
        # Where a token's text depends on its neighbours: the last ids that were written, and those that wait.
        self._context: list[int] = []
        self._context_size = 0
        self._solid: list[int] = []
        self._waiting: list[int] = []

    def push(self, id: int) -> str:
        """The text that this id settles. It is empty while a character is incomplete."""
        try:
            token = operator.index(id)
        except TypeError:
            raise WordgrainError(f"{shown(id)} is not a token id; push one at a time") from None
        decoder = self._decoder
        data = decoder.token_bytes(token, self._is_first and decoder.is_plain)
        if self._skips_special and decoder.is_special(token):
            return ""
        text, self._is_first = self._utf8.decode(data or b"", final=data is None), False
        if decoder.is_plain:
            return text
        self._waiting.append(token)
        is_incomplete = self._utf8.getstate()[0] != b""
        return "" if is_incomplete or token in decoder.unsettling else self._settle(may_be_partial=data is None)

    def _decode(self, ids: list[int]) -> str:
        return self._decoder.decode_one(np.array(ids, np.uint32), False)

    def _settle(self, *, may_be_partial: bool) -> str:
        """What the waiting ids add to the text of those before them."""
        waiting = self._waiting
        if may_be_partial and len(waiting) > _LONGEST_CHARACTER and len(waiting).bit_count() > 1:
            return ""  # A long run of broken bytes is tried ever more rarely, which keeps the time linear.
        text = self._decode(self._context + waiting)[self._context_size :]
        if may_be_partial and text.endswith(_REPLACEMENT):
            return ""
        # Decoders treat the start of a text apart, so a context that is blank keeps the last ids that were not.
        if (written := self._decode(waiting)).strip():
            self._solid = self._context = waiting
        else:
            self._context = (self._solid or self._context[:_BLANK_START]) + waiting
            written = self._decode(self._context)
        self._context_size = len(written)
        self._waiting = []
        return text

    def finish(self) -> str:
        """The rest of the text. The stream is then ready for another."""
        if self._decoder.is_plain:
            text = self._utf8.decode(b"", final=True)
        else:
            text = self._decode(self._context + self._waiting)[self._context_size :]
        self._start_text()
        return text
