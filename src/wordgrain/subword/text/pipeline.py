"""What happens to text before a method sees it: compiled for known families, or else by the file's library.

The libraries are imported where they are used, because a compiled pipeline seldom needs them.
"""

import functools
import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.jit.memory import I64
from wordgrain.subword.kernels.state import ALL_SAFE_PLACES, BERT, VERBATIM, WORDS
from wordgrain.subword.text.alphabet import Alphabet


class Traced(NamedTuple):
    """Text and, if asked for, the span of the original that each character came from, as an (n, 2) array."""

    text: str
    origins: I64 | None = None

    @classmethod
    def original(cls, text: str, tracking: bool) -> Traced:
        return cls(text, np.arange(len(text))[:, None] + np.arange(2) if tracking else None)

    def cut(self, start: int, end: int) -> Traced:
        return Traced(self.text[start:end], None if self.origins is None else self.origins[start:end])

    def rewritten(self, text: str, spans: Callable[[], Any]) -> Traced:
        """New text, whose characters come from these spans of this text."""
        if self.origins is None:
            return Traced(text)
        first, past = np.asarray(spans(), np.int64).reshape(-1, 2).T
        first = np.minimum(first, len(self.text) - 1)
        last = np.clip(past - 1, first, len(self.text) - 1)
        return Traced(text, np.stack([self.origins[first, 0], self.origins[last, 1]], axis=1))


class Steps:
    """The general path. By default there is no normalizer, and the whole text is one pretoken."""

    alphabet = Alphabet.TEXT
    normalizes = False

    def normalize(self, text: Traced) -> Traced:
        return text

    def normalize_string(self, text: str) -> str:
        return self.normalize(Traced(text)).text

    def pretokenize(self, text: Traced, is_first: bool) -> list[Traced]:
        return [text]

    @property
    def treats_first_apart(self) -> bool:
        """Whether `pretokenize` looks at `is_first`."""
        return False


def library_parts(settings: dict[str, Any]) -> Any:
    """A `tokenizers.Tokenizer` with these components, to which each pretoken is one unknown token."""
    import tokenizers

    model = {"type": "WordLevel", "vocab": {"": 0}, "unk_token": ""}
    try:
        return tokenizers.Tokenizer.from_str(json.dumps({**settings, "model": model}))
    except KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # A panic in Rust is no Exception.
        if len(settings) > 1:
            for name, setting in settings.items():
                library_parts({name: setting})
        named = ", ".join(f"{name} {json.dumps(setting)[:120]}" for name, setting in settings.items())
        raise WordgrainError(f"unsupported {named} ({error})") from error


class LibrarySteps(Steps):
    """The normalizer and pretokenizer of a `tokenizer.json`, run by `tokenizers`."""

    def __init__(self, normalizer: Any, pre_tokenizer: Any) -> None:
        later = json.dumps(pre_tokenizer).replace('"prepend_scheme": "first"', '"prepend_scheme": "never"')
        self._settings = normalizer, pre_tokenizer, json.loads(later)
        self.normalizes = normalizer is not None

    @functools.cached_property
    def _normalizer(self) -> Any:
        return library_parts({"normalizer": self._settings[0]}).normalizer

    @functools.cached_property
    def _pretokenizers(self) -> list[Any]:
        return [library_parts({"pre_tokenizer": setting}).pre_tokenizer for setting in self._settings[1:]]

    @property
    def treats_first_apart(self) -> bool:
        return self._settings[1] != self._settings[2]

    def normalize(self, text: Traced) -> Traced:
        if not self.normalizes:
            return text
        return text.rewritten(
            self._normalizer.normalize_str(text.text),
            lambda: _character_spans(text.text, lambda string: string.normalize(self._normalizer.normalize)),
        )

    def pretokenize(self, text: Traced, is_first: bool) -> list[Traced]:
        pretokenizer = self._pretokenizers[not is_first]
        if pretokenizer is None:
            return [text]
        pretokens = [pretoken for pretoken, _ in pretokenizer.pre_tokenize_str(text.text)]
        if text.origins is None:
            return list(map(Traced, pretokens))
        whole = text.rewritten("".join(pretokens), lambda: _character_spans(text.text, pretokenizer.pre_tokenize))
        ends = np.cumsum([len(pretoken) for pretoken in pretokens]).tolist()
        return [whole.cut(end - len(pretoken), end) for pretoken, end in zip(pretokens, ends, strict=True)]


def _character_spans(text: str, transform: Callable[[Any], None]) -> list[tuple[int, int]]:
    """The library gives spans only for splits, so make each character a split."""
    import tokenizers

    string = tokenizers.PreTokenizedString(text)
    transform(string)
    tokenizers.pre_tokenizers.FixedLength(1).pre_tokenize(string)
    return [span for _, span, _ in string.get_splits()]


def compile_pattern(pattern: str) -> Any:
    import regex

    try:
        return regex.compile(pattern.replace(r"\s++$", r"\s++\Z"))
    except regex.error as error:
        raise WordgrainError(f"the pattern {shown(pattern)} is not a regular expression: {error}") from error


class PatternSteps(LibrarySteps):
    """A tiktoken pattern, run by `regex`, after any normalizer of `tokenizers`."""

    alphabet = Alphabet.BYTES

    def __init__(self, pattern: str, normalizer: Any) -> None:
        super().__init__(normalizer, None)
        self._pattern = pattern

    @functools.cached_property
    def _compiled(self) -> Any:
        return compile_pattern(self._pattern)

    def pretokenize(self, text: Traced, is_first: bool) -> list[Traced]:
        spans = [match.span() for match in self._compiled.finditer(text.text)]
        covered = 0
        for start, end in [*spans, (len(text.text), 0)]:
            if start > covered:
                lost = shown(text.text[covered:start])
                raise WordgrainError(f"the pattern does not match {lost}, which would be lost; extend the pattern")
            covered = end
        return [text.cut(start, end) for start, end in spans]


class Family(NamedTuple):
    """A pipeline that the kernels run. `kernels.state` explains the fields, under `Splitter` and `Normalizer`."""

    kind: int
    cuts_at: int = ALL_SAFE_PLACES
    digits: int = 0
    digits_first: bool = False
    joins_marks: bool = False
    cuts_contractions: bool = False
    anchored: bool = False
    any_whitespace: bool = False
    prefix: int = 0
    splits_at_spaces: bool = False
    normalizer: int = VERBATIM
    rules: str = ""  # the normalizer's JSON under BY_TABLE, or SentencePiece's character map in base 64
    keeps_ascii: bool = False

    @property
    def alphabet(self) -> Alphabet:
        return Alphabet.BYTES if self.kind < BERT else Alphabet.SPACED if self.kind >= WORDS else Alphabet.TEXT


class Pipeline(NamedTuple):
    steps: Steps
    family: Family | None = None

    @property
    def alphabet(self) -> Alphabet:
        return (self.family or self.steps).alphabet
