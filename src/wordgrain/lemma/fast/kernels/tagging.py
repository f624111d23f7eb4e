"""The tagger: a small network that gives a word's part of speech, and then its morphological features.

    vector = the rows of the features of what is known about a form, beside those of how it is built
    hidden = relu(the style's bias + one projection of the vector of each word in a window of five)
    tags   = softmax(tag_head · hidden)
    atoms  = atom_head · (hidden, beside the rows that describe the chosen lemma and tag)

An *atom* is one value of a feature, such as `Case=Nom`. A *bundle* is a part of speech with atoms that training has
seen together, and its score is the sum of theirs. `form_head` guesses the tag from the form's vector alone.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import F32, F64, I8, I16, I32, I64, U32, AnySpan, Struct
from wordgrain.jit.vectors import WIDTH, add_block, add_row, add_short_block, clear, narrow_row
from wordgrain.lemma.fast.kernels import names
from wordgrain.lemma.fast.kernels.names import both, feature
from wordgrain.lemma.fast.kernels.network import NO_FEATURE, softmax_within
from wordgrain.lemma.fast.kernels.state import FORM_FEATURES, KNOWLEDGE, LAST_2, LAST_3, READINGS, WORD
from wordgrain.lemma.tags import NO_TAG

VECTOR, HIDDEN, WINDOW, STYLES = 2 * WIDTH, 4 * WIDTH, 5, 16
CHOICE_FEATURES, ATOM_INPUTS = 6, HIDDEN + WIDTH
STEPS = 1024.0
MOST_ATOMS, MOST_BUNDLES = 8 * WIDTH, 512  # The bundles are counted for each part of speech.


class Tagger(Struct):
    """A matrix holds, for each WIDTH of its outputs in turn, a row for each input."""

    rows: I8
    row_scale: float
    projections: F32  # a matrix for each place in the window
    biases: F32
    tag_head: F32
    form_head: F32
    atom_head: F32
    first_bundles: I64  # by part of speech, and the number of bundles last
    atom_bounds: I64  # by bundle
    atoms: I32


class RoundedMatrices(Struct):
    """The same for running, as whole numbers of STEPS to a unit, laid out for `add_short_block`."""

    projections: I16
    tag_head: I16
    form_head: I16
    atom_head: I16


@inline
def round_vector(target: I16, vector: F32) -> None:
    for at in range(0, len(vector), WIDTH):
        narrow_row(target, at, vector, at, STEPS)


@kernel
def rounded_product(target: F32, matrix: I16, vector: I16) -> None:
    """target = matrix · vector"""
    clear(target)
    for to in range(0, len(target), WIDTH):
        for start in range(0, len(vector), WIDTH):
            add_short_block(target, to, matrix, to * len(vector) + start * WIDTH, vector, start, 1 / STEPS**2)


@kernel
def multiply(target: F32, matrix: F32, vector: F32) -> None:
    """target += matrix · vector"""
    for to in range(0, len(target), WIDTH):
        for start in range(0, len(vector), WIDTH):
            add_block(target, to, matrix, to * len(vector) + start * WIDTH, vector, start)


@inline
def projection(tagger: Tagger, slot: int) -> F32:
    return tagger.projections[slot * VECTOR * HIDDEN :]


@inline
def sum_places(vector: F32, rows: AnySpan, places: U32, scale: float) -> None:
    clear(vector[:WIDTH])
    for index in range(len(places)):
        if places[index] != NO_FEATURE:
            add_row(vector, 0, rows, places[index], scale)


@inline
def embed(vector: F32, rows: AnySpan, places: U32, scale: float) -> None:
    """`places` are those of the rows of a form's features."""
    sum_places(vector, rows, places[:KNOWLEDGE], scale)
    sum_places(vector[WIDTH:], rows, places[KNOWLEDGE:FORM_FEATURES], scale)


@inline
def start_hidden(hidden: F32, tagger: Tagger, style: int) -> None:
    copy(hidden, 0, tagger.biases, style * HIDDEN, HIDDEN)


@inline
def score_tags(scores: F32, head: F32, vector: F32) -> None:
    clear(scores[:WIDTH])
    multiply(scores[:WIDTH], head, vector)


@inline
def tag_chances(chances: F64, scores: F32, reach: float) -> None:
    for tag in range(NO_TAG):
        chances[tag] = scores[tag]
    softmax_within(chances[:NO_TAG], reach)


@inline
def describe_choice(traits: I64, edit: int, tag: int, features: U32) -> None:
    """`edit` is the class of the edit that leads to the chosen lemma."""
    features[0], features[1] = feature(names.CHOSEN_TAG, tag, 0), feature(names.CHOSEN_EDIT, tag, edit)
    features[2] = feature(names.CHOSEN_PAIR, tag, both(traits[WORD], edit))
    features[3] = feature(names.CHOSEN_LAST_2, tag, traits[LAST_2])
    features[4] = feature(names.CHOSEN_LAST_3, tag, traits[LAST_3])
    features[5] = feature(names.CHOSEN_READINGS, tag, both(traits[READINGS], edit))


@inline
def atom_count(tagger: Tagger) -> int:
    return len(tagger.atom_head) // ATOM_INPUTS


@kernel
def score_bundles(tagger: Tagger, tag: int, atom_scores: F32, scores: F64) -> int:
    """Score the bundles of a part of speech, and return the number of the best among all bundles."""
    first, best = tagger.first_bundles[tag], 0
    for index in range(tagger.first_bundles[tag + 1] - first):
        summed = 0.0
        for at in range(tagger.atom_bounds[first + index], tagger.atom_bounds[first + index + 1]):
            summed += atom_scores[tagger.atoms[at]]
        scores[index] = summed
        best = index if summed > scores[best] else best
    return first + best
