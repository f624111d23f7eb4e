"""Training the tagger: Adagrad for the features' rows, and plain gradient descent for the matrices."""

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import mix
from wordgrain.jit.machine import copy, prefetch
from wordgrain.jit.memory import F32, F64, I64, U32, Struct
from wordgrain.jit.vectors import WIDTH, add_row, clear, dot, rectify
from wordgrain.lemma.fast.kernels.examples import Examples, candidates_of, traits_of
from wordgrain.lemma.fast.kernels.fitting import is_dropped, step_rows
from wordgrain.lemma.fast.kernels.network import NO_FEATURE, OUT_OF_REACH, row_of, softmax
from wordgrain.lemma.fast.kernels.state import CLASSES, EDIT_CLASS, FORM_FEATURES, KNOWLEDGE
from wordgrain.lemma.fast.kernels.tagging import (
    ATOM_INPUTS,
    CHOICE_FEATURES,
    HIDDEN,
    VECTOR,
    WINDOW,
    Tagger,
    atom_count,
    describe_choice,
    embed,
    multiply,
    projection,
    score_bundles,
    score_tags,
    start_hidden,
    sum_places,
    tag_chances,
)
from wordgrain.lemma.tags import NO_TAG

_MIDDLE = WINDOW // 2
_CHOICE_AT = WINDOW * FORM_FEATURES  # in `TagLearner.places`
PLACES = _CHOICE_AT + CHOICE_FEATURES
# A token whose chances are this close to right is not worth an update.
_NEGLIGIBLE = 5e-3
# How much the guess from the form alone, and the morphological features, count beside the tag in context.
_FORM_WEIGHT, _ATOM_WEIGHT = 0.3, 0.5


class TagLearner(Struct):
    tagger: Tagger  # with the matrices that are being learned
    rows: F32
    row_squares: F32
    row_rate: float
    rate: float
    dropout: float
    hidden_dropout: float

    places: U32
    vectors: F32  # of the window's words
    vector_errors: F32
    inputs: F32  # the hidden layer, and the rows of the choice
    input_errors: F32
    scores: F32
    chances: F64


@kernel
def _backward(matrix: F32, vector: F32, errors: F32, vector_errors: F32, rate: float, is_rectified: bool) -> None:
    """Add the inputs' errors to `vector_errors`, and take a step on the matrix. A rectified zero has no error."""
    for to in range(0, len(errors), WIDTH):
        for index in range(len(vector)):
            if vector[index] != 0 or not is_rectified:
                at = to * len(vector) + index * WIDTH
                vector_errors[index] += dot(matrix, at, errors, to)
                add_row(matrix, at, errors, to, -rate * vector[index])


@inline
def _locate(learner: TagLearner, places: U32, seed: int) -> None:
    for index in range(len(places)):
        is_used = places[index] != NO_FEATURE and not is_dropped(learner.dropout, seed, index)
        places[index] = row_of(places[index], len(learner.rows) // WIDTH) if is_used else NO_FEATURE
        prefetch(learner.rows, places[index])


@inline
def _vector(vectors: F32, slot: int) -> F32:
    return vectors[slot * VECTOR : (slot + 1) * VECTOR]


@kernel
def _forward(learner: TagLearner, examples: Examples, token: int, seed: int) -> None:
    """Fill the words' vectors and the hidden layer."""
    hidden, scale = learner.inputs[:HIDDEN], 1 / (1 - learner.dropout)
    for slot in range(WINDOW):
        form = examples.token_forms[token + slot - _MIDDLE]
        copy(learner.places, slot * FORM_FEATURES, examples.form_features, form * FORM_FEATURES, FORM_FEATURES)
    _locate(learner, learner.places[:_CHOICE_AT], seed)
    start_hidden(hidden, learner.tagger, examples.token_styles[token])
    for slot in range(WINDOW):
        embed(_vector(learner.vectors, slot), learner.rows, learner.places[slot * FORM_FEATURES :], scale)
        if examples.token_forms[token + slot - _MIDDLE]:
            multiply(hidden, projection(learner.tagger, slot), _vector(learner.vectors, slot))
    rectify(hidden)
    for unit in range(HIDDEN):
        hidden[unit] *= (not is_dropped(learner.hidden_dropout, seed, PLACES + unit)) / (1 - learner.hidden_dropout)


@kernel
def _learn_tag(learner: TagLearner, head: F32, vector: F32, vector_errors: F32, tag_set: int, weight: float) -> bool:
    """Move a head towards any tag of the set. Return whether that was worth it."""
    chances, errors, right = learner.chances, learner.scores[:WIDTH], 0.0
    score_tags(errors, head, vector)
    tag_chances(chances, errors, OUT_OF_REACH)
    for tag in range(NO_TAG):
        chances[tag] += 1e-9
        right += chances[tag] * (tag_set >> tag & 1)
    if right > 1 - _NEGLIGIBLE:
        return False
    clear(errors)
    for tag in range(NO_TAG):
        errors[tag] = weight * chances[tag] * (1 - (tag_set >> tag & 1) / right)
    _backward(head, vector, errors, vector_errors, learner.rate, len(vector) == HIDDEN)
    return True


@kernel
def _learn_bundle(learner: TagLearner, examples: Examples, token: int, seed: int) -> bool:
    tagger, tag, bundle = learner.tagger, examples.token_tags[token], examples.token_bundles[token]
    first, count, gold = candidates_of(examples, token)
    places, errors = learner.places[_CHOICE_AT:PLACES], learner.scores[: atom_count(tagger)]
    edit = examples.classes[(first + gold % count) * CLASSES + EDIT_CLASS]
    describe_choice(traits_of(examples, token), edit, tag, places)
    _locate(learner, places, seed + 1)
    sum_places(learner.inputs[HIDDEN:], learner.rows, places, 1 / (1 - learner.dropout))
    clear(errors)
    multiply(errors, tagger.atom_head, learner.inputs[:ATOM_INPUTS])
    score_bundles(tagger, tag, errors, learner.chances)
    start = tagger.first_bundles[tag]
    chances = learner.chances[: tagger.first_bundles[tag + 1] - start]
    softmax(chances)
    if chances[bundle - start] > 1 - _NEGLIGIBLE:
        return False
    clear(errors)
    chances[bundle - start] -= 1
    for index in range(len(chances)):
        for at in range(tagger.atom_bounds[start + index], tagger.atom_bounds[start + index + 1]):
            errors[tagger.atoms[at]] += _ATOM_WEIGHT * chances[index]
    for unit in range(HIDDEN, ATOM_INPUTS):
        learner.inputs[unit] += 1e-9  # These are not rectified, so a zero must not pass for an inactive unit.
    _backward(tagger.atom_head, learner.inputs[:ATOM_INPUTS], errors, learner.input_errors, learner.rate, True)
    step_rows(learner.rows, learner.row_squares, places, learner.input_errors[HIDDEN:], learner.row_rate)
    return True


@kernel
def _learn_window(learner: TagLearner, examples: Examples, token: int) -> None:
    """Pass the hidden layer's errors on to the biases, the projections and the words' vectors."""
    tagger, errors = learner.tagger, learner.input_errors[:HIDDEN]
    for at in range(0, HIDDEN, WIDTH):
        add_row(tagger.biases, examples.token_styles[token] * HIDDEN + at, errors, at, -learner.rate)
    for slot in range(WINDOW):
        if examples.token_forms[token + slot - _MIDDLE]:
            vector, vector_errors = _vector(learner.vectors, slot), _vector(learner.vector_errors, slot)
            _backward(projection(tagger, slot), vector, errors, vector_errors, learner.rate, False)


@inline
def _learn_rows(learner: TagLearner, slot: int) -> None:
    places, errors = learner.places[slot * FORM_FEATURES :], _vector(learner.vector_errors, slot)
    step_rows(learner.rows, learner.row_squares, places[:KNOWLEDGE], errors, learner.row_rate)
    step_rows(learner.rows, learner.row_squares, places[KNOWLEDGE:FORM_FEATURES], errors[WIDTH:], learner.row_rate)


@entry
def learn_tags(learner: TagLearner, examples: Examples, tokens: I64, seed: int) -> None:
    """One step on each of these tokens, which must have a set of tags."""
    tagger, own, own_errors = learner.tagger, _vector(learner.vectors, _MIDDLE), _vector(learner.vector_errors, _MIDDLE)
    for index in range(len(tokens)):
        token = tokens[index]
        tag_set, own_seed = examples.token_tag_sets[token], mix(seed, token)
        _forward(learner, examples, token, own_seed)
        clear(learner.input_errors)
        clear(learner.vector_errors)
        needs_window = _learn_tag(learner, tagger.tag_head, learner.inputs[:HIDDEN], learner.input_errors, tag_set, 1.0)
        if examples.token_bundles[token] >= 0:
            needs_window |= _learn_bundle(learner, examples, token, own_seed)
        needs_own = _learn_tag(learner, tagger.form_head, own, own_errors, tag_set, _FORM_WEIGHT)
        if needs_window:
            _learn_window(learner, examples, token)
        for slot in range(WINDOW):
            if needs_window or (needs_own and slot == _MIDDLE):
                _learn_rows(learner, slot)


@entry
def fill_tags(learner: TagLearner, examples: Examples, tokens: I64) -> None:
    """Give each of these tokens the likeliest tag of its set, or of all if it has none."""
    for index in range(len(tokens)):
        token, best = tokens[index], -1
        _forward(learner, examples, token, 0)
        score_tags(learner.scores, learner.tagger.tag_head, learner.inputs[:HIDDEN])
        for tag in range(NO_TAG):
            is_allowed = examples.token_tag_sets[token] == 0 or examples.token_tag_sets[token] >> tag & 1 != 0
            if is_allowed and (best < 0 or learner.scores[tag] > learner.scores[best]):
                best = tag
        examples.token_tags[token] = best
