"""SaGe 2.0 (Yehezkel and Pinter 2023): shrink a large Unigram vocabulary by a skip-gram objective.

Tokens keep their ids throughout, so that a step without new embeddings still reads the right vectors.
"""

import functools
import hashlib
import io
import random
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

from wordgrain.cache import home
from wordgrain.errors import WordgrainError
from wordgrain.io.packed import Packed, pack
from wordgrain.io.writing import write_bytes
from wordgrain.jit.memory import F32, F64, I64
from wordgrain.subword.encode.surrogates import with_pairs_joined
from wordgrain.subword.encode.token_tables import byte_lexicon
from wordgrain.subword.kernels.ablation import REACH, Sample, ablate_lines, tokenize_lines
from wordgrain.subword.kernels.skipgram import STRIDE
from wordgrain.subword.text.pipeline import Steps
from wordgrain.subword.training import unigram
from wordgrain.subword.training.counting import Counts
from wordgrain.subword.training.embedding import embed, line_runs
from wordgrain.subword.training.unigram import BYTES, Scored
from wordgrain.threads import map_on_cores

# The authors' schedule, and below it the same steps.
_SCHEDULE = (
    262144,
    229376,
    196608,
    163840,
    131072,
    98304,
    65536,
    57344,
    49152,
    40960,
    32768,
    16384,
    8192,
    4096,
    2048,
    1024,
)
_RETRAIN_AT = (131072, 65536, 49152, 40960, 32768, 16384, 8192, 4096, 2048, 1024)
# Ablating within a run of one symbol can reach to the end of the line, so longer lines are cut.
_LONGEST_LINE = 1 << 14
_TOKENS_AT_ONCE = 500_000
_DAMPING, _LEAST_COUNT = 0.25, 2.0


class LineSampler:
    """Keeps a random sample of the lines of the texts that pass through it. A line of weight 2 is offered twice."""

    def __init__(self, size: int, seed: int, steps: Steps) -> None:
        self._size, self._random, self._seen, self._steps = size, random.Random(seed), 0, steps
        self._lines: list[str] = []

    def _offer(self, line: str) -> None:
        self._seen += 1
        if len(self._lines) < self._size:
            self._lines.append(line)
        elif (at := self._random.randrange(self._seen)) < self._size:
            self._lines[at] = line

    def passing(self, texts: Iterable[str], weight: float = 1.0) -> Iterator[str]:
        whole, part = divmod(weight, 1)
        for text in texts:
            yield text
            stream = io.StringIO(text if isinstance(text, str) else "", newline="\n")
            while line := stream.readline(_LONGEST_LINE):
                for _ in range(int(whole) + (part > 0 and self._random.random() < part)):
                    self._offer(line)

    def shuffled(self) -> Packed:
        """The lines as the pipeline normalizes them."""
        self._random.shuffle(self._lines)
        return pack([self._steps.normalize_string(with_pairs_joined(0, line)).encode() for line in self._lines])


def tokenized(lines: Packed, tokens: Packed, is_working: np.ndarray) -> Sample:
    sample = Sample(lexicon=byte_lexicon(tokens, np.flatnonzero(is_working)), text=lines.text, bounds=lines.bounds)
    sample.update(
        lengths=tokens.lengths,
        tokens=np.empty(len(lines.text), np.int32),
        line_ends=np.zeros_like(lines.bounds),
    )
    tokenize_lines(sample)
    sample.tokens = sample.tokens[: sample.line_ends[-1]]
    return sample


def ablation_losses(sample: Sample, vectors: F32) -> F64:
    """The loss that dropping each token would add. The order of summing does not depend on the cores."""
    room = int(np.diff(sample.bounds).max()) + 2 * REACH

    def ablate(run: tuple[int, int]) -> F64:
        losses = np.zeros(len(sample.lengths))
        ablate_lines(sample, vectors, *run, losses, np.empty(room, np.int32))
        return losses

    return sum(map_on_cores(ablate, line_runs(sample.line_ends, _TOKENS_AT_ONCE)), np.zeros(len(sample.lengths)))


def _checkpoint_path(counts: Counts, lines: Packed, settings: object) -> Path:
    """Named after all that decides the result, so that only the same run resumes from it."""
    digest = hashlib.sha256(repr(settings).encode())
    words = counts.words
    for array in (words.text[: words.bounds[-1]], words.bounds, counts.counts, lines.text, lines.bounds):
        digest.update(array.tobytes())
    return home() / "checkpoints" / f"sage-{digest.hexdigest()[:24]}.safetensors"


def _checksum(state: dict[str, np.ndarray]) -> np.ndarray:
    return np.array(functools.reduce(lambda crc, name: zlib.crc32(state[name].tobytes(), crc), sorted(state), 0))


def least_missed(sample: Sample, vectors: F32, is_active: np.ndarray, count: int) -> I64:
    """So many of the active tokens, whose removal does least harm. Single bytes are never among them."""
    candidates = BYTES + np.flatnonzero(is_active[BYTES:])
    return candidates[np.argsort(ablation_losses(sample, vectors)[candidates], kind="stable")[:count]]


class _Run:
    """The state between steps, which is what a checkpoint holds. A damaged one is made again."""

    def __init__(self, path: Path, start: Callable[[], Scored]) -> None:
        self._path = path
        self.state: dict[str, np.ndarray] = {}
        with suppress(OSError, safetensors.SafetensorError):
            self.state = safetensors.numpy.load(path.read_bytes())
        stated = self.state.pop("checksum", None)
        if stated is not None and stated != _checksum(self.state):
            self.state = {}
        if not self.state:
            tokens, scores = start()
            self.state = {**vars(pack(tokens)), "scores": scores, "is_working": np.ones(len(tokens), bool)}
            self.state |= {"vectors": np.zeros((0, STRIDE), np.float32), "is_stale": np.array(True)}
            self.save()
        self.tokens = Packed(self.state["text"], self.state["bounds"])

    def save(self) -> None:
        with suppress(WordgrainError):  # With nowhere to write, training goes on without.
            write_bytes(self._path, safetensors.numpy.save(self.state | {"checksum": _checksum(self.state)}))

    def shrink(self, lines: Packed, size: int, seed: int, report: Callable[[float], None]) -> None:
        """Keep `size` active tokens, or all of them if there are no more. Inactive ones may yet become active."""
        state, sample = self.state, tokenized(lines, self.tokens, self.state["is_working"])
        is_active = np.bincount(sample.tokens, minlength=len(sample.lengths)) > 0
        is_active[:BYTES] = True
        if (excess := int(is_active.sum()) - size) > 0:
            if state["is_stale"]:
                generator = np.random.default_rng([seed, size])
                state["vectors"] = embed(sample.tokens, sample.line_ends, len(is_active), generator, report)
            dropped = least_missed(sample, state["vectors"], is_active, excess)
            is_active[dropped] = state["is_working"][dropped] = False
        state[f"size {size}"] = is_active
        state["is_stale"] = np.array(size in _RETRAIN_AT or bool(excess <= 0 and state["is_stale"]))
        self.save()

    def result(self, size: int) -> Scored:
        kept = np.flatnonzero(self.state[f"size {size}"])
        return Scored(self.tokens.select(kept).as_bytes(), self.state["scores"][kept])


def _starting_vocabulary(counts: Counts, size: int, target: int) -> Scored:
    """Unigram, set up for longest prefix, which takes any stray long token that it finds.

    The candidates are substrings of two words or more, as in the paper; counts are dampened; and `size` is not
    filled up with tokens that Unigram has little use for. The scores are then estimated on the true counts.
    """
    words, weights = counts.shortened(unigram.LONGEST_WORD).commonest(unigram.MOST_BYTES)
    model = unigram.Model.from_substrings(words, weights**_DAMPING, np.zeros(len(words), bool))
    if len(model) < 2 * target:  # A small corpus needs its whole words too.
        model = unigram.Model.from_substrings(words, weights**_DAMPING, weights > 1)
    unigram.shrink(model, [size], lambda _: None)
    for _ in range(2):
        model.drop_unused(target + target // 2, _LEAST_COUNT)
        model.estimate()
    model.in_words.weights = weights
    model.estimate()
    return model.scored()


def train(counts: Counts, lines: Packed, sizes: list[int], seed: int, report: Callable[[float], None]) -> list[Scored]:
    """Train a vocabulary of each size, the largest first. Tokens keep the scores that Unigram gave them."""
    first = max(_SCHEDULE[0], 2 * sizes[0])
    schedule = sorted({*sizes, *(size for size in _SCHEDULE if sizes[-1] < size < first)}, reverse=True)
    path = _checkpoint_path(counts, lines, (schedule, seed))
    run = _Run(path, lambda: _starting_vocabulary(counts, first, sizes[0]))
    for step, size in enumerate(schedule):
        if f"size {size}" not in run.state:
            run.shrink(lines, size, seed, lambda share, step=step: report((step + share) / len(schedule)))  # type: ignore[misc]
    with suppress(OSError):
        path.unlink()
    return list(map(run.result, sizes))
