"""The loops over all of a lexicon's entries that building and sampling need."""

from wordgrain.jit.dialect import entry, inline
from wordgrain.jit.hashing import extend_hash, hash_text, uniform
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import F64, I32, I64, U32, Struct
from wordgrain.lemma.lexicon.kernels.automaton import END, LABEL_MASK, LAST_ARC, spell, target_of
from wordgrain.lemma.lexicon.kernels.state import Lexicon
from wordgrain.lemma.lexicon.kernels.words import facts_of, own_level

# A prefix such as Polish `najnie` is cut off only if that keeps this many letters more of the form.
_LONGEST_PREFIX, _LEAST_GAIN = 6, 3


class Entries(Struct):
    """Pairs of a form and a lemma, and for each the edit between them."""

    form_text: U32
    form_bounds: I64
    lemma_text: U32
    lemma_bounds: I64
    lemmas: I32  # by pair: the number of its lemma
    cut_starts: I32
    kept: I32
    edit_codes: I64


class Sample(Struct):
    chances: F64  # of a form to be taken, by the level of its frequency
    seen: I64  # the number of forms at each level
    alphabet: U32
    path: I64
    labels: I64
    form: U32
    count: int
    text: U32
    bounds: I64


@inline
def _shared_start(form: U32, lemma: U32) -> int:
    shared = 0
    while shared < min(len(form), len(lemma)) and form[shared] == lemma[shared]:
        shared += 1
    return shared


@entry
def find_edits(entries: Entries) -> None:
    for index in range(len(entries.lemmas)):
        form, number = (
            entries.form_text[entries.form_bounds[index] : entries.form_bounds[index + 1]],
            entries.lemmas[index],
        )
        lemma = entries.lemma_text[entries.lemma_bounds[number] : entries.lemma_bounds[number + 1]]
        start, kept = 0, _shared_start(form, lemma)
        for other in range(1, min(_LONGEST_PREFIX + 1, len(form)) if kept < len(lemma) - _LEAST_GAIN else 0):
            if _shared_start(form[other:], lemma) >= kept + _LEAST_GAIN:
                start, kept = other, _shared_start(form[other:], lemma)
        entries.cut_starts[index], entries.kept[index] = start, kept
        code = extend_hash(extend_hash(hash_text(lemma[kept:]), start), len(form) - start - kept)
        entries.edit_codes[index] = code


@inline
def _offer(lexicon: Lexicon, sample: Sample, depth: int, seed: int, number: int) -> None:
    length = spell(sample.labels[:depth], sample.alphabet, sample.form)
    level, end = own_level(facts_of(lexicon.words, hash_text(sample.form[:length]))), sample.bounds[sample.count]
    sample.seen[level] += 1
    has_room = sample.count + 1 < len(sample.bounds) and end + length <= len(sample.text)
    if has_room and uniform(seed, number) < sample.chances[level]:
        copy(sample.text, end, sample.form, 0, length)
        sample.count += 1
        sample.bounds[sample.count] = end + length


@entry
def sample_forms(lexicon: Lexicon, sample: Sample, seed: int, most_forms: int) -> None:
    """Go through the forms in order, count them by frequency, and take each with its chance."""
    arcs, path, depth, number = lexicon.arcs, sample.path, 0, 0
    path[0] = lexicon.root
    while depth >= 0 and number < most_forms:
        arc = path[depth]
        if arcs[arc] & LABEL_MASK != END and depth + 1 < len(path):
            sample.labels[depth], path[depth + 1] = arcs[arc] & LABEL_MASK, target_of(arcs, arc)
            depth += 1
            continue
        _offer(lexicon, sample, depth, seed, number)
        number += 1
        while depth >= 0 and arcs[path[depth]] & LAST_ARC:
            depth -= 1
        if depth >= 0:
            path[depth] += 1
