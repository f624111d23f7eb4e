"""The words of a *run*, which is what stands between two spaces. Each distinct run is cut once."""

from wordgrain.io.kernels.utf8 import SPACE, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.hashing import LOW_HALF
from wordgrain.jit.machine import bytes_between, prefetch, trailing_zeros
from wordgrain.jit.memory import U32, Bytes
from wordgrain.lemma.tags import ADJ, NOUN, VERB
from wordgrain.lemma.text.kernels.characters import is_capital, lower
from wordgrain.lemma.text.kernels.contractions import emit, emit_text, emit_words
from wordgrain.lemma.text.kernels.facts import has_vowel
from wordgrain.lemma.text.kernels.knowledge import (
    APOSTROPHE,
    LISTED_AS_COMMON,
    as_listed,
    fold,
    fold_token,
    rule_for,
    trained_tokens,
)
from wordgrain.lemma.text.kernels.state import (
    ABBREVIATION,
    ELISION,
    EXACT_ENTRY,
    IS_VERBATIM,
    LONGEST_TOKEN,
    MAY_CLOSE,
    MAY_END,
    PIECE_END,
    PIECE_MARKS,
    PIECE_SIZE,
    PIECE_START,
    PIECE_WORD,
    Splitter,
)
from wordgrain.lemma.text.kernels.tokens import (
    FACE,
    INITIALISM,
    NUMBER,
    SIGN,
    STOP,
    VERBATIM,
    WORD,
    is_gap,
    is_inner,
    marks_of_sign,
    peek,
    token_end,
)
from wordgrain.lemma.text.kernels.words import AS_RUN, find_slot, has_room_for_key, secret_hash

# A run of this many bytes or more is not kept. Its first token is cut, and the rest is a run again.
LONG_RUN = 64
# A run's value is its first piece, below their number. For a run that is one plain word, it is just that word.
_COUNT_SHIFT = 32
_CAPITAL_I = ord("I")
_LONGEST_PLAIN_ABBREVIATION = 2


@inline
def run_end(text: Bytes, start: int, end: int) -> int:
    """The next space or control character, but no further than LONG_RUN bytes."""
    return min(start + trailing_zeros(bytes_between(text, start, 0, SPACE, 0)), end)


@kernel
def _entry_end(splitter: Splitter, text: Bytes, start: int, end: int) -> int:
    """The end of the longest form in the rules that starts at a place and ends with a word, or `start`."""
    characters, exact, small = splitter.knowledge.characters, splitter.other, splitter.folded
    at, length, longest = start, 0, start
    while at < min(end, start + LONG_RUN) and text[at] > SPACE:
        point, at = read_character(text, at)
        exact[length], small[length], length = point, lower(characters, point), length + 1
        if is_inner(characters, point) and is_inner(characters, peek(text, at, end)):
            continue
        if rule_for(splitter, EXACT_ENTRY, exact[:length]) or rule_for(splitter, EXACT_ENTRY, small[:length]):
            longest = at
    return longest


@inline
def _is_ordinary_word(splitter: Splitter, word: U32) -> bool:
    """As `sat` and `Jan` are, though `Sat.` and `Jan.` are abbreviations."""
    knowledge, listed = splitter.knowledge, as_listed(splitter.knowledge, word)
    is_common = listed & LISTED_AS_COMMON != 0 and listed & (1 << NOUN | 1 << VERB | 1 << ADJ) != 0
    is_used = trained_tokens(knowledge, word) > trained_tokens(knowledge, splitter.folded[: len(word) + 1])
    return len(word) > _LONGEST_PLAIN_ABBREVIATION and has_vowel(word) and (is_common or is_used)


@inline
def _takes_stop(splitter: Splitter, text: Bytes, start: int, length: int) -> bool:
    """Whether the folded token is an initial or a sure abbreviation. Any other stop waits for its sentence."""
    first, splitter.folded[length] = read_character(text, start)[0], STOP
    if not splitter.rules.attaches_stops:
        return False
    if length == 1 and is_capital(splitter.knowledge.characters, first):
        return first != _CAPITAL_I
    is_abbreviation = rule_for(splitter, ABBREVIATION, splitter.folded[: length + 1]) != 0
    return is_abbreviation and not _is_ordinary_word(splitter, splitter.folded[:length])


@kernel
def _cut_word(splitter: Splitter, text: Bytes, start: int, past: int, end: int, kind: int) -> int:
    """Emit a word or a name, with the stop or the apostrophe after it if that belongs to it. Return where it ends."""
    characters, following = splitter.knowledge.characters, peek(text, past, end)
    length = fold_token(characters, text, start, past, splitter.folded, splitter.places)
    if following == STOP and peek(text, past + 1, end) != STOP and _takes_stop(splitter, text, start, length):
        emit_text(splitter, text, start, past + 1, MAY_END)
        return past + 1
    if kind == VERBATIM or length == 0:
        emit_text(splitter, text, start, past, IS_VERBATIM)
        return past
    splitter.folded[length] = APOSTROPHE
    if fold(characters, following) == APOSTROPHE and rule_for(splitter, ELISION, splitter.folded[: length + 1]):
        past, length = read_character(text, past)[1], length + 1
        splitter.places[length] = past
    emit_words(splitter, text, length)
    return past


@kernel
def cut_token(splitter: Splitter, text: Bytes, start: int, end: int) -> int:
    """Emit the words of the token at a place, and return where it ends."""
    past, kind = token_end(splitter, text, start, end)
    entry_end = _entry_end(splitter, text, start, end) if splitter.rules.has_entries else start
    if entry_end > past or (entry_end == past and kind != SIGN):
        emit_text(splitter, text, start, entry_end, MAY_END * (text[entry_end - 1] == STOP))
        return entry_end
    if kind == SIGN:
        emit_text(splitter, text, start, past, marks_of_sign(read_character(text, start)[0]))
    elif kind == FACE:
        emit_text(splitter, text, start, past, IS_VERBATIM | MAY_CLOSE)
    elif kind == INITIALISM or kind == NUMBER or past - start > LONGEST_TOKEN:
        emit_text(splitter, text, start, past, MAY_END * (kind == INITIALISM))
    elif kind == WORD or kind == VERBATIM:
        return _cut_word(splitter, text, start, past, end, kind)
    return past


@kernel
def cut_tokens(splitter: Splitter, text: Bytes, at: int, end: int) -> None:
    while at < end:
        point, following = read_character(text, at)
        at = following if is_gap(splitter.knowledge.characters, point) else cut_token(splitter, text, at, end)


@kernel
def _cut_and_keep(splitter: Splitter, text: Bytes, start: int, end: int, code: int) -> None:
    words, passage, first = splitter.words, splitter.passage, splitter.passage.count
    cut_tokens(splitter, text, start, end)
    count, value = passage.count - first, splitter.pieces_used
    words.is_short |= not has_room_for_key(words) or value + count * PIECE_SIZE > len(splitter.pieces)
    if words.is_short or passage.count > len(passage.forms) or count == 0:
        return
    if count == 1 and passage.marks[first] == 0 and passage.ends[first] - passage.starts[first] == end - start:
        value, count = passage.forms[first], 0
    for index in range(first, first + count):
        piece = splitter.pieces[splitter.pieces_used :]
        piece[PIECE_WORD], piece[PIECE_MARKS] = passage.forms[index], passage.marks[index]
        piece[PIECE_START], piece[PIECE_END] = passage.starts[index] - start, passage.ends[index] - start
        splitter.pieces_used += PIECE_SIZE
    slot = find_slot(words.index, code)
    words.index[slot], words.index[slot + 1] = code, count << _COUNT_SHIFT | value
    words.keys_used += 1


@inline
def fetch_run(splitter: Splitter, text: Bytes, start: int, end: int) -> int:
    """The hash of a run that is shorter than LONG_RUN. Its value is fetched meanwhile."""
    code = secret_hash(splitter.words, text, start, end, AS_RUN)
    prefetch(splitter.words.index, code & len(splitter.words.index) - 2)
    return code


@inline
def emit_run(splitter: Splitter, text: Bytes, start: int, end: int, code: int) -> None:
    index = splitter.words.index
    value = index[find_slot(index, code) + 1]
    if value == 0:
        _cut_and_keep(splitter, text, start, end, code)
    elif value >> _COUNT_SHIFT == 0:
        emit(splitter, value, start, end, 0)
    else:
        for number in range(value >> _COUNT_SHIFT):
            piece = splitter.pieces[(value & LOW_HALF) + number * PIECE_SIZE :]
            emit(splitter, piece[PIECE_WORD], start + piece[PIECE_START], start + piece[PIECE_END], piece[PIECE_MARKS])
