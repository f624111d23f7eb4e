"""A double-array trie of tokens.

A node is one word: the label of the edge into it (9 bits), the base of its children (31 bits) and its
token plus one. Its child by a label is at base + label. No two nodes share a base, so the label proves
parenthood. Zero is the dead node: it has no token, and its children are dead.
"""

from wordgrain.io.kernels.utf8 import character_size
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.machine import copy
from wordgrain.jit.memory import I32, I64, Bytes, Struct
from wordgrain.subword.kernels.state import MISSING, Lexicon

END_LABEL = 256  # follows the bytes of a token that ends a pretoken
_BASE_SHIFT, _TOKEN_SHIFT = 9, 40
LABEL_MASK, _BASE_MASK = (1 << _BASE_SHIFT) - 1, (1 << _TOKEN_SHIFT - _BASE_SHIFT) - 1
EMPTY = LABEL_MASK  # a label that no edge has
FIRST_BASE = 257
_NO_LABEL = -1


@inline
def step(trie: I64, node: int, label: int) -> int:
    child = trie[(node >> _BASE_SHIFT & _BASE_MASK) + label]
    return child if child & LABEL_MASK == label else 0


@inline
def token_of(node: int) -> int:
    return (node >> _TOKEN_SHIFT) - 1


@inline
def root_at(lexicon: Lexicon, start: int) -> int:
    return lexicon.first_root if start == 0 else lexicon.inner_root


@inline
def token_ending(lexicon: Lexicon, node: int, is_last: bool) -> int:
    """The token that a node stands for, given whether the pretoken ends there."""
    if lexicon.marks_end and is_last:
        node = step(lexicon.trie, node, END_LABEL)
    return token_of(node)


@inline
def symbol_end(lexicon: Lexicon, word: Bytes, start: int) -> int:
    return start + (character_size(word[start]) if lexicon.by_character else 1)


@inline
def longest_match(lexicon: Lexicon, root: int, word: Bytes, start: int, limit: int) -> tuple[int, int]:
    """The longest token in word[start:limit] that begins at `start`, and its end; or one MISSING symbol."""
    trie, node = lexicon.trie, root
    token, end = MISSING, symbol_end(lexicon, word, start)
    for at in range(start, limit):
        node = step(trie, node, word[at])
        if node == 0:
            break
        found = token_ending(lexicon, node, at + 1 == len(word))
        token, end = (found, at + 1) if found >= 0 else (token, end)
    return token, end


@inline
def exact_match(lexicon: Lexicon, root: int, word: Bytes, start: int, end: int) -> int:
    trie, node = lexicon.trie, root
    for at in range(start, end):
        node = step(trie, node, word[at])
        if node == 0:
            break
    return token_ending(lexicon, node, end == len(word))


class TrieKeys(Struct):
    """Key i is roots[i], then text[starts[i]:ends[i]], then END_LABEL if marked[i]. It leads to tokens[i]."""

    text: Bytes
    starts: I64
    ends: I64
    roots: Bytes
    marked: Bytes
    tokens: I32


class TrieDraft(Struct):
    nodes: I64  # all EMPTY at first
    taken: Bytes  # by base
    order: I64  # label + 1 << 32 | key
    spare: I64
    counts: I64
    labels: I64
    stack: I64
    chain_cursor: int
    branch_cursor: int
    top: int


@inline
def _label(keys: TrieKeys, key: int, depth: int) -> int:
    at = keys.starts[key] + depth - 1
    if depth == 0:
        return keys.roots[key]
    if at < keys.ends[key]:
        return keys.text[at]
    return END_LABEL if at == keys.ends[key] and keys.marked[key] else _NO_LABEL


@inline
def _sort_by_label(draft: TrieDraft, low: int, high: int) -> None:
    order, counts = draft.order, draft.counts
    if high - low <= 32:
        for index in range(low + 1, high):
            item, at = order[index], index
            while at > low and order[at - 1] > item:
                order[at] = order[at - 1]
                at -= 1
            order[at] = item
        return
    for label in range(len(counts)):
        counts[label] = 0
    for index in range(low, high):
        counts[(order[index] >> 32) + 1] += 1
    for label in range(1, len(counts)):
        counts[label] += counts[label - 1]
    for index in range(low, high):
        draft.spare[counts[order[index] >> 32]] = order[index]
        counts[order[index] >> 32] += 1
    copy(order, low, draft.spare, 0, high - low)


@inline
def _fits(draft: TrieDraft, base: int, count: int) -> bool:
    for index in range(count):
        if draft.nodes[base + draft.labels[index]] != EMPTY:
            return False
    return not draft.taken[base]


@kernel
def _place(draft: TrieDraft, count: int) -> int:
    """Find a base for `count` labels, or -1 if the array is too small.

    Neither cursor ever moves back, which keeps building linear. Only children fill the gaps that others leave.
    """
    cursor = draft.chain_cursor if count == 1 else max(draft.branch_cursor, draft.chain_cursor)
    base = max(cursor - draft.labels[0], FIRST_BASE)
    while base + 2 * FIRST_BASE < len(draft.nodes):
        if _fits(draft, base, count):
            draft.taken[base] = 1
            draft.top = max(draft.top, base + FIRST_BASE)
            if count == 1:
                draft.chain_cursor = base + draft.labels[0]
            else:
                draft.branch_cursor = base + draft.labels[0]
            return base
        base += 1
    return -1


@entry
def build_trie(keys: TrieKeys, draft: TrieDraft) -> int:
    """Return the base of the roots, or -1 if `draft.nodes` is too small. Of equal keys the last wins."""
    order, stack, nodes = draft.order, draft.stack, draft.nodes
    top_slot = len(nodes) - 1
    stack[0], stack[1], stack[2], stack[3] = top_slot, 0, len(order), 0
    size = 4
    while size:
        size -= 4
        slot, low, high, depth = stack[size], stack[size + 1], stack[size + 2], stack[size + 3]
        for index in range(low, high):
            key = order[index] & 0xFFFFFFFF
            order[index] = (_label(keys, key, depth) + 1) << 32 | key
        _sort_by_label(draft, low, high)
        token, count = MISSING, 0
        for index in range(low, high):
            label = (order[index] >> 32) - 1
            if label == _NO_LABEL:
                token = keys.tokens[order[index]]
                continue
            if count == 0 or draft.labels[count - 1] != label:
                draft.labels[count] = label
                stack[size + 4 * count + 1], stack[size + 4 * count + 3] = index, depth + 1
                count += 1
            stack[size + 4 * count - 2] = index + 1
        base = _place(draft, count) if count else 0
        if base < 0:
            return -1
        nodes[slot] |= base << _BASE_SHIFT | (token + 1) << _TOKEN_SHIFT
        for index in range(count):
            stack[size] = base + draft.labels[index]
            nodes[stack[size]] = draft.labels[index]
            size += 4
    return nodes[top_slot] >> 9
