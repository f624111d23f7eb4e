"""Parity: the tokens that each language needs for the same content, over those of a reference language."""

import numpy as np

from wordgrain.errors import WordgrainError, shown
from wordgrain.intrinsic.resampling import Estimate, Estimates, Resampler, ratio
from wordgrain.intrinsic.segmenters import Segmenter
from wordgrain.intrinsic.subject import Subject


class Parity:
    """`texts` has each language's sentences by their ids. A language is compared on those of the reference."""

    def __init__(self, texts: dict[str, dict[str, str]], reference: str, resamples: int, seed: int) -> None:
        reference = next((language for language in texts if language.casefold() == reference.casefold()), reference)
        if reference not in texts or len(texts) < 2:
            raise WordgrainError(
                f"the parallel text has the languages {shown(list(texts))}; it needs {reference} and another, "
                "or name one of them with reference= (--reference)"
            )
        numbers = {key: number for number, key in enumerate(texts[reference])}
        self._reference = list(texts[reference].values())
        shared = {language: [key for key in own if key in numbers] for language, own in texts.items()}
        self._languages = {
            language: (np.array([numbers[key] for key in keys], np.int64), [texts[language][key] for key in keys])
            for language, keys in shared.items()
            if language != reference
        }
        self._resampler = Resampler(np.arange(len(numbers)), resamples, seed, "parity", in_runs=True)

    def metrics(self) -> list[tuple[str, str]]:
        return [("parity", language) for language in self._languages]

    def score(self, subject: Subject, tokenizer: Segmenter) -> Estimates:
        def lengths(texts: list[str]) -> np.ndarray:
            return np.diff(subject.encode_as_given(tokenizer, texts).starts)

        in_reference, sums = lengths(self._reference), self._resampler.sums
        return {
            ("parity", language): Estimate(
                ratio(sums(lengths(texts), numbers), sums(in_reference[numbers], numbers)),
                len(texts),
                "it shares no sentence with the reference language",
            )
            for language, (numbers, texts) in self._languages.items()
        }
