"""Working out a chunk that is not in the cache: normalize, split, segment, and deal with dead ends."""

from wordgrain.io.kernels.utf8 import SPACE, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import Bytes
from wordgrain.subword.kernels.added import ID_SHIFT, next_added, with_blanks
from wordgrain.subword.kernels.cache import LARGEST_NUMBER
from wordgrain.subword.kernels.matching import best_path, count_symbols, longest_prefix, longest_token, sampled_path
from wordgrain.subword.kernels.merging import merge
from wordgrain.subword.kernels.normalizing import normalize
from wordgrain.subword.kernels.recording import NO_ROOM, number_of
from wordgrain.subword.kernels.rejoining import continues_word
from wordgrain.subword.kernels.splitting import next_pretoken
from wordgrain.subword.kernels.state import (
    BEST_PATH,
    DEAD_END,
    DONE,
    EACH_RUN,
    LONGEST_PREFIX,
    MERGES,
    MISSING,
    NEEDS_OUTPUT,
    NEEDS_RECORD,
    NEEDS_SCRATCH,
    RECORD,
    VERBATIM,
    WHOLE_PRETOKEN,
    WITHIN_WORDS,
    WORDS,
    Encoder,
    Lexicon,
    Segmenter,
    Work,
)

# Output that any kernel may write without asking: an entry of the cache, and what a vector writes past its end.
OUTPUT_RESERVE = 512


@inline
def lacks_output(work: Work, size: int) -> bool:
    work.needed = work.count + size + OUTPUT_RESERVE
    return work.needed > len(work.out)


@inline
def write_token(work: Work, token: int, first: int, past: int) -> None:
    """Append a token and, when tracking, its span."""
    out, count = work.out, work.count
    out[count], out[count + 1], out[count + 2] = token, first, past
    work.count = count + (3 if work.tracking else 1)


@inline
def _write_piece(work: Work, token: int, start: int, end: int) -> None:
    """Append the token that covers normal[start:end]."""
    first, past = (work.origins[2 * start], work.origins[2 * end - 1]) if work.tracking else (0, 0)
    write_token(work, token, min(first, past - 1), max(past, first + 1))


@inline
def _share_next_origin(work: Work, at: int) -> None:
    copy(work.origins, 2 * at, work.origins, 2 * at + 2, 2)


@inline
def _has_byte_tokens(lexicon: Lexicon, word: Bytes, start: int, end: int) -> bool:
    for at in range(start, end):  # noqa: SIM110
        if lexicon.byte_tokens[word[at]] == MISSING:
            return False
    return True


@kernel
def _write_pieces(lexicon: Lexicon, work: Work, word: Bytes, offset: int, count: int) -> int:
    """Append a segmented pretoken, which starts at `offset` in its chunk, whatever dead ends it has."""
    first_output, start, unknown_start = work.count, 0, -1
    for index in range(count):
        token, end = work.tokens[index], work.ends[index]
        if token != MISSING:
            _write_piece(work, token, offset + start, offset + end)
            unknown_start = -1
        elif _has_byte_tokens(lexicon, word, start, end):
            for at in range(start, end):
                _write_piece(work, lexicon.byte_tokens[word[at]], offset + at, offset + at + 1)
            unknown_start = -1
        elif lexicon.unknown == MISSING:
            work.fault = read_character(word, start)[0] if lexicon.by_character else word[start]
            return DEAD_END
        elif lexicon.unknown_covers == WHOLE_PRETOKEN:
            work.count = first_output
            _write_piece(work, lexicon.unknown, offset, offset + len(word))
            break
        else:
            if unknown_start >= 0 and lexicon.unknown_covers == EACH_RUN:
                work.count -= 3 if work.tracking else 1
            else:
                unknown_start = start
            _write_piece(work, lexicon.unknown, offset + unknown_start, offset + end)
        start = end
    return DONE


@inline
def _record(work: Work, word: Bytes) -> int:
    number, work.needed = number_of(work.record, word), len(word)
    if number == NO_ROOM:
        return NEEDS_RECORD
    write_token(work, number, 0, 0)
    work.fragile |= number > LARGEST_NUMBER
    return DONE


@inline
def _segment(segmenter: Segmenter, work: Work, word: Bytes) -> int:
    lexicon = segmenter.lexicon
    if segmenter.algorithm == MERGES:
        return merge(segmenter, work, word)
    if segmenter.algorithm == BEST_PATH:
        return sampled_path(segmenter, work, word) if segmenter.is_sampled else best_path(segmenter, work, word)
    if segmenter.algorithm != LONGEST_PREFIX:
        return longest_token(lexicon, work, word)
    if len(word) > segmenter.word_limit and count_symbols(lexicon, word, 0, len(word)) > segmenter.word_limit:
        work.tokens[0], work.ends[0] = MISSING, len(word)
        return 1
    return longest_prefix(lexicon, work, word)


@inline
def _write_pretoken(segmenter: Segmenter, work: Work, word: Bytes, offset: int) -> int:
    if lacks_output(work, len(word) * (3 if work.tracking else 1)):
        return NEEDS_OUTPUT
    if segmenter.algorithm == RECORD:
        return _record(work, word)
    if len(word) > work.room:
        work.needed = len(word)
        return NEEDS_SCRATCH
    count = _segment(segmenter, work, word)
    tokens, out, written, lowest = work.tokens, work.out, work.count, 0
    for index in range(count):
        out[written + index] = tokens[index]
        lowest = min(lowest, tokens[index])
    if lowest == MISSING or work.tracking:
        return _write_pieces(segmenter.lexicon, work, word, offset, count)
    work.count = written + count
    return DONE


@kernel
def _write_stretch(encoder: Encoder, work: Work, stretch: Bytes, offset: int, ends_text: bool) -> int:
    """Append the pretokens of normalized text, which starts at `offset` in its chunk."""
    splitter, end = encoder.splitter, 0
    while end < len(stretch):
        start, end = next_pretoken(splitter, stretch, end, ends_text)
        if start == 0 and work.is_mid_word and splitter.kind == WORDS:  # The normalizer's space does not belong here.
            start = 1
        if start == end:
            break
        if work.tracking and splitter.any_whitespace:  # The "▁" was added, not written.
            _share_next_origin(work, offset + start)
        status = _write_pretoken(encoder.segmenter, work, stretch[start:end], offset + start)
        if status != DONE:
            return status
    return DONE


@inline
def _write_after_added(encoder: Encoder, work: Work, chunk: Bytes, start: int, end: int, ends_text: bool) -> int:
    """Append chunk[start:end]. Under WORDS it needs a space before it, for which the token's last byte makes way."""
    if start >= end:
        return DONE
    if start > 0 and encoder.splitter.kind == WORDS:
        start -= 1
        last, chunk[start] = chunk[start], SPACE
        if work.tracking:
            _share_next_origin(work, start)
        status = _write_stretch(encoder, work, chunk[start:end], start, ends_text)
        chunk[start] = last
        return status
    return _write_stretch(encoder, work, chunk[start:end], start, ends_text)


@kernel
def _write_with_added(encoder: Encoder, work: Work, chunk: Bytes, ends_text: bool) -> int:
    done = searched = 0
    while True:
        entry, start, searched = next_added(encoder, chunk, searched)
        if entry == MISSING:
            return _write_after_added(encoder, work, chunk, done, len(chunk), ends_text)
        start, end = with_blanks(encoder.splitter.classes, chunk, entry, start, searched, done)
        status = _write_after_added(encoder, work, chunk, done, start, True)
        if status != DONE or lacks_output(work, 0):
            return status if status != DONE else NEEDS_OUTPUT
        _write_piece(work, entry >> ID_SHIFT, start, end)
        done = end


@inline
def resolve(encoder: Encoder, work: Work, chunk: Bytes, ends_text: bool) -> int:
    """Append a chunk's output. If the status is not DONE, the caller takes back what was written."""
    work.is_mid_word, work.fragile = work.window.cuts_at == WITHIN_WORDS and continues_word(chunk, 0), False
    if work.tracking or encoder.normalizer.kind != VERBATIM:
        size = normalize(encoder, work, chunk)
        if size < 0:
            return size
        chunk = work.normal[:size]
    if len(encoder.added.tokens):
        return _write_with_added(encoder, work, chunk, ends_text)
    return _write_stretch(encoder, work, chunk, 0, ends_text)
