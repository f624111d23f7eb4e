"""Turning a form's proposals into cased candidates, and describing them.

A feature is a hash. *Deep* ones pick a row of the network's table, *wide* ones a single weight. See `names`.
"""

import math

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import EMPTY_HASH, extend_hash, hash_text
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels import names
from wordgrain.lemma.fast.kernels.counts import (
    CASED_FORM,
    ENDING,
    FORM,
    LONGEST_ENDING,
    LONGEST_STEM,
    PARADIGM,
    STEM,
    TALLIES,
    find_node,
    lemma_text,
    make_key,
    take_word,
    tally,
    total,
)
from wordgrain.lemma.fast.kernels.listing import describe_form, describe_listed_casing, describe_listing
from wordgrain.lemma.fast.kernels.names import both, feature, level
from wordgrain.lemma.fast.kernels.proposing import proposal_row, proposal_text, propose
from wordgrain.lemma.fast.kernels.readings import look_up_readings, reading_count, write_lemma
from wordgrain.lemma.fast.kernels.state import (
    CASING_CLASS,
    CLASSES,
    DEEP,
    EDIT_CLASS,
    ENDING_CLASS,
    FEATURES,
    HASH,
    HEAD,
    LAST_1,
    LAST_2,
    LAST_3,
    LEMMA_CLASS,
    LEMMA_NODE,
    LEMMA_ROOM,
    LIKELY_EDIT,
    MAX_CANDIDATES,
    NO_SCRIPT,
    NOTE_SIZE,
    SEEN,
    SHAPE,
    SHARED,
    SHARED_COUNT,
    STYLE,
    SUPPORT,
    TAIL,
    WHOLE,
    WORD,
    Analysis,
    Evidence,
)
from wordgrain.lemma.lexicon.kernels.words import fetch_facts
from wordgrain.lemma.text.kernels.characters import IS_DIGIT, IS_LETTER, has_flag, is_capital, is_small, lower, upper

# A shape is one of these, plus flags for digits and for other characters.
UNCASED, LOWER_CASE, TITLE_CASE, UPPER_CASE, MIXED_CASE = range(5)
CASE_BITS, _WITH_DIGIT, _WITH_OTHER = 7, 8, 16
# Features that depend on a candidate's casing come first; those of its proposal follow.
_CASED_DEEP, _CASED_WIDE = 4, 4
_PARADIGM_TAILS = 4
_SETTLED_CAPITALS = 8
_UNDERSCORE, _SLASH, _STOP = b"_/."
_SMALLS_BEFORE_HUMP = 2  # so that `iPhones` is a word
# Titles leave short words in lower case, so a longer one has a bit of its own in the style.
_LONGEST_MINOR_WORD, _IS_RUNNING_TEXT = 3, 8


@kernel
def shape_of(characters: I64, text: U32) -> int:
    capitals = smalls = flags = 0
    for index in range(len(text)):
        point = text[index]
        capitals += lower(characters, point) != point
        smalls += upper(characters, point) != point
        if not has_flag(characters, point, IS_LETTER):
            flags |= _WITH_DIGIT if has_flag(characters, point, IS_DIGIT) else _WITH_OTHER
    if capitals == 0:
        return flags | (LOWER_CASE if smalls else UNCASED)
    if capitals == 1 and lower(characters, text[0]) != text[0]:
        return flags | TITLE_CASE
    return flags | (MIXED_CASE if smalls else UPPER_CASE)


@inline
def _kept_length(analysis: Analysis, lemma: U32) -> int:
    kept = 0
    while kept < min(len(lemma), analysis.length) and lemma[kept] == analysis.folded[kept]:
        kept += 1
    return kept


@inline
def _edit_class(analysis: Analysis, lemma: U32, kept: int) -> int:
    return both(analysis.suffixes[analysis.length - kept], hash_text(lemma[kept:]))


@inline
def _ending_hashes(lemma: U32, endings: I64) -> None:
    endings[0] = EMPTY_HASH
    for count in range(LONGEST_ENDING):
        endings[count + 1] = extend_hash(endings[count], lemma[len(lemma) - 1 - count] if count < len(lemma) else 0)


@inline
def _script_code(analysis: Analysis, row: I64, lemma: U32, kept: int) -> int:
    return (
        both(row[HEAD], row[TAIL]) if row[TAIL] != NO_SCRIPT else both(hash_text(lemma[kept:]), analysis.length - kept)
    )


@inline
def _describe_edit(analysis: Analysis, row: I64, lemma: U32, kept: int, endings: I64, deep: U32, wide: U32) -> None:
    """The edit, and the letters around it."""
    length, suffixes, prefixes = analysis.length, analysis.suffixes, analysis.prefixes
    added, removed = hash_text(lemma[kept:]), suffixes[length - kept]
    script = _script_code(analysis, row, lemma, kept)
    before = analysis.folded[kept - 1] if kept else 0
    after = hash_text(analysis.folded[kept : min(kept + 2, length)])
    deep[0] = feature(names.SCRIPT, script, 0)
    deep[1] = feature(names.ADDED, added, kept == 0)
    deep[2] = feature(names.KEPT_AND_CUT, min(kept, 7), min(length - kept, 7))
    deep[3] = feature(names.LEMMA_LAST_2, endings[2], 0)
    deep[4] = feature(names.LEMMA_LAST_3, endings[3], 0)
    deep[5] = feature(names.AROUND_CUT, before, after)
    for count in range(3):
        deep[6 + count] = feature(names.FORM_ENDINGS + count, suffixes[2 + count], 0)
    for count in range(6):
        wide[count] = feature(names.SCRIPT_BY_ENDINGS + count, script, suffixes[count + 1])
    wide[6] = feature(names.CUT_AND_ADDED, removed, added)
    wide[7] = feature(names.SCRIPT_BY_LENGTH, script, min(length, 12))
    wide[8] = feature(names.LEMMA_LAST_4, endings[4], 0)
    wide[9] = feature(names.LEMMA_LAST_5, endings[5], 0)
    wide[10] = feature(names.SCRIPT_BY_FIRST_2, script, prefixes[min(length, 2)])
    wide[11] = feature(names.SCRIPT_BY_FIRST_3, script, prefixes[min(length, 3)])
    wide[12] = feature(names.ADDED_AT_CUT, both(before, added), after)
    wide[13] = feature(names.HEAD_BY_FIRST_4, row[HEAD], prefixes[min(length, 4)])
    wide[14] = feature(names.ADDED_FOR_CUT, hash_text(analysis.folded[kept : min(kept + 4, length)]), added)
    wide[15] = feature(
        names.ADDED_AROUND_CUT, hash_text(analysis.folded[max(kept - 2, 0) : min(kept + 3, length)]), added
    )
    wide[16] = feature(names.SCRIPT_BY_SHAPE, script, analysis.traits[SHAPE])
    wide[17] = feature(names.LEMMA, row[HASH], 0)
    wide[18] = feature(names.SCRIPT_IF_KNOWN, script, row[LEMMA_NODE] != 0)
    wide[19] = feature(names.SCRIPT_BY_LEMMA_ENDING, script, endings[3])


@inline
def _describe_evidence(
    evidence: Evidence, analysis: Analysis, index: int, kept: int, keys: I64, deep: U32, wide: U32
) -> None:
    """What the evidence knows. `keys` are those of the paradigm, the stem, the lemma as a form, and its endings."""
    nodes, row, priors = evidence.nodes, proposal_row(analysis, index), analysis.proposal_priors
    paradigm, form_tokens = find_node(nodes, keys[0]), total(nodes, analysis.form_node)
    chance = int(-1.5 * math.log(analysis.proposal_chances[index] + 1e-5))
    ending = ending_count = 0
    for length in range(2, LONGEST_ENDING + 1):
        count = total(nodes, find_node(nodes, keys[1 + length]))
        ending, ending_count = (length, count) if count else (ending, ending_count)
    deep[0] = feature(names.LEMMA_COUNTS, level(total(nodes, row[LEMMA_NODE])), level(total(nodes, paradigm)))
    deep[1] = feature(names.SEEN_COUNTS, level(row[SEEN]), level(form_tokens - row[SEEN]))
    deep[2], deep[3] = (
        feature(names.CHANCE, chance, 0),
        feature(names.SUPPORT, row[SUPPORT] - min(analysis.length - kept, 5), chance // 4),
    )
    deep[4] = feature(
        names.SHARED_STEM, max(min(row[SHARED] - kept, 4), -2) if row[SHARED] else -9, min(row[SHARED_COUNT], 3)
    )
    deep[5] = feature(names.UNSHARED_LETTERS, min(analysis.length - row[SHARED], 7), row[LEMMA_NODE] != 0)
    deep[6] = feature(names.STEM_COUNT, level(total(nodes, find_node(nodes, keys[1]))), min(kept, 6))
    deep[7] = feature(names.KNOWN_ENDING, ending, level(ending_count))
    deep[8] = feature(
        names.PRIOR_GAP, int(priors[analysis.order[0]] - priors[index] + 0.99), find_node(nodes, keys[2]) != 0
    )
    for slot in range(_PARADIGM_TAILS):
        tail, forms = tally(nodes, paradigm, slot)
        deep[9 + slot] = feature(names.PARADIGM, tail, 0) if forms else 0
        wide[slot] = feature(names.PARADIGM_BY_SCRIPT, tail, both(row[TAIL], analysis.suffixes[1])) if forms else 0


@inline
def _notes(analysis: Analysis, proposal: int) -> I64:
    """The keys that `_describe_evidence` takes, and from index 8 the hashes of the lemma's endings."""
    return analysis.notes[proposal * NOTE_SIZE :]


@inline
def _make_keys(evidence: Evidence, analysis: Analysis, index: int) -> None:
    nodes, row, lemma = evidence.nodes, proposal_row(analysis, index), proposal_text(analysis, index)
    keys, endings = _notes(analysis, index), _notes(analysis, index)[8:]
    _ending_hashes(lemma, endings)
    keys[0], keys[2] = make_key(nodes, PARADIGM, row[HASH]), make_key(nodes, FORM, row[HASH])
    keys[1] = make_key(nodes, STEM, analysis.prefixes[min(_kept_length(analysis, lemma), LONGEST_STEM)])
    for length in range(2, LONGEST_ENDING + 1):
        keys[1 + length] = make_key(nodes, ENDING, endings[length])


@kernel
def _describe_proposal(evidence: Evidence, analysis: Analysis, index: int, kept: int, features: U32) -> None:
    row, lemma = proposal_row(analysis, index), proposal_text(analysis, index)
    keys, endings = _notes(analysis, index), _notes(analysis, index)[8:]
    deep, wide = features[_CASED_DEEP:], features[DEEP + _CASED_WIDE :]
    _describe_edit(analysis, row, lemma, kept, endings, deep, wide)
    _describe_evidence(evidence, analysis, index, kept, keys, deep[9:], wide[20:])
    if evidence.is_extended:
        describe_listing(evidence, analysis, row, lemma, _script_code(analysis, row, lemma, kept), endings, features)


@inline
def _count_of(evidence: Evidence, node: int, code: int) -> int:
    """How often a node has the lemma with this hash."""
    for slot in range(TALLIES):
        lemma, count = tally(evidence.nodes, node, slot)
        if count == 0 or hash_text(lemma_text(evidence, lemma)) == code:
            return count
    return 0


@inline
def candidate_text(analysis: Analysis, index: int) -> U32:
    return analysis.text[index * LEMMA_ROOM : index * LEMMA_ROOM + analysis.lengths[index]]


@kernel
def _add_candidate(evidence: Evidence, analysis: Analysis, proposal: int, kept: int, first: int) -> None:
    """Accept the text written for the next candidate, unless one since `first` has it already."""
    nodes, row, count = evidence.nodes, proposal_row(analysis, proposal), analysis.count
    lemma, shape = proposal_text(analysis, proposal), analysis.traits[SHAPE]
    analysis.lengths[count] = len(lemma)
    text = candidate_text(analysis, count)
    code = analysis.hashes[count] = hash_text(text)
    for other in range(first, count):
        if analysis.hashes[other] == code:
            return
    if count == MAX_CANDIDATES:
        return
    features = analysis.features[count * FEATURES :]
    if count == first:
        _describe_proposal(evidence, analysis, proposal, kept, features)
    else:
        copy(features, 0, analysis.features, first * FEATURES, FEATURES)
    is_as_written = hash_text(text[:kept]) == hash_text(analysis.word[:kept])
    casing = both(shape, (shape_of(evidence.characters, text) & CASE_BITS) << 1 | is_as_written)
    with_form, as_lemma = _count_of(evidence, analysis.cased_node, code), _count_of(evidence, row[LEMMA_NODE], code)
    other_casings = total(nodes, row[LEMMA_NODE]) - as_lemma
    features[0] = feature(names.CASING, casing, min(analysis.length, 4))
    features[1] = feature(
        names.CASED_SEEN_COUNTS, level(with_form), level(total(nodes, analysis.cased_node) - with_form)
    )
    features[2] = feature(names.CASED_LEMMA_COUNTS, level(as_lemma), level(other_casings))
    features[3] = feature(
        names.CASING_IF_KNOWN, casing, (as_lemma > 0) + 2 * (other_casings > 0) + 4 * (kept == analysis.length)
    )
    features[DEEP], features[DEEP + 1] = (
        feature(names.CASING_BY_LAST_2, casing, analysis.suffixes[2]),
        feature(names.CASING_BY_LAST_4, casing, analysis.suffixes[4]),
    )
    features[DEEP + 2] = feature(names.CASING_BY_SCRIPT, casing, row[TAIL])
    features[DEEP + 3] = feature(names.PAIR, code, analysis.traits[WORD]) if row[SEEN] else 0
    if evidence.is_extended:
        describe_listed_casing(evidence, analysis, row, casing, code, features)
    classes = analysis.classes[count * CLASSES :]
    classes[EDIT_CLASS], classes[LEMMA_CLASS] = _edit_class(analysis, lemma, kept), code if row[SEEN] else 0
    classes[ENDING_CLASS], classes[CASING_CLASS] = hash_text(lemma[max(len(lemma) - 2, 0) :]), casing
    analysis.priors[count] = 0.5 * analysis.proposal_priors[proposal] + (2.0 if with_form else 0.0)
    analysis.count = count + 1


@inline
def _add_casings(evidence: Evidence, analysis: Analysis, proposal: int) -> None:
    """The casings that the evidence has, and those that the form's own makes plausible."""
    lemma, first = proposal_text(analysis, proposal), analysis.count
    kept, case = _kept_length(analysis, lemma), analysis.traits[SHAPE] & CASE_BITS
    for slot in range(TALLIES):
        known, count = tally(evidence.nodes, proposal_row(analysis, proposal)[LEMMA_NODE], slot)
        if count and len(lemma_text(evidence, known)) == len(lemma):
            copy(analysis.text, analysis.count * LEMMA_ROOM, lemma_text(evidence, known), 0, len(lemma))
            _add_candidate(evidence, analysis, proposal, kept, first)
    for casing in range(LOWER_CASE, (MIXED_CASE if case > LOWER_CASE else LOWER_CASE) + 1):
        if casing == UPPER_CASE and case != UPPER_CASE:
            continue
        text = analysis.text[analysis.count * LEMMA_ROOM :]
        for at in range(len(lemma)):
            is_capital = casing == UPPER_CASE or (casing == TITLE_CASE and at == 0)
            as_written = casing == MIXED_CASE and at < kept
            text[at] = (
                analysis.word[at] if as_written else upper(evidence.characters, lemma[at]) if is_capital else lemma[at]
            )
        _add_candidate(evidence, analysis, proposal, kept, first)


@kernel
def look_up_form(evidence: Evidence, analysis: Analysis, length: int) -> None:
    """Start on analysis.word[:length]: find its nodes, and all its traits but the likely edit."""
    word, nodes, traits = analysis.word[:length], evidence.nodes, analysis.traits
    cased_key = make_key(nodes, CASED_FORM, hash_text(word))
    take_word(evidence, analysis, word)
    key = make_key(nodes, FORM, analysis.prefixes[length])
    fetch_facts(evidence.lexicon.words, analysis.prefixes[length])
    look_up_readings(evidence, analysis)
    traits[WORD], traits[SHAPE] = analysis.prefixes[length], shape_of(evidence.characters, word)
    traits[LAST_1], traits[LAST_2], traits[LAST_3] = analysis.suffixes[1], analysis.suffixes[2], analysis.suffixes[3]
    case = traits[SHAPE] & CASE_BITS
    is_running = evidence.is_extended and case == LOWER_CASE and length > _LONGEST_MINOR_WORD
    traits[STYLE] = 1 << case & (1 << LOWER_CASE | 1 << TITLE_CASE) | _IS_RUNNING_TEXT * is_running
    analysis.cased_node, analysis.form_node = find_node(nodes, cased_key), find_node(nodes, key)


@inline
def _lexicon_agrees(evidence: Evidence, analysis: Analysis, folded_lemma: U32) -> bool:
    code, draft = hash_text(folded_lemma), analysis.proposal_text[LEMMA_ROOM:]
    for index in range(reading_count(evidence, analysis) if analysis.listing == WHOLE else 0):
        if hash_text(draft[: write_lemma(evidence, analysis, index, draft)]) != code:
            return False
    return True


@inline
def _take_only_lemma(evidence: Evidence, analysis: Analysis) -> bool:
    """A form that always had one lemma needs no ranking, unless the lexicon or a rare capital leaves it open."""
    nodes, is_capitalized = evidence.nodes, analysis.traits[SHAPE] & CASE_BITS > LOWER_CASE
    lemma, tokens = tally(nodes, analysis.cased_node, 0)
    if tokens < (_SETTLED_CAPITALS if is_capitalized else 1) or tally(nodes, analysis.cased_node, 1)[1]:
        return False
    if tokens < _SETTLED_CAPITALS and tally(nodes, analysis.form_node, 1)[1]:
        return False
    text, folded = lemma_text(evidence, lemma), analysis.proposal_text
    for index in range(len(text)):
        analysis.text[index], folded[index] = text[index], lower(evidence.characters, text[index])
    if not _lexicon_agrees(evidence, analysis, folded[: len(text)]):
        return False
    analysis.classes[EDIT_CLASS] = _edit_class(
        analysis, folded[: len(text)], _kept_length(analysis, folded[: len(text)])
    )
    analysis.lengths[0], analysis.hashes[0], analysis.count = len(text), hash_text(text), 1
    return True


@inline
def _is_code(characters: I64, word: U32) -> bool:
    """Whether a form is a number, a sign, an address or a name from a program, such as `max_size` or `addItems`."""
    has_letter, is_code, smalls = False, has_flag(characters, word[len(word) - 1], IS_DIGIT), 0
    for at in range(len(word)):
        point = word[at]
        is_code |= 0 < at < len(word) - 1 and (point == _UNDERSCORE or point == _SLASH or point == _STOP)
        is_code |= smalls == at >= _SMALLS_BEFORE_HUMP and is_capital(characters, point)
        has_letter, smalls = has_letter or has_flag(characters, point, IS_LETTER), smalls + is_small(characters, point)
    return is_code or not has_letter


@inline
def _take_as_written(evidence: Evidence, analysis: Analysis) -> bool:
    """In an extended model, a code that is not known needs no ranking either."""
    word = analysis.word[: analysis.length]
    is_new = analysis.form_node == 0 and analysis.listing != WHOLE
    if not (evidence.is_extended and is_new and _is_code(evidence.characters, word)):
        return False
    copy(analysis.text, 0, word, 0, len(word))
    analysis.classes[EDIT_CLASS] = _edit_class(analysis, analysis.folded[: len(word)], len(word))
    analysis.lengths[0], analysis.hashes[0], analysis.count = len(word), hash_text(word), 1
    return True


@kernel
def analyse(evidence: Evidence, analysis: Analysis) -> None:
    """After `look_up_form`: list the candidates. If there is only one, it may have no features."""
    if not (_take_only_lemma(evidence, analysis) or _take_as_written(evidence, analysis)):
        analysis.count, proposals = 0, propose(evidence, analysis)
        for rank in range(proposals):
            _make_keys(evidence, analysis, analysis.order[rank])
        for rank in range(proposals):
            _add_casings(evidence, analysis, analysis.order[rank])
    keeps_capital = analysis.text[0] != lower(evidence.characters, analysis.text[0])
    analysis.traits[LIKELY_EDIT] = analysis.classes[EDIT_CLASS] + keeps_capital + 2 * (analysis.form_node == 0)
    if evidence.has_tags:
        describe_form(evidence, analysis)
