"""The training examples: each form is analysed once, and the tokens refer to the forms."""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.hashing import hash_text
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import F32, I64, U32, Struct
from wordgrain.lemma.fast.kernels.features import analyse, look_up_form
from wordgrain.lemma.fast.kernels.state import CLASSES, FEATURES, FORM_FEATURES, STYLE, TRAITS, Analysis, Evidence


class Examples(Struct):
    """Analysed forms, and tokens that refer to them. Form 0 stands beyond both ends of each sentence."""

    forms: int
    traits: I64
    form_features: U32
    first_candidates: I64  # by form, and the number of candidates last
    features: U32
    priors: F32
    classes: I64
    hashes: I64

    token_forms: I64
    token_lemmas: I64  # hashes
    token_styles: I64  # of the token's sentence
    token_tag_sets: I64  # a bit for each part of speech that it may have, or zero if that is not known
    token_tags: I64  # one of those
    token_bundles: I64  # or -1


@entry
def hash_texts(text: U32, bounds: I64, hashes: I64) -> None:
    for index in range(len(hashes)):
        hashes[index] = hash_text(text[bounds[index] : bounds[index + 1]])


@entry
def add_forms(
    evidence: Evidence, analysis: Analysis, examples: Examples, text: U32, bounds: I64, are_hidden: I64
) -> None:
    """Analyse these forms and append them to the examples, which need room for MAX_CANDIDATES for each."""
    for index in range(len(bounds) - 1):
        length, form = bounds[index + 1] - bounds[index], examples.forms
        copy(analysis.word, 0, text, bounds[index], length)
        analysis.is_hidden = are_hidden[index] != 0
        look_up_form(evidence, analysis, length)
        analyse(evidence, analysis)
        first, count = examples.first_candidates[form], analysis.count
        copy(examples.traits, form * TRAITS, analysis.traits, 0, TRAITS)
        if evidence.has_tags:
            copy(examples.form_features, form * FORM_FEATURES, analysis.form_features, 0, FORM_FEATURES)
        copy(examples.features, first * FEATURES, analysis.features, 0, count * FEATURES)
        copy(examples.classes, first * CLASSES, analysis.classes, 0, count * CLASSES)
        copy(examples.priors, first, analysis.priors, 0, count)
        copy(examples.hashes, first, analysis.hashes, 0, count)
        examples.forms, examples.first_candidates[form + 1] = form + 1, first + count


@inline
def traits_of(examples: Examples, token: int) -> I64:
    return examples.traits[examples.token_forms[token] * TRAITS :]


@inline
def candidates_of(examples: Examples, token: int) -> tuple[int, int, int]:
    """Its first candidate, their number, and the index among them of its lemma, or their number again."""
    first = examples.first_candidates[examples.token_forms[token]]
    count, gold = examples.first_candidates[examples.token_forms[token] + 1] - first, 0
    while gold < count and examples.hashes[first + gold] != examples.token_lemmas[token]:
        gold += 1
    return first, count, gold


@entry
def find_styles(examples: Examples) -> None:
    start = style = 0
    for token in range(len(examples.token_forms)):
        style |= traits_of(examples, token)[STYLE]
        if examples.token_forms[token] == 0:
            for earlier in range(start, token):
                examples.token_styles[earlier] = style
            start, style = token, 0
