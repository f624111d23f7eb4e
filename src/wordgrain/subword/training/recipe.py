"""What a trained vocabulary has around its tokens: how text is split, and the special tokens."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wordgrain.errors import WordgrainError, shown
from wordgrain.subword.formats import encodings, huggingface
from wordgrain.subword.formats.token_lists import byte_level, split_by, template
from wordgrain.subword.text import families
from wordgrain.subword.text.alphabet import BYTE_SYMBOLS

_MOST_DIGITS = 99


def _is_count(value: object, least: int, most: int) -> bool:
    return type(value) is int and least <= value <= most


@dataclass(frozen=True)
class Recipe:
    """`Tokenizer.train` explains the fields."""

    pattern: str | None = None
    normalize: str | None = None
    digits: int | None = None
    prefix_space: bool = False
    special_tokens: Sequence[str] = ()
    reserved: int = 0
    bos: str | None = None
    eos: str | None = None
    pad: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.special_tokens, str | Mapping) or len(set(self.special_tokens)) < len(self.special_tokens):
            raise WordgrainError(f"the special tokens {shown(self.special_tokens)} must be a list without repeats")
        if not _is_count(self.reserved, 0, 100_000):
            raise WordgrainError(f"reserved is {shown(self.reserved)}; give the number of tokens to set aside")
        if self.digits is not None and not _is_count(self.digits, 1, _MOST_DIGITS):
            raise WordgrainError(f"digits is {shown(self.digits)}; give the most digits for one token, such as 1 or 3")
        if self.normalize is not None and str(self.normalize).upper() != "NFC":
            raise WordgrainError(f"normalize is {shown(self.normalize)}; give NFC, or leave it out")
        for token in self.special:
            # Such a token would be taken for a byte, or be decoded as other bytes.
            if (
                not isinstance(token, str)
                or len(token) < 2
                or (set(token) <= set(BYTE_SYMBOLS) and not token.isascii())
            ):
                raise WordgrainError(
                    f"{shown(token)} cannot be a special token; use two or more ASCII characters, such as <|endoftext|>"
                )

    @property
    def roles(self) -> dict[str, str]:
        """By their names in Transformers."""
        named = {"bos_token": self.bos, "eos_token": self.eos, "pad_token": self.pad}
        return {role: token for role, token in named.items() if token is not None}

    @property
    def special(self) -> list[str]:
        reserved = (f"<|reserved_{number}|>" for number in range(self.reserved))
        return list(dict.fromkeys([*self.special_tokens, *self.roles.values(), *reserved]))

    @property
    def sets_splitting(self) -> bool:
        return (self.pattern, self.normalize, self.digits, self.prefix_space) != (None, None, None, False)

    @property
    def continuation(self) -> str:
        """WordPiece's marker. Under other patterns `##` could be taken for text; ÷ stands for a byte that none has."""
        return "##" if self.pattern == "gpt2" else "÷"

    def _expression(self) -> str:
        if self.pattern is not None and not (isinstance(self.pattern, str) and self.pattern):
            raise WordgrainError(f"the pattern is {shown(self.pattern)}; {encodings.PATTERN_ADVICE}")
        expression = self.pattern or families.MARKS_PATTERN
        if (name := encodings.name_in(expression)) is not None:
            expression = encodings.ENCODINGS[name][0].replace(families.R50K_PATTERN, families.GPT2_PATTERN)
        expression = re.sub(r"(\\p\{N\}\{1,\d+\})\+", r"\1", expression)  # `tokenizers` would repeat the group.
        if self.digits is None:
            return expression
        if len(families.DIGIT_RULE.findall(expression)) != 1:
            raise WordgrainError("the pattern has no one rule for digits, such as \\p{N}+; write the size into it")
        return families.DIGIT_RULE.sub(lambda _: rf"\p{{N}}{{1,{self.digits}}}", expression)

    def components(self, *, has_decoder: bool) -> dict[str, Any]:
        """The parts of a `tokenizer.json`. GPT-2's own pretokenizer adds the space, and with any other a normalizer."""
        expression, decoder = self._expression(), byte_level(prefix_space=False)
        normalizers: list[Any] = [{"type": "NFC"}] * (self.normalize is not None)
        if expression == families.GPT2_PATTERN:
            split = byte_level(prefix_space=self.prefix_space)
        else:
            split = split_by(expression)
            if self.prefix_space:
                normalizers.append(families.PREPEND_SPACE)
                decoder = {"type": "Sequence", "decoders": [decoder, families.STRIP_ONE_SPACE]}
        normalizer = {"type": "Sequence", "normalizers": normalizers} if normalizers else None
        parts = {"normalizer": normalizer, "pre_tokenizer": split, "decoder": decoder if has_decoder else None}
        return huggingface.canonical_settings(parts)

    def post_processor(self, ids: dict[str, int]) -> dict[str, Any] | None:
        """BOS and EOS go around each text."""
        if self.bos is None and self.eos is None:
            return None
        return template({token: ids[token] for token in (self.bos, self.eos) if token}, self.bos, self.eos)
