"""Proposing lower-cased lemmas for a form.

They come from the lemmas seen with it, from the lexicon, from the scripts of forms that end or start like it, and
from the lemmas of forms that share its stem. A rough score, the prior, picks the few that the network will rank.
"""

import math

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import hash_text
from wordgrain.jit.machine import copy, prefetch
from wordgrain.jit.memory import F64, I32, I64, U32
from wordgrain.lemma.fast.kernels.counts import (
    LEMMA,
    LONGEST_START,
    LONGEST_STEM,
    LONGEST_SUFFIX,
    SHORTEST_STEM,
    START,
    STEM,
    SUFFIX,
    TALLIES,
    find_node,
    lemma_text,
    make_key,
    tally,
    total,
)
from wordgrain.lemma.fast.kernels.readings import reading_count, reading_tag, write_lemma
from wordgrain.lemma.fast.kernels.state import (
    FACTS,
    FIRST_CODE,
    HASH,
    HEAD,
    LAST_CODE,
    LEMMA_NODE,
    LEMMA_ROOM,
    LENGTH,
    LISTED,
    LISTED_CASES,
    MAX_PROPOSALS,
    NO_SCRIPT,
    PROPOSAL_SIZE,
    SEEN,
    SHARED,
    SHARED_COUNT,
    SUPPORT,
    TAIL,
    WHOLE,
    Analysis,
    Evidence,
)
from wordgrain.lemma.lexicon.kernels import state as listed
from wordgrain.lemma.lexicon.kernels.words import facts_of, fetch_facts, lemma_level, lemma_parts, own_level
from wordgrain.lemma.text.kernels.characters import lower

KEPT_PROPOSALS = 6
_RELATIVES = 8
# A form that is seen this often, or that the lexicon has, needs no guesses beyond the likeliest.
_WELL_KNOWN = 4
# How many forms a longer suffix needs before it counts for as much as the shorter one.
_BACK_OFF = 2.0
_LEAST_CHANCE, _LEAST_HEAD_CHANCE = 1e-4, 0.02
_PRIOR_RANGE, _EXTENDED_PRIOR_RANGE = 8.0, 7.0
_SEEN_BONUS, _KNOWN_BONUS = 5.0, 2.5
# The chances that these get before any evidence: the form itself, a relative that it starts with, a seen lemma.
_UNCHANGED_CHANCE, _RELATIVE_CHANCE, _SEEN_CHANCE = 1e-9, 0.02, 0.5
_LEAST_WELL_KNOWN_CHANCE = 0.02
# The same for a lemma that the lexicon has for the form, or for its last part.
_LISTED_CHANCE, _LAST_PART_CHANCE = 0.5, 0.1
# Bonuses for a lemma that the lexicon has for any form, and for one that the frequency list has.
_LEXICON_BONUS, _FREQUENT_BONUS = 1.5, 1.0
# However often a lemma was seen, those of the lexicon stay in range.
_MOST_SEEN = 8
# A weighed script shares a word with its support, and a relative with its shared length and its count.
_SCRIPT_SHIFT, _SUPPORT_MASK = 8, 0xFF
_LEMMA_SHIFT, _SHARED_SHIFT, _FIELD_MASK = 32, 16, 0xFFFF


@inline
def proposal_row(analysis: Analysis, index: int) -> I64:
    return analysis.proposals[index * PROPOSAL_SIZE : (index + 1) * PROPOSAL_SIZE]


@inline
def proposal_text(analysis: Analysis, index: int) -> U32:
    start = index * LEMMA_ROOM
    return analysis.proposal_text[start : start + analysis.proposals[index * PROPOSAL_SIZE + LENGTH]]


@inline
def _draft(analysis: Analysis) -> U32:
    """Where the next proposal is written before it is known to be new."""
    return analysis.proposal_text[analysis.proposal_count * LEMMA_ROOM :]


@kernel
def _accept(evidence: Evidence, analysis: Analysis, length: int) -> int:
    """The index of the proposal that the draft spells. Once all rows are used, the spare one is reused."""
    code, count = hash_text(_draft(analysis)[:length]), analysis.proposal_count
    for index in range(count):
        if analysis.proposals[index * PROPOSAL_SIZE + HASH] == code:
            return index
    row = proposal_row(analysis, count)
    row[LENGTH], row[HASH], row[HEAD], row[TAIL] = length, code, 0, NO_SCRIPT
    row[SUPPORT] = row[SEEN] = row[SHARED] = row[SHARED_COUNT] = 0
    row[LISTED] = row[LISTED_CASES] = row[FIRST_CODE] = row[LAST_CODE] = 0
    row[LEMMA_NODE] = make_key(evidence.nodes, LEMMA, code)
    fetch_facts(evidence.lexicon.words, code)
    analysis.proposal_chances[count] = 0.0
    analysis.proposal_count = min(count + 1, MAX_PROPOSALS - 1)
    return count


@inline
def _propose_lemma(evidence: Evidence, analysis: Analysis, lemma: int) -> I64:
    text, draft = lemma_text(evidence, lemma), _draft(analysis)
    for index in range(len(text)):
        draft[index] = lower(evidence.characters, text[index])
    return proposal_row(analysis, _accept(evidence, analysis, len(text)))


@inline
def _propose_listed(evidence: Evidence, analysis: Analysis) -> None:
    for index in range(reading_count(evidence, analysis)):
        length = write_lemma(evidence, analysis, index, _draft(analysis))
        if length:
            row, tag = (
                proposal_row(analysis, _accept(evidence, analysis, length)),
                reading_tag(evidence, analysis, index),
            )
            row[LISTED] |= 1 << tag[listed.TAG_UPOS]
            row[LISTED_CASES] |= 1 << tag[listed.TAG_IS_CAPITAL]
            row[FIRST_CODE], row[LAST_CODE] = row[FIRST_CODE] or tag[listed.TAG_CODE], tag[listed.TAG_CODE]


@inline
def _script(evidence: Evidence, script: int) -> tuple[I32, int]:
    """A script's steps, and how many characters of a form they use up."""
    steps, used = evidence.steps[evidence.script_bounds[script] : evidence.script_bounds[script + 1]], 0
    for index in range(len(steps)):
        used += steps[index] <= 0
    return steps, used


@inline
def _run_steps(steps: I32, word: U32, at: int, draft: U32, size: int) -> int:
    """Return the draft's new size, or -1 if a character to delete is not there."""
    for index in range(len(steps)):
        step = steps[index]
        if step < 0 and word[at] != -1 - step:
            return -1
        if step >= 0:
            draft[size] = step - 1 if step else word[at]
            size += 1
        at += step <= 0
    return size


@kernel
def _propose_edit(evidence: Evidence, analysis: Analysis, head: int, tail: int, chance: float, support: int) -> None:
    word, draft = analysis.folded, _draft(analysis)
    head_steps, head_used = _script(evidence, head)
    tail_steps, tail_used = _script(evidence, tail)
    root = analysis.length - head_used - tail_used
    size = _run_steps(head_steps, word, 0, draft, 0) if root > 0 else -1
    if size < 0:
        return
    copy(draft, size, word, head_used, root)
    size = _run_steps(tail_steps, word, head_used + root, draft, size + root)
    if size < 0:
        return
    index = _accept(evidence, analysis, size)
    row = proposal_row(analysis, index)
    if chance > analysis.proposal_chances[index]:
        row[HEAD], row[TAIL], row[SUPPORT] = head, tail, support
    analysis.proposal_chances[index] += chance


@kernel
def _weigh_scripts(nodes: U32, keys: I64, scripts: I64, chances: F64) -> int:
    """Estimate each script's chance from ever longer affixes. List it with the longest affix that had it."""
    count = 0
    for length in range(len(keys)):
        node = find_node(nodes, keys[length])
        if node == 0:
            break
        share = 1 / (total(nodes, node) + _BACK_OFF)
        for index in range(count):
            chances[index] *= _BACK_OFF * share
        for slot in range(TALLIES):
            script, forms = tally(nodes, node, slot)
            if forms == 0:
                break
            index = 0
            while index < count and scripts[index] >> _SCRIPT_SHIFT != script:
                index += 1
            if index == count:
                chances[index], count = 0.0, count + 1
            scripts[index] = script << _SCRIPT_SHIFT | length
            chances[index] += forms * share
    return count


@inline
def _propose_edits(evidence: Evidence, analysis: Analysis, suffix_keys: I64, start_keys: I64, least: float) -> None:
    tails, chances = analysis.tails, analysis.chances
    tail_count = _weigh_scripts(evidence.nodes, suffix_keys, tails, chances)
    heads, head_chances = tails[tail_count:], chances[tail_count:]
    head_count = _weigh_scripts(evidence.nodes, start_keys, heads, head_chances)
    _propose_edit(evidence, analysis, 0, 0, _UNCHANGED_CHANCE, 0)
    for index in range(tail_count):
        tail, support = tails[index] >> _SCRIPT_SHIFT, tails[index] & _SUPPORT_MASK
        if chances[index] > least:
            _propose_edit(evidence, analysis, 0, tail, chances[index], support)
        for other in range(head_count):
            chance = chances[index] * head_chances[other]
            if heads[other] >> _SCRIPT_SHIFT and chance > _LEAST_HEAD_CHANCE * _LEAST_HEAD_CHANCE + least:
                _propose_edit(evidence, analysis, heads[other] >> _SCRIPT_SHIFT, tail, chance, support)


@inline
def _propose_relatives(evidence: Evidence, analysis: Analysis, stem_keys: I64) -> None:
    """The lemmas of known words that share the form's longest prefixes. keys[i] is for SHORTEST_STEM + i."""
    relatives, count = analysis.tails, 0
    for index in range(len(stem_keys) - 1, -1, -1):
        node = find_node(evidence.nodes, stem_keys[index])
        for slot in range(TALLIES):
            lemma, forms = tally(evidence.nodes, node, slot)
            is_new = forms > 0 and count < _RELATIVES
            for other in range(count):
                is_new &= relatives[other] >> _LEMMA_SHIFT != lemma
            if is_new:
                prefetch(evidence.lemma_text, evidence.lemma_bounds[lemma])
                relatives[count], count = (
                    lemma << _LEMMA_SHIFT | SHORTEST_STEM + index << _SHARED_SHIFT | forms,
                    count + 1,
                )
    for index in range(count):
        row = _propose_lemma(evidence, analysis, relatives[index] >> _LEMMA_SHIFT)
        if row[SHARED] == 0:
            row[SHARED], row[SHARED_COUNT] = (
                relatives[index] >> _SHARED_SHIFT & _FIELD_MASK,
                relatives[index] & _FIELD_MASK,
            )


@inline
def _prior(evidence: Evidence, analysis: Analysis, index: int) -> float:
    row = proposal_row(analysis, index)
    row[LEMMA_NODE] = find_node(evidence.nodes, row[LEMMA_NODE])
    chance = analysis.proposal_chances[index] + _LEAST_CHANCE
    if row[SHARED]:  # A lemma that the form nearly starts with is likely even if no script leads to it.
        chance += _RELATIVE_CHANCE / (1 + max(row[LENGTH] - row[SHARED], 0)) ** 3 / (1 + analysis.length - row[SHARED])
    facts = row[FACTS] = facts_of(evidence.lexicon.words, row[HASH])
    if row[LISTED]:
        chance += _LISTED_CHANCE if analysis.listing == WHOLE else _LAST_PART_CHANCE
        analysis.listed_count += 1
        analysis.best_level = max(analysis.best_level, lemma_level(facts))
        for tag in range(len(analysis.tag_levels)):
            if row[LISTED] >> tag & 1:
                analysis.tag_levels[tag] = max(analysis.tag_levels[tag], 1 + lemma_level(facts))
    if row[SEEN]:
        seen = min(row[SEEN], _MOST_SEEN) if evidence.is_extended else row[SEEN]
        return _SEEN_BONUS + math.log(seen * (chance + _SEEN_CHANCE))
    known = _KNOWN_BONUS if row[LEMMA_NODE] else _LEXICON_BONUS if lemma_parts(facts) else 0.0
    return math.log(chance) + known + (_FREQUENT_BONUS if own_level(facts) else 0.0)


@inline
def _rank(evidence: Evidence, analysis: Analysis) -> int:
    order, priors, kept = analysis.order, analysis.proposal_priors, 0
    for index in range(analysis.proposal_count):
        priors[index] = _prior(evidence, analysis, index)
        at = kept
        while at > 0 and priors[order[at - 1]] < priors[index]:
            order[at] = order[at - 1]
            at -= 1
        order[at], kept = index, min(kept + 1, KEPT_PROPOSALS)
    while priors[order[kept - 1]] < priors[order[0]] - (
        _EXTENDED_PRIOR_RANGE if evidence.is_extended else _PRIOR_RANGE
    ):
        kept -= 1
    return kept


@kernel
def propose(evidence: Evidence, analysis: Analysis) -> int:
    """List the best proposals in `analysis.order`, and return their number."""
    nodes, keys, length = evidence.nodes, analysis.keys, analysis.length
    is_well_known = total(nodes, analysis.form_node) >= _WELL_KNOWN or analysis.listing == WHOLE
    analysis.proposal_count = 0
    for slot in range(TALLIES):
        lemma, tokens = tally(nodes, analysis.form_node, slot)
        if tokens:
            _propose_lemma(evidence, analysis, lemma)[SEEN] += tokens
    _propose_listed(evidence, analysis)
    if analysis.proposal_count == 1 and analysis.cased_node:  # Guessing would mend as many lemmas as it spoils.
        return _rank(evidence, analysis)
    suffixes, starts = min(length, LONGEST_SUFFIX) + 1, min(length, LONGEST_START)
    stems = 0 if is_well_known else max(min(length, LONGEST_STEM) + 1 - SHORTEST_STEM, 0)
    for index in range(suffixes):
        keys[index] = make_key(nodes, SUFFIX, analysis.suffixes[index])
    for index in range(starts):
        keys[suffixes + index] = make_key(nodes, START, analysis.prefixes[index + 1])
    for index in range(stems):
        keys[suffixes + starts + index] = make_key(nodes, STEM, analysis.prefixes[SHORTEST_STEM + index])
    least = _LEAST_WELL_KNOWN_CHANCE if is_well_known else _LEAST_CHANCE / 100
    _propose_edits(evidence, analysis, keys[:suffixes], keys[suffixes : suffixes + starts], least)
    _propose_relatives(evidence, analysis, keys[suffixes + starts : suffixes + starts + stems])
    return _rank(evidence, analysis)
