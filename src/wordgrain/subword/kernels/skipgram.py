"""word2vec's skip-gram with negative sampling, seeded and on one thread, so that it repeats exactly."""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import mix, uniform
from wordgrain.jit.machine import prefetch, shift_right
from wordgrain.jit.memory import F32, F64, I32, I64, Struct
from wordgrain.jit.vectors import WIDTH, add_row, clear, dot

# A vector has DIMENSIONS numbers, and then zeros up to two rows.
DIMENSIONS, STRIDE = 50, 2 * WIDTH
WINDOW, NEGATIVES = 5, 15
# As in word2vec, a pair whose score is further from zero teaches nothing.
_SATURATED = 6.0


class Skipgram(Struct):
    inputs: F32
    outputs: F32
    keep_chances: F64  # by token: subsampling
    noise: I32  # tokens, each as often as it should be drawn
    tokens: I32
    line_ends: I64
    kept: I32  # room for one line
    samples: I64  # the centre word, then the negatives
    errors: F64
    gradient: F32


@inline
def similarity(left: F32, left_token: int, right: F32, right_token: int) -> float:
    left_at, right_at = left_token * STRIDE, right_token * STRIDE
    return dot(left, left_at, right, right_at) + dot(left, left_at + WIDTH, right, right_at + WIDTH)


@inline
def _add_vector(target: F32, target_token: int, source: F32, source_token: int, factor: float) -> None:
    for half in range(0, STRIDE, WIDTH):
        add_row(target, target_token * STRIDE + half, source, source_token * STRIDE + half, factor)


@inline
def prefetch_vector(vectors: F32, token: int) -> None:
    for line in range(0, STRIDE, 16):
        prefetch(vectors, token * STRIDE + line)


@kernel
def _learn_pair(model: Skipgram, context: int, rate: float) -> None:
    inputs, outputs, samples, errors, gradient = (
        model.inputs,
        model.outputs,
        model.samples,
        model.errors,
        model.gradient,
    )
    for index in range(NEGATIVES + 1):
        errors[index] = similarity(inputs, context, outputs, samples[index])
    for index in range(NEGATIVES + 1):
        is_useful = abs(errors[index]) < _SATURATED and (index == 0 or samples[index] != samples[0])
        errors[index] = rate * ((index == 0) - 1 / (1 + math.exp(-errors[index]))) if is_useful else 0.0
    clear(gradient[: 2 * WIDTH])
    for index in range(NEGATIVES + 1):
        if errors[index]:
            _add_vector(gradient, 0, outputs, samples[index], errors[index])
            _add_vector(outputs, samples[index], inputs, context, errors[index])
    _add_vector(inputs, context, gradient, 0, 1.0)


@inline
def _learn_word(model: Skipgram, line: I32, centre: int, seed: int, rate: float) -> None:
    """The words of one window share their negatives, so that those are fetched from memory once."""
    model.samples[0] = line[centre]
    for index in range(1, NEGATIVES + 1):
        model.samples[index] = model.noise[shift_right(mix(seed, index), 32) * len(model.noise) >> 32]
    for index in range(NEGATIVES + 1):
        prefetch_vector(model.outputs, model.samples[index])
    reach = 1 + int(uniform(seed, 0) * WINDOW)
    for at in range(max(centre - reach, 0), min(centre + reach + 1, len(line))):
        if at != centre:
            _learn_pair(model, line[at], rate)


@entry
def learn_lines(model: Skipgram, first: int, past: int, seed: int, rate: float) -> None:
    for line in range(first, past):
        start, size = model.line_ends[line], 0
        for at in range(start, model.line_ends[line + 1]):
            model.kept[size] = model.tokens[at]
            if uniform(seed, at) < model.keep_chances[model.tokens[at]]:
                prefetch_vector(model.inputs, model.tokens[at])
                size += 1
        for centre in range(size):
            _learn_word(model, model.kept[:size], centre, mix(~seed, start + centre), rate)
