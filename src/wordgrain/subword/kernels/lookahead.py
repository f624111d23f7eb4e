"""Looking a whole block of chunks up before any output is written, so that the waits for memory overlap.

A *stray* is a chunk whose ids are not simply in its home slot. Under the method `merges`, the strays that
the cache lacks are merged side by side and put into it; anything unusual is left for the driver to resolve.
"""

from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import prefetch
from wordgrain.subword.kernels.cache import (
    ABSENT,
    LONGEST,
    PRETOKEN,
    TRACKED,
    chunk_key,
    find_entry,
    holds_inline,
    home_slot,
    remember,
)
from wordgrain.subword.kernels.merging import ROW_LIMIT, SYMBOLS_AT_ONCE, add_symbols, merge_rows, next_row
from wordgrain.subword.kernels.normalizing import normalize
from wordgrain.subword.kernels.skips import LONGEST_KEYED, skips_in_key
from wordgrain.subword.kernels.splitting import next_pretoken
from wordgrain.subword.kernels.state import MERGES, MISSING, VERBATIM, Encoder, Work


@inline
def is_cacheable(encoder: Encoder, work: Work, start: int, end: int) -> bool:
    is_anchored = encoder.splitter.anchored and end == work.end
    return end - start <= (LONGEST_KEYED if encoder.segmenter.dropout else LONGEST) and not is_anchored


@inline
def _make_keys(work: Work, chunks: int, flags: int, dropout: float) -> None:
    text, cuts, keys, entries = work.text, work.cuts, work.keys, work.cache.entries
    for index in range(chunks):
        low, high = chunk_key(text, cuts[index], cuts[index + 1] - cuts[index], flags)
        if dropout:
            high |= skips_in_key(work, cuts[index], cuts[index + 1] - cuts[index], dropout)
        slot = home_slot(entries, low, high)
        prefetch(entries, slot)
        keys[3 * index], keys[3 * index + 1], keys[3 * index + 2] = low, high, slot


@inline
def _list_strays(work: Work, plain: int, chunks: int) -> int:
    """Chunks from `plain` on are strays in any case."""
    keys, entries, strays, count = work.keys, work.cache.entries, work.strays, 0
    for index in range(plain):
        strays[count] = index
        count += not holds_inline(entries, keys[3 * index + 2], keys[3 * index], keys[3 * index + 1])
    for index in range(plain, chunks):
        strays[count + index - plain] = index
    return count + chunks - plain


@inline
def _add_row(encoder: Encoder, work: Work, index: int, first: int) -> tuple[int, int]:
    """Lay a chunk's pretokens out as one row. Return its last index and how many there are; or no pretokens."""
    chunk = work.text[work.cuts[index] : work.cuts[index + 1]]
    if encoder.normalizer.kind != VERBATIM:
        size = normalize(encoder, work, chunk)
        chunk = work.normal[: max(size, 0)]
    at, end, pretokens = first, 0, 0
    while end < len(chunk):
        start, end = next_pretoken(encoder.splitter, chunk, end, False)
        if start == end or at + end - start - first >= ROW_LIMIT:
            return 0, 0
        at = add_symbols(encoder.segmenter, work, chunk[start:end], at)
        pretokens += 1
    return at - 1, pretokens


@kernel
def _merge_and_remember(encoder: Encoder, work: Work, rows: int) -> None:
    merge_rows(encoder.segmenter.merges, work, work.rows[:rows])
    tokens, after, ids, keys = work.tokens, work.after, work.out[work.count :], work.keys
    for row in range(rows):
        note = work.row_chunks[row]
        index, at, last, pretokens = note >> 48, note >> 32 & 0xFFFF, note >> 16 & 0xFFFF, note & 0xFFFF
        size = gaps = 0
        while at < last:
            ids[size] = tokens[at]
            size += tokens[at] != MISSING
            gaps += tokens[at] == MISSING
            at = after[at]
        if gaps == pretokens - 1:  # Any more would be dead ends.
            start, end = work.cuts[index], work.cuts[index + 1]
            keys[3 * index + 2] = remember(work, start, end, keys[3 * index], keys[3 * index + 1], ids, size)


@kernel
def _merge_ahead(encoder: Encoder, work: Work, strays: int) -> None:
    rows, first = 0, 1
    for stray in range(strays):
        index = work.strays[stray]
        if work.keys[3 * index + 2] != ABSENT or not is_cacheable(
            encoder, work, work.cuts[index], work.cuts[index + 1]
        ):
            continue
        last, pretokens = _add_row(encoder, work, index, first)
        if pretokens:
            work.rows[rows] = first << 32 | last
            work.row_chunks[rows] = index << 48 | first << 32 | last << 16 | pretokens
            rows, first = rows + 1, next_row(last)
        if first > SYMBOLS_AT_ONCE:
            _merge_and_remember(encoder, work, rows)
            rows, first = 0, 1
    if rows:
        _merge_and_remember(encoder, work, rows)


@kernel
def look_up_block(encoder: Encoder, work: Work, chunks: int, is_pretoken: bool) -> int:
    """Give each chunk its key and its slot, which may be ABSENT. List the strays, and return their number."""
    segmenter, keys = encoder.segmenter, work.keys
    flags = TRACKED * work.tracking | PRETOKEN * is_pretoken
    if segmenter.dropout:  # Two copies, so that the usual one has no test in its loop.
        _make_keys(work, chunks, flags, segmenter.dropout)
    else:
        _make_keys(work, chunks, flags, 0.0)
    plain = chunks - (encoder.splitter.anchored and work.cuts[chunks] == work.end)
    strays = _list_strays(work, 0 if work.tracking or segmenter.running_score else plain, chunks)
    for stray in range(strays):
        index = work.strays[stray]
        keys[3 * index + 2] = find_entry(work.cache, keys[3 * index], keys[3 * index + 1])
    # A chunk that Python has normalized is waiting in the buffer that normalizing others would overwrite.
    is_plain = not (segmenter.dropout or work.tracking or is_pretoken or work.supplied_at == work.position)
    if segmenter.algorithm == MERGES and is_plain:
        _merge_ahead(encoder, work, strays)
    return strays
