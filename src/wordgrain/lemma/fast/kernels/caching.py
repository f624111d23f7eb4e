"""The cache of analysed forms.

Each distinct form is analysed and scored once. Only candidates that a context or a given tag could still lift to
the top are kept, so most tokens cost one lookup.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import hash_text
from wordgrain.jit.machine import copy, count_ones, prefetch
from wordgrain.jit.memory import F32, F64, I8, I16, I32, I64, U32, Struct
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels.features import CASE_BITS, LOWER_CASE, analyse, candidate_text, look_up_form
from wordgrain.lemma.fast.kernels.network import GATE_ROW, find_hidden, row_of, score, tag_weights_of, weight_of
from wordgrain.lemma.fast.kernels.readings import reading_count, reading_tag
from wordgrain.lemma.fast.kernels.state import (
    CLASSES,
    DEEP,
    FEATURES,
    LEMMA_ROOM,
    MAX_CANDIDATES,
    MAX_WORD,
    SHAPE,
    STYLE,
    TRAITS,
    WHOLE,
    WIDE,
    Analysis,
    Evidence,
)
from wordgrain.lemma.fast.kernels.tagging import (
    VECTOR,
    RoundedMatrices,
    Tagger,
    embed,
    round_vector,
    rounded_product,
    sum_places,
)
from wordgrain.lemma.lexicon.kernels.state import TAG_UPOS
from wordgrain.lemma.tags import NO_TAG, PROPN

# A form's record: its traits, then these. With no candidates, a word is its own lemma. The first COUNT of its
# contenders are those that a context may choose. The others, up to FULL_COUNT, win only under a given tag.
# UNLISTED_TAGS has a bit for each part of speech that would take a new form for something the lexicon does not have.
# SPELLING is the hash of its code points.
FIRST, COUNT, IS_SEEN, FULL_COUNT, UNLISTED_TAGS, SPELLING, RECORD_SIZE = range(TRAITS, TRAITS + 7)
NO_RECORD = 0
OWN_LEMMA = 1  # the record of words that are too long, or empty, and also their summary
# A form's *summary* is all that most of its tokens need, in one number. From its lowest bits, it has the number of
# its record, its first contender, its style, and two flags.
FIRST_SHIFT, STYLE_SHIFT, NUMBER_MASK, STYLE_MASK = 28, 56, (1 << 28) - 1, 15
IS_OPEN, WAS_SEEN = 1 << 60, 1 << 61  # An open form has several contenders that a context may choose.
# A contender's row. Only those of forms that have several are filled in full.
HIDDEN_AT, CLASSES_AT, CONTENDER_SIZE = 0, 1, 1 + CLASSES
# So many forms, which are the commonest, keep their projections. Fetching any others would take as long as making them.
PROJECTED_FORMS = 4096
# The context never makes up for a lead this large.
_DECISIVE, _DECISIVE_UNDER_TAG = 6.0, 4.0
# How much of the doubt that a form alone casts on a tag counts against the lemma that needs this tag.
_TAG_DOUBT = 0.55
# A contender's vectors: its hidden layer, and what each part of speech adds to its score.
CONTENDER_VECTORS = 2 * WIDTH


class Ranker(Struct):
    evidence: Evidence
    tagger: Tagger
    matrices: RoundedMatrices
    rows: I8
    fixed_rows: F32  # the bias and the gate's own weights, which are too large for the rows' scale
    weights: I8
    row_scale: float
    weight_scale: float
    sharpness: float  # multiplies the scores, to calibrate the probabilities
    trust: F32  # see `Network.trust`
    # Two functions from a string to a string, for its typesetting and then its NFC. They must be written in C, since
    # Python code might let another thread in while the kernel uses its scratch.
    respell: int
    normalize: int


class FormCache(Struct):
    """Only ever added to. Record 0 stands beyond both ends of each sentence."""

    # Pairs of a form's hash and its summary. Python's hash has 64 bits and a secret key, so it stands for the form.
    # A cache for raw text lists only the forms that it has inherited, by their SPELLING.
    index: I64
    strings: int  # a Python list that keeps the lemmas alive
    forms: int
    records: I64
    candidates: int
    scores: F32
    contenders: I64
    # Made when first needed: a contender as a Python string, or for raw text its number among the splitter's words.
    handles: I64
    text_bounds: I64
    text: U32
    hidden_used: int
    hidden: F32
    form_vectors: I16  # the tagger's, by record
    # By record and place in the window. Those of record 0 are scratch for the forms that keep none.
    are_projected: I8
    projections: I16

    analysis: Analysis
    vectors: F32
    places: U32
    totals: F64  # by contender, as are the next two
    shares: F64
    chances: F64
    inputs: F32
    rounded_inputs: I16
    outputs: F32
    tag_chances: F64
    bundle_scores: F64
    # By word of the current sentence: the tag that it is given, and its best candidate or -1.
    given_tags: I32
    choices: I32
    pending: I32
    sentence: I64  # the summaries of the current sentence, with two zeros on each side


@inline
def locate(ranker: Ranker, features: U32, deep: int) -> None:
    """Replace features by the places of their rows, for the first `deep`, or of their weights, and fetch those."""
    for index in range(deep):
        features[index] = row_of(features[index], len(ranker.rows) // WIDTH)
        prefetch(ranker.rows, features[index])
    for index in range(deep, len(features)):
        features[index] = weight_of(features[index], len(ranker.weights))
        prefetch(ranker.weights, features[index])


@inline
def contender_of(cache: FormCache, candidate: int) -> I64:
    return cache.contenders[candidate * CONTENDER_SIZE :]


@inline
def _keep_candidate(cache: FormCache, index: int, has_rivals: bool) -> None:
    analysis, at = cache.analysis, cache.candidates
    text, contender = candidate_text(analysis, index), contender_of(cache, at)
    copy(cache.text, cache.text_bounds[at], text, 0, len(text))
    cache.text_bounds[at + 1] = cache.text_bounds[at] + len(text)
    copy(contender, CLASSES_AT, analysis.classes, index * CLASSES, CLASSES)
    if has_rivals:
        copy(cache.hidden, cache.hidden_used, cache.vectors, index * CONTENDER_VECTORS, CONTENDER_VECTORS)
        cache.scores[at], contender[HIDDEN_AT] = cache.totals[index], cache.hidden_used
        cache.hidden_used += CONTENDER_VECTORS
    cache.candidates = at + 1


@kernel
def _score_alone(ranker: Ranker, cache: FormCache) -> None:
    """Score the analysed form's candidates into `cache.totals`, and fill their vectors."""
    analysis, gate = cache.analysis, ranker.fixed_rows[GATE_ROW * WIDTH :]
    for index in range(analysis.count):
        places = analysis.features[index * FEATURES : (index + 1) * FEATURES]
        locate(ranker, places[: DEEP + WIDE], DEEP)
        for at in range(DEEP + WIDE, FEATURES):
            places[at] = tag_weights_of(places[at], len(ranker.weights))
            prefetch(ranker.weights, places[at])
    for index in range(analysis.count):
        places, hidden = analysis.features[index * FEATURES :], cache.vectors[index * CONTENDER_VECTORS :]
        find_hidden(hidden, ranker.fixed_rows, ranker.rows, places[:DEEP], ranker.row_scale)
        wide = places[DEEP : DEEP + WIDE]
        cache.totals[index] = score(analysis.priors[index], ranker.weights, wide, ranker.weight_scale, hidden, gate)
        sum_places(hidden[WIDTH:], ranker.weights, places[DEEP + WIDE : FEATURES], ranker.weight_scale)


@inline
def tag_count(ranker: Ranker) -> int:
    """A model without tags takes every word to have the first."""
    return NO_TAG if ranker.evidence.has_tags else 1


@inline
def form_vector(cache: FormCache, record: int) -> I16:
    return cache.form_vectors[record * VECTOR : (record + 1) * VECTOR]


@kernel
def _find_contenders(ranker: Ranker, cache: FormCache) -> tuple[int, int]:
    """A bit for each candidate that a context may choose, and one for each that is the best under some tag."""
    tag_scores, likeliest, in_reach, winners = cache.outputs, -1e30, 0, 0
    decisive = _DECISIVE_UNDER_TAG if ranker.evidence.has_tags else _DECISIVE
    if ranker.evidence.has_tags:
        rounded_product(tag_scores[:WIDTH], ranker.matrices.form_head, form_vector(cache, cache.forms))
    for tag in range(tag_count(ranker)):
        likeliest = max(likeliest, tag_scores[tag])
    for tag in range(tag_count(ranker)):
        scores, best = cache.shares, 0
        for index in range(cache.analysis.count):
            scores[index] = cache.totals[index] + cache.vectors[index * CONTENDER_VECTORS + WIDTH + tag]
            best = index if scores[index] > scores[best] else best
        winners |= 1 << best
        least = scores[best] - decisive + _TAG_DOUBT * (likeliest - tag_scores[tag])
        for index in range(cache.analysis.count):
            in_reach |= (scores[index] >= least) << index
    return in_reach, winners


@inline
def _keep_contenders(ranker: Ranker, cache: FormCache, record: I64) -> None:
    in_reach = winners = 1
    if cache.analysis.count > 1:
        _score_alone(ranker, cache)
        in_reach, winners = _find_contenders(ranker, cache)
    record[FIRST], record[COUNT], record[FULL_COUNT] = (
        cache.candidates,
        count_ones(in_reach),
        count_ones(in_reach | winners),
    )
    for kept in (in_reach, winners & ~in_reach):
        for index in range(cache.analysis.count):
            if kept >> index & 1:
                _keep_candidate(cache, index, record[FULL_COUNT] > 1)


@inline
def locate_tagger_rows(ranker: Ranker, features: U32) -> None:
    for index in range(len(features)):
        features[index] = row_of(features[index], len(ranker.tagger.rows) // WIDTH)
        prefetch(ranker.tagger.rows, features[index])


@inline
def _unlisted_tags(evidence: Evidence, analysis: Analysis) -> int:
    listed = 1 << PROPN if analysis.traits[SHAPE] & CASE_BITS > LOWER_CASE else 0
    for index in range(reading_count(evidence, analysis)):
        listed |= 1 << reading_tag(evidence, analysis, index)[TAG_UPOS]
    is_new = analysis.listing == WHOLE and analysis.form_node == 0
    return ~listed if is_new and not listed >> NO_TAG else 0


@inline
def summary_of(cache: FormCache, number: int) -> int:
    record = cache.records[number * RECORD_SIZE :]
    flags = IS_OPEN * (record[COUNT] > 1) | WAS_SEEN * record[IS_SEEN]
    return number | record[FIRST] << FIRST_SHIFT | record[STYLE] << STYLE_SHIFT | flags


@kernel
def add_form(ranker: Ranker, cache: FormCache, length: int) -> int:
    """Analyse cache.analysis.word[:length], and return its summary."""
    analysis, record = cache.analysis, cache.records[cache.forms * RECORD_SIZE :]
    if length == 0 or length > MAX_WORD:
        return OWN_LEMMA
    look_up_form(ranker.evidence, analysis, length)
    analyse(ranker.evidence, analysis)
    copy(record, 0, analysis.traits, 0, TRAITS)
    record[IS_SEEN], record[SPELLING] = analysis.cased_node != 0, hash_text(analysis.word[:length])
    if ranker.evidence.has_tags:
        record[UNLISTED_TAGS] = _unlisted_tags(ranker.evidence, analysis)
        locate_tagger_rows(ranker, analysis.form_features)
        embed(cache.inputs, ranker.tagger.rows, analysis.form_features, ranker.tagger.row_scale)
        round_vector(form_vector(cache, cache.forms), cache.inputs[:VECTOR])
    _keep_contenders(ranker, cache, record)
    cache.forms += 1
    return summary_of(cache, cache.forms - 1)


@inline
def is_full(cache: FormCache) -> bool:
    candidates = cache.candidates + MAX_CANDIDATES
    if (cache.forms + 1) * RECORD_SIZE > len(cache.records) or candidates >= len(cache.scores):
        return True
    text = cache.text_bounds[cache.candidates] + MAX_CANDIDATES * LEMMA_ROOM
    return text > len(cache.text) or cache.hidden_used + MAX_CANDIDATES * CONTENDER_VECTORS > len(cache.hidden)


@inline
def number_at(cache: FormCache, position: int) -> int:
    """That of the record of a word of the sentence."""
    return cache.sentence[position + 2] & NUMBER_MASK


@inline
def record_at(cache: FormCache, position: int) -> I64:
    return cache.records[number_at(cache, position) * RECORD_SIZE :]
