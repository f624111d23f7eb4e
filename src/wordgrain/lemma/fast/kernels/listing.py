"""The features that a lexicon, frequencies and tags add: those of a candidate, and those of a form for the tagger."""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import hash_text
from wordgrain.jit.machine import trailing_zeros
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels import names
from wordgrain.lemma.fast.kernels.counts import (
    CASED_TAGS,
    FORM_TAGS,
    LEMMA_TAGS,
    TALLIES,
    find_node,
    make_key,
    tally,
    total,
)
from wordgrain.lemma.fast.kernels.names import both, feature, level
from wordgrain.lemma.fast.kernels.readings import code_as_form, reading_count, reading_tag
from wordgrain.lemma.fast.kernels.state import (
    BUILD,
    DEEP,
    FACTS,
    FIRST_CODE,
    HASH,
    KNOWLEDGE,
    LAST_CODE,
    LEMMA_NODE,
    LIKELY_EDIT,
    LISTED,
    LISTED_CASES,
    LISTED_DEEP,
    LISTED_WIDE,
    READINGS,
    SEEN,
    SHAPE,
    WHOLE,
    WIDE,
    WORD,
    Analysis,
    Evidence,
)
from wordgrain.lemma.lexicon.kernels.state import TAG_CODE, TAG_IS_CAPITAL, TAG_PARTS, TAG_UPOS
from wordgrain.lemma.lexicon.kernels.words import PARTS_SHIFT, facts_of, lemma_level, lemma_parts, own_level
from wordgrain.lemma.text.kernels.characters import lower

# A rarer word gets no row of its own in the tagger, which would only learn it by heart.
_FEWEST_TOKENS = 2
_TAGS_SHOWN, _READINGS_SHOWN, _LONGEST_ENDING, _LONGEST_BEGINNING = 3, 5, 5, 3


@inline
def _clipped(value: int, limit: int) -> int:
    return max(min(value, limit), -limit)


@inline
def _usual_tags(evidence: Evidence, kind: int, code: int) -> int:
    """A bit for each part of speech that a form or a lemma has in a fifth of its tokens or more."""
    nodes, tags = evidence.nodes, 0
    node = find_node(nodes, make_key(nodes, kind, code))
    for slot in range(TALLIES):
        tag, count = tally(nodes, node, slot)
        tags |= (count > 0 and 5 * count >= total(nodes, node)) << tag
    return tags


@inline
def _listing(analysis: Analysis) -> int:
    """How the lexicon has the form. A long last part says more than a short one."""
    last_part = min(analysis.length - analysis.listed_from, 8) // 2 if analysis.listing > WHOLE else 0
    return analysis.listing + last_part


@kernel
def describe_listing(
    evidence: Evidence, analysis: Analysis, row: I64, lemma: U32, script: int, endings: I64, features: U32
) -> None:
    """The features that do not depend on the candidate's casing."""
    deep, wide, by_tag = features[DEEP - LISTED_DEEP :], features[DEEP + WIDE - LISTED_WIDE :], features[DEEP + WIDE :]
    facts, form_level, readings = row[FACTS], own_level(analysis.form_facts), analysis.traits[READINGS]
    is_same = row[HASH] == analysis.traits[WORD]
    standing = 4 * analysis.listing + 2 * (row[LISTED] != 0) + is_same
    as_form = code_as_form(evidence, lemma) if own_level(facts) or lemma_parts(facts) else 0
    tags = _usual_tags(evidence, LEMMA_TAGS, row[HASH]) if row[LEMMA_NODE] else 0
    gap = _clipped(own_level(facts) - form_level, 5) if own_level(facts) else -9
    deep[1] = feature(names.LISTING, both(standing, _listing(analysis)), min(analysis.listed_count, 3))
    deep[2], deep[3] = feature(names.FIRST_READING, row[FIRST_CODE], 0), feature(names.LAST_READING, row[LAST_CODE], 0)
    deep[4] = feature(names.LEMMA_FREQUENCY, lemma_level(facts), row[LISTED] != 0)
    deep[5] = feature(names.RIVAL_FREQUENCY, _clipped(lemma_level(facts) - analysis.best_level, 5), standing >> 1)
    deep[6] = feature(names.FREQUENCY_GAP, gap, 2 * (form_level > 0) + is_same)
    deep[7] = feature(names.LEMMA_PARTS, lemma_parts(facts), row[LISTED])
    deep[8] = feature(names.FORM_FREQUENCY, form_level, 2 * (lemma_parts(facts) != 0) + is_same)
    seen = 4 * min(row[SEEN], 2) + 2 * (analysis.form_node != 0) + (row[LEMMA_NODE] != 0)
    deep[9] = feature(names.LISTED_OR_SEEN, standing, seen)
    deep[10], deep[11] = feature(names.LEMMA_AS_FORM, as_form, 0), feature(names.LEMMA_TAG, tags, 0)
    wide[1], wide[2] = (
        feature(names.SCRIPT_IF_LISTED, script, standing),
        feature(names.SCRIPT_BY_READING, script, row[FIRST_CODE]),
    )
    wide[3] = feature(names.READING_AMONG_OTHERS, both(row[FIRST_CODE], is_same), readings)
    wide[4] = feature(names.SCRIPT_BY_PARTS, script, 2 * lemma_parts(facts) + (own_level(facts) > 0))
    wide[5], wide[6] = (
        feature(names.SCRIPT_BY_READINGS, script, readings),
        feature(names.AS_FORM_BY_READINGS, as_form, readings),
    )
    if evidence.has_tags:
        by_tag[2] = feature(names.TAG_BY_LISTING, row[LISTED], standing >> 1)
        by_tag[3] = feature(names.TAG_BY_READING, row[FIRST_CODE], is_same)
        by_tag[4] = feature(names.TAG_BY_PARTS, lemma_parts(facts), 0)
        by_tag[5], by_tag[6] = (
            feature(names.TAG_BY_LEMMA_TAG, tags, analysis.listed_count > 1),
            feature(names.TAG_BY_SCRIPT, script, 0),
        )
        by_tag[7] = feature(names.TAG_BY_LEMMA_LAST_2, endings[2], 0)
        by_tag[8] = feature(names.TAG_BY_LEMMA_LAST_3, endings[3], 0)
        by_tag[9] = feature(names.TAG_BY_AS_FORM, as_form, 0)
        seen_tags = _usual_tags(evidence, FORM_TAGS, analysis.traits[WORD]) if row[SEEN] else 0
        by_tag[10] = feature(names.TAG_BY_SEEN_TAGS, seen_tags, analysis.listed_count > 1)


@inline
def describe_listed_casing(
    evidence: Evidence, analysis: Analysis, row: I64, casing: int, code: int, features: U32
) -> None:
    """`code` is the hash of the cased candidate."""
    is_same = row[HASH] == analysis.traits[WORD]
    cases = both(row[LISTED_CASES], 2 * (row[FACTS] >> PARTS_SHIFT != 0) + is_same)
    features[DEEP - LISTED_DEEP] = feature(names.LISTED_CASING, casing, cases)
    features[DEEP + WIDE - LISTED_WIDE] = feature(names.CASING_BY_READINGS, casing, row[FIRST_CODE])
    if evidence.has_tags:
        features[DEEP + WIDE] = feature(names.TAG_BY_CASING, casing, is_same)
        features[DEEP + WIDE + 1] = feature(names.TAG_BY_PAIR, code, analysis.traits[WORD]) if row[SEEN] > 1 else 0


@inline
def _describe_tags(nodes: U32, key: int, name: int, features: U32) -> None:
    """The commonest parts of speech under a key, each with its share and with how much that rests on."""
    node, above = find_node(nodes, key), 1 << 62
    for rank in range(_TAGS_SHOWN):
        best = 0
        for slot in range(TALLIES):
            tag, count = tally(nodes, node, slot)
            best = max(best, count << 8 | tag) if count and count << 8 | tag < above else best
        share, tokens = 4 * (best >> 8) // max(total(nodes, node), 1), min(level(total(nodes, node)), 5)
        features[rank], above = feature(name, best & 0xFF, 8 * share + (tokens + 1) // 2) if best else 0, best


@inline
def _describe_knowledge(evidence: Evidence, analysis: Analysis, features: U32) -> None:
    nodes, word, shape = evidence.nodes, analysis.traits[WORD], analysis.traits[SHAPE]
    cased_key, key = (
        make_key(nodes, CASED_TAGS, hash_text(analysis.word[: analysis.length])),
        make_key(nodes, FORM_TAGS, word),
    )
    lemma = analysis.proposal_text[: analysis.lengths[0]]
    for at in range(len(lemma)):
        lemma[at] = lower(evidence.characters, analysis.text[at])
    code, listed, at = hash_text(lemma), 0, 12
    tags = _usual_tags(evidence, LEMMA_TAGS, code)
    features[0] = feature(names.KNOWN_WORD, word, 0) if total(nodes, analysis.form_node) >= _FEWEST_TOKENS else 0
    _describe_tags(nodes, cased_key, names.CASED_TAG, features[1:])
    _describe_tags(nodes, key, names.FOLDED_TAG, features[4:])
    for index in range(reading_count(evidence, analysis)):
        tag = reading_tag(evidence, analysis, index)
        listed |= 1 << 2 * tag[TAG_UPOS] + tag[TAG_IS_CAPITAL]
    features[7] = feature(names.LISTED_TAGS, listed, both(analysis.listing, shape))
    features[8] = feature(names.LIKELY_LEMMA, code, 0) if tags and analysis.form_node else 0
    features[9] = feature(names.LIKELY_LEMMA_TAG, tags, analysis.form_node != 0)
    features[10] = feature(names.LIKELY_LEMMA_PARTS, facts_of(evidence.lexicon.words, code) >> PARTS_SHIFT, 0)
    features[11] = feature(names.OWN_FREQUENCY, own_level(analysis.form_facts), both(shape, _listing(analysis)))
    for upos in range(len(analysis.tag_levels)):
        if analysis.tag_levels[upos] and at < KNOWLEDGE:
            gap = min(analysis.best_level + 1 - analysis.tag_levels[upos], 5)
            features[at], at = feature(names.READING_FREQUENCY, upos, gap), at + 1


@inline
def _describe_build(evidence: Evidence, analysis: Analysis, features: U32) -> None:
    for count in range(1, min(analysis.length, _LONGEST_ENDING) + 1):
        features[count - 1] = feature(names.ENDING, analysis.suffixes[count], 0)
    for count in range(2, min(analysis.length, _LONGEST_BEGINNING) + 1):
        features[3 + count] = feature(names.BEGINNING, analysis.prefixes[count], 0)
    features[7] = feature(names.SHAPE, analysis.traits[SHAPE], level(analysis.length))
    features[8] = feature(names.LIKELY_EDIT, analysis.traits[LIKELY_EDIT], 0)
    features[9] = feature(names.READINGS, analysis.traits[READINGS], 0)
    parts, at = 0, 10 + _READINGS_SHOWN
    for index in range(reading_count(evidence, analysis)):
        tag = reading_tag(evidence, analysis, index)
        parts |= tag[TAG_PARTS]
        features[10 + index % _READINGS_SHOWN] = feature(names.READING, tag[TAG_CODE], 0)
    while parts and at < BUILD:
        features[at], parts, at = feature(names.READING_PART, trailing_zeros(parts), 0), parts & parts - 1, at + 1


@kernel
def describe_form(evidence: Evidence, analysis: Analysis) -> None:
    """Once its candidates are listed: the form's features for the tagger."""
    features = analysis.form_features
    for index in range(len(features)):
        features[index] = 0
    _describe_knowledge(evidence, analysis, features)
    _describe_build(evidence, analysis, features[KNOWLEDGE:])
