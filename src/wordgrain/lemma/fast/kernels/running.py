"""The kernel that lemmatizes Python's lists of words.

Each distinct form is analysed and scored once. Only candidates that the context could still lift to the top
are kept, so most tokens cost one lookup. Only one thread runs the kernel at a time,
which is what lets threads share its cache.
"""

from wordgrain.io.kernels.strings import NOT_A_STRING, bytes_at, character_at, inspect_string
from wordgrain.jit import objects
from wordgrain.jit.dialect import inline, kernel, locked_entry
from wordgrain.jit.machine import copy, prefetch
from wordgrain.jit.memory import F32, F64, I8, I64, U32, Struct
from wordgrain.jit.vectors import WIDTH
from wordgrain.lemma.fast.kernels.characters import DROPPED, MAY_COMPOSE, has_flag, plain
from wordgrain.lemma.fast.kernels.context import describe_context, describe_in_context, style_of
from wordgrain.lemma.fast.kernels.features import analyse, candidate_text, look_up_form
from wordgrain.lemma.fast.kernels.network import (
    GATE_ROW,
    NO_FEATURE,
    find_hidden,
    row_of,
    score,
    softmax,
    sum_rows,
    weight_of,
)
from wordgrain.lemma.fast.kernels.state import (
    CLASSES,
    DEEP,
    DEEP_CONTEXT,
    FEATURES,
    LEMMA_ROOM,
    MAX_CANDIDATES,
    MAX_WORD,
    SHAPE,
    TRAITS,
    WIDE_CONTEXT,
    Analysis,
    Lexicon,
)

# Why `lemmatize_lists` stopped.
FINISHED, CACHE_FULL, NOT_A_LIST, NOT_A_WORD, CALL_FAILED = range(5)
# A form's record: its traits, then these. With no candidates, a word is its own lemma.
FIRST, COUNT, IS_SEEN, RECORD_SIZE = range(TRAITS, TRAITS + 4)
_NO_RECORD = 0
OWN_LEMMA = 1  # the record of words that are too long, or empty
# A contender's row is one cache line. Its lemma is a Python string, made when first needed.
STRING, HIDDEN_AT, CLASSES_AT, CONTENDER_SIZE = 0, 1, 2, 8
# The contexts of this many words are described before any is scored. Each needs PLACES features at most.
WORDS_AHEAD, PLACES = 32, DEEP_CONTEXT + MAX_CANDIDATES * WIDE_CONTEXT
# The context never makes up for a lead this large.
_DECISIVE = 6.0
_DROPPED = ord(DROPPED)


class Ranker(Struct):
    lexicon: Lexicon
    rows: I8
    fixed_rows: F32  # the bias and the gate's own weights, which are too large for the rows' scale
    weights: I8
    row_scale: float
    weight_scale: float
    sharpness: float  # multiplies the scores, to calibrate the probabilities
    normalize: int  # a Python function from a string to its NFC


class FormCache(Struct):
    """Only ever added to. Record 0 stands beyond both ends of each sentence."""

    # Pairs of a form's hash and its record. Python's hash has 64 bits and a secret key, so it stands for the form.
    index: I64
    strings: int  # a Python list that keeps the lemmas alive
    forms: int
    records: I64
    candidates: int
    scores: F32
    contenders: I64
    text_bounds: I64
    text: U32
    hidden_used: int
    hidden: F32

    analysis: Analysis
    vectors: F32
    places: U32
    chances: F64
    sentence: I64  # the records of the current sentence, with two zeros on each side


@inline
def _locate(ranker: Ranker, features: U32, deep: int) -> None:
    """Replace features by the places of their rows, for the first `deep`, or of their weights, and fetch those."""
    for index in range(deep):
        features[index] = row_of(features[index], len(ranker.rows) // WIDTH)
        prefetch(ranker.rows, features[index])
    for index in range(deep, len(features)):
        features[index] = weight_of(features[index], len(ranker.weights))
        prefetch(ranker.weights, features[index])


@inline
def _contender(cache: FormCache, candidate: int) -> I64:
    return cache.contenders[candidate * CONTENDER_SIZE :]


@inline
def _keep_candidate(cache: FormCache, index: int, alone: float, needs_context: bool) -> None:
    analysis, at = cache.analysis, cache.candidates
    text, contender = candidate_text(analysis, index), _contender(cache, at)
    copy(cache.text, cache.text_bounds[at], text, 0, len(text))
    cache.text_bounds[at + 1], cache.scores[at], contender[STRING] = cache.text_bounds[at] + len(text), alone, 0
    if needs_context:
        copy(contender, CLASSES_AT, analysis.classes, index * CLASSES, CLASSES)
        copy(cache.hidden, cache.hidden_used, cache.vectors, index * WIDTH, WIDTH)
        contender[HIDDEN_AT] = cache.hidden_used
        cache.hidden_used += WIDTH
    cache.candidates = at + 1


@kernel
def _score_alone(ranker: Ranker, cache: FormCache) -> int:
    """Keep the analysed form's contenders, and return their number."""
    analysis, scores, best = cache.analysis, cache.chances, -1e30
    if analysis.count == 1:
        _keep_candidate(cache, 0, 0.0, False)
        return 1
    for index in range(analysis.count):
        _locate(ranker, analysis.features[index * FEATURES : (index + 1) * FEATURES], DEEP)
    gate = ranker.fixed_rows[GATE_ROW * WIDTH :]
    for index in range(analysis.count):
        places, hidden = analysis.features[index * FEATURES : (index + 1) * FEATURES], cache.vectors[index * WIDTH :]
        find_hidden(hidden, ranker.fixed_rows, ranker.rows, places[:DEEP], ranker.row_scale)
        scores[index] = score(analysis.priors[index], ranker.weights, places[DEEP:], ranker.weight_scale, hidden, gate)
        best = max(best, scores[index])
    count = 0
    for index in range(analysis.count):
        count += scores[index] >= best - _DECISIVE
    for index in range(analysis.count):
        if scores[index] >= best - _DECISIVE:
            _keep_candidate(cache, index, scores[index], count > 1)
    return count


@inline
def _read_word(lexicon: Lexicon, word: U32, string: int) -> tuple[int, bool]:
    """Copy a string in its plain form. Return its length, and whether it might not be in NFC."""
    address, length, storage = inspect_string(string)
    count, may_compose = 0, False
    for index in range(min(length, len(word))):
        point = character_at(address, length, storage, index)
        word[count] = plain(lexicon.characters, point)
        count += word[count] != _DROPPED
        may_compose |= has_flag(lexicon.characters, point, MAY_COMPOSE)
    return length if length > MAX_WORD else count, may_compose and length <= 4 * MAX_WORD


@kernel
def _add_form(ranker: Ranker, cache: FormCache, string: int) -> int:
    """Analyse a new form and return its record, or _NO_RECORD if a call to Python has failed."""
    analysis, record = cache.analysis, cache.records[cache.forms * RECORD_SIZE :]
    length, may_compose = _read_word(ranker.lexicon, analysis.word, string)
    if may_compose:
        composed = objects.call_with(ranker.normalize, string)
        if composed == 0:
            return _NO_RECORD
        length = _read_word(ranker.lexicon, analysis.word, composed)[0]
        objects.release(composed)
    if length == 0 or length > MAX_WORD:
        return OWN_LEMMA
    look_up_form(ranker.lexicon, analysis, length)
    analyse(ranker.lexicon, analysis)
    copy(record, 0, analysis.traits, 0, TRAITS)
    record[FIRST], record[IS_SEEN] = cache.candidates, analysis.cased_node != 0
    record[COUNT] = _score_alone(ranker, cache)
    cache.forms += 1
    return cache.forms - 1


@inline
def _is_full(cache: FormCache) -> bool:
    candidates = cache.candidates + MAX_CANDIDATES
    if (cache.forms + 1) * RECORD_SIZE > len(cache.records) or candidates >= len(cache.scores):
        return True
    text = cache.text_bounds[cache.candidates] + MAX_CANDIDATES * LEMMA_ROOM
    return text > len(cache.text) or cache.hidden_used + MAX_CANDIDATES * WIDTH > len(cache.hidden)


@inline
def _record(cache: FormCache, position: int) -> I64:
    return cache.records[cache.sentence[position + 2] * RECORD_SIZE :]


@inline
def _find_slot(index: I64, code: int) -> int:
    """Where a form with this hash is, or would go."""
    slot = code & len(index) - 2
    while index[slot + 1] and index[slot] != code:
        slot = slot + 2 & len(index) - 2
    return slot


@inline
def _find_forms(ranker: Ranker, cache: FormCache, words: int, size: int) -> int:
    """Each pass fetches what the next will read, so that the words' waits for memory overlap."""
    if size + 4 > len(cache.sentence):
        return CACHE_FULL
    index, sentence = cache.index, cache.sentence[2:]
    for position in range(size):
        string = objects.list_item(words, position)
        _, length, storage = inspect_string(string)
        if storage == NOT_A_STRING:
            return NOT_A_WORD
        # Python hashes the stored bytes, and those of "of" are also those of "景".
        sentence[position] = objects.string_hash(string) ^ length
        prefetch(index, sentence[position] & len(index) - 2)
    for position in range(size):
        slot = _find_slot(index, sentence[position])
        record = index[slot + 1]
        if record == _NO_RECORD:
            if _is_full(cache):
                return CACHE_FULL
            record = _add_form(ranker, cache, objects.list_item(words, position))
            if record == _NO_RECORD:
                return CALL_FAILED
            if record != OWN_LEMMA:
                index[slot], index[slot + 1] = sentence[position], record
        sentence[position] = record
        prefetch(cache.records, record * RECORD_SIZE)
        prefetch(cache.records, (record + 1) * RECORD_SIZE - 1)
    sentence[size] = sentence[size + 1] = 0
    return FINISHED


@kernel
def _describe_context(ranker: Ranker, cache: FormCache, position: int, style: int, places: U32) -> None:
    """List the features of a word's contenders in their context, and fetch what they name."""
    own = _record(cache, position)
    near = (
        _record(cache, position - 2),
        _record(cache, position - 1),
        _record(cache, position + 1),
        _record(cache, position + 2),
    )
    describe_context(own, near, style, places)
    for index in range(own[COUNT]):
        contender = _contender(cache, own[FIRST] + index)
        describe_in_context(contender[CLASSES_AT:], near, places[DEEP_CONTEXT + index * WIDE_CONTEXT :])
        prefetch(cache.hidden, contender[HIDDEN_AT])
        prefetch(cache.hidden, contender[HIDDEN_AT] + WIDTH - 1)
    _locate(ranker, places[: DEEP_CONTEXT + own[COUNT] * WIDE_CONTEXT], DEEP_CONTEXT)


@kernel
def _score_in_context(ranker: Ranker, cache: FormCache, own: I64, places: U32) -> int:
    """Score a word's contenders into `cache.chances`, and return the index of the best."""
    scores, best = cache.chances, 0
    gate = cache.vectors
    sum_rows(gate, ranker.fixed_rows, NO_FEATURE, ranker.rows, places[:DEEP_CONTEXT], ranker.row_scale)
    for index in range(own[COUNT]):
        start, candidate = DEEP_CONTEXT + index * WIDE_CONTEXT, own[FIRST] + index
        wide, hidden = places[start : start + WIDE_CONTEXT], cache.hidden[_contender(cache, candidate)[HIDDEN_AT] :]
        alone = cache.scores[candidate]
        scores[index] = ranker.sharpness * score(alone, ranker.weights, wide, ranker.weight_scale, hidden, gate)
        best = index if scores[index] > scores[best] else best
    return best


@inline
def _lemma_string(cache: FormCache, candidate: int) -> int:
    """The candidate as a Python string, or zero if there is no memory for one."""
    contender = _contender(cache, candidate)
    if contender[STRING] == 0:
        text = cache.text[cache.text_bounds[candidate] : cache.text_bounds[candidate + 1]]
        contender[STRING] = objects.kept_in(cache.strings, objects.new_string(text))
    return contender[STRING]


@inline
def _prepare_words(ranker: Ranker, cache: FormCache, first: int, past: int, style: int) -> None:
    for position in range(first, past):
        record = _record(cache, position)
        for index in range(record[COUNT]):
            prefetch(bytes_at(_contender(cache, record[FIRST] + index)[STRING], 1), 0)
        if record[COUNT] > 1:
            prefetch(cache.scores, record[FIRST])
            _describe_context(ranker, cache, position, style, cache.places[position % WORDS_AHEAD * PLACES :])


@inline
def _write_lemmas(
    ranker: Ranker, cache: FormCache, words: int, size: int, lemmas: int, forms: I64, chances: F32
) -> int:
    style = 0
    for position in range(size):
        record = _record(cache, position)
        style |= style_of(record[SHAPE])
        for index in range(record[COUNT]):
            prefetch(_contender(cache, record[FIRST] + index), 0)
    for position in range(size):
        if position % WORDS_AHEAD == 0:
            _prepare_words(ranker, cache, position, min(size, position + WORDS_AHEAD), style)
        record, places = _record(cache, position), cache.places[position % WORDS_AHEAD * PLACES :]
        count = record[COUNT]
        best = _score_in_context(ranker, cache, record, places) if count > 1 else 0
        lemma = _lemma_string(cache, record[FIRST] + best) if count else objects.list_item(words, position)
        if lemma == 0:
            return CALL_FAILED
        objects.hold(lemma)
        objects.give_to_list(lemmas, position, lemma)
        if len(forms):
            forms[position] = cache.sentence[position + 2]
            softmax(cache.chances[:count])
            for index in range(max(count, 1)):
                chances[position * MAX_CANDIDATES + index] = cache.chances[index] if count > 1 else 1.0
    return FINISHED


@locked_entry
def lemmatize_lists(ranker: Ranker, cache: FormCache, sentences: int, results: int, forms: I64, chances: F32) -> int:
    """Append a list of lemmas to `results` for each sentence that has none yet.

    Unless they are empty, `forms` gets the record of each of those words, and `chances` its candidates' row.
    """
    done = 0
    while objects.list_size(results) < objects.list_size(sentences):
        words = objects.list_item(sentences, objects.list_size(results))
        size = objects.list_size(words)
        if size < 0:
            objects.clear_error()
            return NOT_A_LIST
        # Making a list may collect garbage, and so let other threads run: the scratch is used only afterwards.
        objects.hold(words)
        lemmas = objects.new_list(size)
        if lemmas == 0:
            objects.release(words)
            return CALL_FAILED
        status = _find_forms(ranker, cache, words, size) if size == objects.list_size(words) else NOT_A_LIST
        if status == FINISHED:
            status = _write_lemmas(ranker, cache, words, size, lemmas, forms[done:], chances[done * MAX_CANDIDATES :])
            done += size if len(forms) else 0
        if status == FINISHED and objects.append(results, lemmas) < 0:
            status = CALL_FAILED
        objects.release(lemmas)
        objects.release(words)
        if status != FINISHED:
            return status
    return FINISHED
