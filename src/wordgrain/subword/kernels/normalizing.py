"""Normalizing a chunk into `work.normal`.

The kernels rewrite one character at a time. Where characters might act on each other, which is rare, they
return NEEDS_NORMALIZING, and the library that defines the normalizer does that chunk.
"""

from wordgrain.io.kernels.strings import bytes_at
from wordgrain.io.kernels.utf8 import LAST_VISIBLE, SPACE, count_characters, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.machine import address_of, bytes_between, copy_64_bytes, trailing_zeros
from wordgrain.jit.memory import U32, Bytes
from wordgrain.subword.kernels.splitting import JOINER, WHITE
from wordgrain.subword.kernels.state import (
    BY_SHORTEST_RULE,
    BY_TABLE,
    NEEDS_NORMALIZING,
    NEEDS_SCRATCH,
    UNMARK,
    VERBATIM,
    Encoder,
    Normalizer,
    Work,
)

# An entry of Normalizer.table, from the lowest bits: the combining class of the first and of the last
# character that it gives (8 bits each), these flags, and where its replacement starts.
CHANGED, COMPOSES_BACK, COMPOSES_FORWARD, UNSURE, DROPPED = (1 << bit for bit in range(16, 21))
CLASS_MASK, LAST_CLASS_SHIFT, REPLACEMENT_SHIFT = 0xFF, 8, 24
# A unit of Normalizer.rules holds a value; or else a label, two flags, and the offset of its children.
IS_VALUE, LABEL_MASK, HAS_VALUE, IS_FAR = 1 << 31, 0xFF, 1 << 8, 1 << 9
OFFSET_SHIFT, FAR_SHIFT = 10, 8
# The longest replacement of one character or rule, in bytes.
REPLACEMENT_LIMIT = 64
SPACE_MARK = 0x2581
# HF's Precompiled looks a grapheme up whole if it has fewer bytes than this.
_SHORT_GRAPHEME = 6


@inline
def _note_origins(work: Work, start: int, end: int, first: int, past: int) -> None:
    if work.tracking:
        for at in range(start, end):
            work.origins[2 * at], work.origins[2 * at + 1] = first, past


@inline
def _keep(normal: Bytes, size: int, chunk: Bytes, start: int, end: int) -> int:
    for at in range(4):  # Always four: that is quicker than a loop of unknown length.
        normal[size + at] = chunk[min(start + at, end - 1)]
    return size + end - start


@inline
def _replace(normal: Bytes, size: int, replacements: Bytes, start: int) -> int:
    """Append the replacement that starts at `start` and ends in a zero byte. Return the new size."""
    while replacements[start]:
        normal[size] = replacements[start]
        size += 1
        start += 1
    return size


@inline
def _needs_scratch(work: Work, size: int) -> bool:
    work.needed = size + REPLACEMENT_LIMIT
    return work.needed > work.room


@inline
def _by_character(normalizer: Normalizer, work: Work, chunk: Bytes) -> int:
    normal, table = work.normal, normalizer.table
    at = size = index = last_class = 0
    starter_composes = False
    while at < len(chunk):
        if _needs_scratch(work, size):
            return NEEDS_SCRATCH
        point, after = read_character(chunk, at)
        entry = table[point] if normalizer.kind == BY_TABLE else 0
        first_class = entry & CLASS_MASK
        if entry & UNSURE or 0 < first_class < last_class or (entry & COMPOSES_BACK and starter_composes):
            return NEEDS_NORMALIZING
        if not entry & DROPPED:
            last_class = entry >> LAST_CLASS_SHIFT & CLASS_MASK
            starter_composes = starter_composes if first_class else entry & COMPOSES_FORWARD != 0
        start = size
        if entry & CHANGED:
            size = _replace(normal, size, normalizer.replacements, entry >> REPLACEMENT_SHIFT)
        elif point == SPACE_MARK and normalizer.kind == UNMARK:
            normal[size] = SPACE
            size += 1
        else:
            size = _keep(normal, size, chunk, at, after)
        _note_origins(work, start, size, index, index + 1)
        at, index = after, index + 1
    return size


@inline
def _child_base(unit: int) -> int:
    return (unit >> OFFSET_SHIFT) << FAR_SHIFT * (unit & IS_FAR != 0)


@inline
def _match_rule(rules: U32, chunk: Bytes, start: int, shortest: bool) -> tuple[int, int]:
    """The replacement and the end of a rule that matches at `start`, or -1. The rules are a Darts array."""
    replacement, end = -1, start
    base = _child_base(rules[0])
    for at in range(start, len(chunk)):
        base ^= chunk[at]
        unit = rules[base]
        if unit & (IS_VALUE | LABEL_MASK) != chunk[at] or chunk[at] == 0:
            break
        base ^= _child_base(unit)
        if unit & HAS_VALUE:
            replacement, end = rules[base] & ~IS_VALUE, at + 1
            if shortest:
                break
    return replacement, end


@inline
def _starts_short_grapheme(classes: Bytes, chunk: Bytes, at: int, after: int) -> bool:
    if after == len(chunk):
        return False
    point, end = read_character(chunk, after)
    return classes[point] & JOINER != 0 and end - at < _SHORT_GRAPHEME


@inline
def _copy_ascii(work: Work, chunk: Bytes) -> bool:
    """Copy a short chunk after its space, and say whether it is all printable ASCII. Margins follow both buffers."""
    text = bytes_at(address_of(chunk, 0), 64)
    copy_64_bytes(work.normal, 1, text, 0)
    return trailing_zeros(~bytes_between(text, 0, SPACE, LAST_VISIBLE, 0)) >= len(chunk)


@inline
def _by_rules(encoder: Encoder, work: Work, chunk: Bytes) -> int:
    normalizer, classes, normal = encoder.normalizer, encoder.splitter.classes, work.normal
    by_grapheme = normalizer.kind == BY_SHORTEST_RULE
    normal[0] = SPACE
    _note_origins(work, 0, 1, 0, 1)
    at, size, index = 0, 1, 0
    if normalizer.keeps_ascii and not work.tracking and _copy_ascii(work, chunk):
        return len(chunk) + 1
    while at < len(chunk):
        if _needs_scratch(work, size):
            return NEEDS_SCRATCH
        point, after = read_character(chunk, at)
        replacement, end = _match_rule(normalizer.rules, chunk, at, by_grapheme)
        if replacement >= 0 and by_grapheme and _starts_short_grapheme(classes, chunk, at, after):
            return NEEDS_NORMALIZING
        start, past = size, index + 1
        if replacement >= 0 and (end == after or not by_grapheme):
            size = _replace(normal, size, normalizer.replacements, replacement)
            after, past = end, index + count_characters(chunk, at, end)
        elif encoder.splitter.any_whitespace and classes[point] & WHITE:
            normal[size] = SPACE
            size += 1
        else:
            size = _keep(normal, size, chunk, at, after)
        _note_origins(work, start, size, index, past)
        at, index = after, past
    return size


@inline
def _copy_with_origins(work: Work, chunk: Bytes) -> int:
    if _needs_scratch(work, len(chunk)):
        return NEEDS_SCRATCH
    at = index = 0
    while at < len(chunk):
        after = read_character(chunk, at)[1]
        _keep(work.normal, at, chunk, at, after)
        _note_origins(work, at, after, index, index + 1)
        at, index = after, index + 1
    return at


@kernel
def normalize(encoder: Encoder, work: Work, chunk: Bytes) -> int:
    """Normalize a chunk into `work.normal`, and return its new length or a request."""
    kind = encoder.normalizer.kind
    if kind == VERBATIM:
        return _copy_with_origins(work, chunk)
    if work.is_supplied:
        work.is_supplied = False
        return work.supplied
    if kind == BY_TABLE or kind == UNMARK:
        return _by_character(encoder.normalizer, work, chunk)
    return _by_rules(encoder, work, chunk)
