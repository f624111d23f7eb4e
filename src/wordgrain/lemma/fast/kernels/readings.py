"""What the lexicon lists for the form that is being analysed."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels.names import both
from wordgrain.lemma.fast.kernels.state import LAST_PART, LEMMA_ROOM, READINGS, UNLISTED, WHOLE, Analysis, Evidence
from wordgrain.lemma.lexicon.kernels.automaton import find_readings
from wordgrain.lemma.lexicon.kernels.state import (
    ADDED_AT,
    ADDED_LENGTH,
    CUT_END,
    CUT_START,
    IS_LAST,
    MOST_READINGS,
    NOT_LISTED,
    READING_SIZE,
    TAG,
    TAG_CODE,
    TAG_SIZE,
)
from wordgrain.lemma.lexicon.kernels.words import facts_of

# The shortest parts of a compound, unless a hyphen joins them.
_SHORTEST_FIRST_PART, _SHORTEST_LAST_PART = 2, 4
_HYPHEN = ord("-")


@inline
def reading_count(evidence: Evidence, analysis: Analysis) -> int:
    if analysis.listing == UNLISTED:
        return 0
    count, readings = 1, evidence.lexicon.readings[analysis.first_reading * READING_SIZE :]
    while count < MOST_READINGS and not readings[(count - 1) * READING_SIZE + IS_LAST]:
        count += 1
    return count


@inline
def _tag(evidence: Evidence, reading: int) -> I64:
    return evidence.lexicon.tags[evidence.lexicon.readings[reading * READING_SIZE + TAG] * TAG_SIZE :]


@inline
def reading_tag(evidence: Evidence, analysis: Analysis, index: int) -> I64:
    return _tag(evidence, analysis.first_reading + index)


@inline
def write_lemma(evidence: Evidence, analysis: Analysis, index: int, target: U32) -> int:
    """Write the lemma of one of the form's readings. Return its length, or zero if the reading does not fit."""
    reading, start = evidence.lexicon.readings[(analysis.first_reading + index) * READING_SIZE :], analysis.listed_from
    kept = analysis.length - start - reading[CUT_START] - reading[CUT_END]
    if kept < 0 or start + kept + reading[ADDED_LENGTH] > LEMMA_ROOM:
        return 0
    copy(target, 0, analysis.folded, 0, start)
    copy(target, start, analysis.folded, start + reading[CUT_START], kept)
    copy(target, start + kept, evidence.lexicon.added, reading[ADDED_AT], reading[ADDED_LENGTH])
    return start + kept + reading[ADDED_LENGTH]


@kernel
def code_as_form(evidence: Evidence, word: U32) -> int:
    """The code of the first tag that the lexicon has for any word, or zero."""
    first = find_readings(evidence.lexicon, word)
    return 0 if first == NOT_LISTED else _tag(evidence, first)[TAG_CODE]


@kernel
def look_up_readings(evidence: Evidence, analysis: Analysis) -> None:
    """Find the whole form in the lexicon, or else its longest last part."""
    form = analysis.folded[: analysis.length]
    analysis.listing, analysis.best_level, analysis.listed_count, analysis.traits[READINGS] = UNLISTED, 0, 0, 0
    for tag in range(len(analysis.tag_levels)):
        analysis.tag_levels[tag] = 0
    for start in range(analysis.is_hidden, len(form) if len(evidence.lexicon.arcs) else 0):
        is_long_enough = _SHORTEST_FIRST_PART <= start <= len(form) - _SHORTEST_LAST_PART
        if start == 0 or is_long_enough or form[start - 1] == _HYPHEN:
            analysis.first_reading, analysis.listed_from = find_readings(evidence.lexicon, form[start:]), start
            if analysis.first_reading != NOT_LISTED:
                analysis.listing = LAST_PART if start else WHOLE
                break
    for index in range(reading_count(evidence, analysis)):
        analysis.traits[READINGS] += both(reading_tag(evidence, analysis, index)[TAG_CODE], index)
    analysis.form_facts = facts_of(evidence.lexicon.words, analysis.prefixes[len(form)])
