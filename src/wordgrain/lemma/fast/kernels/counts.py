"""What the training data says about strings, in one hash table that is built from a model's pairs.

A node is eight numbers: the key's fingerprint, a total, and six tallies of id << 12 | count. When a seventh
id comes, it replaces the rarest. Node 0 stays empty, and stands for any key that is absent.
"""

import math

from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.hashing import EMPTY_HASH, LOW_HALF, SPREAD, extend_hash, hash_text
from wordgrain.jit.machine import fold_product, prefetch
from wordgrain.jit.memory import I64, U32
from wordgrain.lemma.fast.kernels.state import NO_SCRIPT, SAMPLED, Analysis, Evidence, Pairs
from wordgrain.lemma.tags import NO_TAG
from wordgrain.lemma.text.kernels.characters import lower

NODE_SIZE, TALLIES = 8, 6
_ID_SHIFT = 12
_COUNT = (1 << _ID_SHIFT) - 1
# Past the square of this, a count grows only as its root, which keeps the commonest words within a tally.
_DAMPING = 8
_FULLEST = 0.8

# The kinds of key, and what their tallies count.
CASED_FORM = 1  # its lemmas, by token
FORM = 2  # the same for a lower-cased form
LEMMA = 3  # the casings of a lower-cased lemma, by token
PARADIGM = 4  # the tail scripts that led to a lower-cased lemma
SUFFIX = 5  # the tail scripts of forms that end so
START = 6  # the head scripts of forms that start so
STEM = 7  # the lemmas of forms, and the lemmas, that start so
ENDING = 8  # only a total: the lemmas that end so
CASED_TAGS, FORM_TAGS, LEMMA_TAGS = 9, 10, 11  # the parts of speech of a form, a lower-cased form and lemma, by token

LONGEST_SUFFIX, LONGEST_START, LONGEST_ENDING = 7, 3, 5
SHORTEST_STEM, LONGEST_STEM = 3, 14


@inline
def _home(nodes: U32, key: int) -> int:
    return NODE_SIZE * (1 + ((key & LOW_HALF) * (len(nodes) // NODE_SIZE - 1) >> 32))


@inline
def make_key(nodes: U32, kind: int, code: int) -> int:
    """Its node is fetched meanwhile, so make several keys before looking any up."""
    key = fold_product(code + kind, SPREAD)
    prefetch(nodes, _home(nodes, key))
    return key


@inline
def _fingerprint(key: int) -> int:
    return key >> 32 & LOW_HALF | 1


@inline
def _probe(nodes: U32, key: int) -> int:
    node = _home(nodes, key)
    while nodes[node] != 0 and nodes[node] != _fingerprint(key):
        node = node + NODE_SIZE if node + NODE_SIZE < len(nodes) else NODE_SIZE
    return node


@inline
def find_node(nodes: U32, key: int) -> int:
    node = _probe(nodes, key)
    return node if nodes[node] else 0


@inline
def total(nodes: U32, node: int) -> int:
    return nodes[node + 1]


@inline
def tally(nodes: U32, node: int, index: int) -> tuple[int, int]:
    """An id and its count, which is zero past the node's last tally."""
    return nodes[node + 2 + index] >> _ID_SHIFT, nodes[node + 2 + index] & _COUNT


@inline
def lemma_text(evidence: Evidence, lemma: int) -> U32:
    return evidence.lemma_text[evidence.lemma_bounds[lemma] : evidence.lemma_bounds[lemma + 1]]


@kernel
def _count(nodes: U32, key: int, item: int, amount: int) -> int:
    """Add an amount to an item's tally under a key. Return 1 if the key's node is new."""
    node = _probe(nodes, key)
    is_new = nodes[node] == 0
    nodes[node] = _fingerprint(key)
    nodes[node + 1] += amount
    chosen = node + 2
    for at in range(node + 2, node + NODE_SIZE):
        if nodes[at] >> _ID_SHIFT == item or nodes[at] == 0:
            nodes[at] = item << _ID_SHIFT | min((nodes[at] & _COUNT) + amount, _COUNT)
            return is_new
        if nodes[at] & _COUNT < nodes[chosen] & _COUNT:
            chosen = at
    nodes[chosen] = item << _ID_SHIFT | min(amount, _COUNT)
    return is_new


@kernel
def take_word(evidence: Evidence, analysis: Analysis, word: U32) -> None:
    """Lower-case a word, and hash all its prefixes and suffixes."""
    folded, prefixes, suffixes = analysis.folded, analysis.prefixes, analysis.suffixes
    analysis.length = len(word)
    prefixes[0] = suffixes[0] = EMPTY_HASH
    for index in range(len(word)):
        folded[index] = lower(evidence.characters, word[index])
        prefixes[index + 1] = extend_hash(prefixes[index], folded[index])
    for count in range(max(len(word), LONGEST_SUFFIX)):
        suffixes[count + 1] = extend_hash(suffixes[count], folded[len(word) - 1 - count] if count < len(word) else 0)


@inline
def _plan(nodes: U32, plans: I64, count: int, kind: int, code: int, item: int, amount: int) -> int:
    plans[count], plans[count + 1] = make_key(nodes, kind, code), item << 32 | amount
    return count + 2


@inline
def _plan_stems(nodes: U32, analysis: Analysis, count: int, lemma: int) -> int:
    for length in range(SHORTEST_STEM, min(analysis.length, LONGEST_STEM) + 1):
        count = _plan(nodes, analysis.keys, count, STEM, analysis.prefixes[length], lemma, 1)
    return count


@kernel
def _plan_pair(evidence: Evidence, analysis: Analysis, pairs: Pairs, index: int, is_new_lemma: bool) -> int:
    nodes, plans, form = evidence.nodes, analysis.keys, pairs.text[pairs.bounds[index] : pairs.bounds[index + 1]]
    lemma, tail, tokens = pairs.lemmas[index], pairs.tails[index], pairs.counts[index]
    tokens = tokens if tokens <= _DAMPING**2 else int(_DAMPING * math.sqrt(tokens))
    take_word(evidence, analysis, form)
    count, tag = 0, pairs.tags[index]
    if tag != SAMPLED:
        count = _plan(nodes, plans, count, CASED_FORM, hash_text(form), lemma, tokens)
        count = _plan(nodes, plans, count, FORM, analysis.prefixes[len(form)], lemma, tokens)
        count = _plan_stems(nodes, analysis, count, lemma)
    if tail != NO_SCRIPT:
        for length in range(min(len(form), LONGEST_SUFFIX) + 1):
            count = _plan(nodes, plans, count, SUFFIX, analysis.suffixes[length], tail, 1)
        for length in range(1, min(len(form), LONGEST_START) + 1):
            count = _plan(nodes, plans, count, START, analysis.prefixes[length], pairs.heads[index], 1)
    if tag == SAMPLED:
        return count
    folded = analysis.prefixes[len(form)]
    take_word(evidence, analysis, lemma_text(evidence, lemma))
    if tag != NO_TAG:
        count = _plan(nodes, plans, count, CASED_TAGS, hash_text(form), tag, tokens)
        count = _plan(nodes, plans, count, FORM_TAGS, folded, tag, tokens)
        count = _plan(nodes, plans, count, LEMMA_TAGS, analysis.prefixes[analysis.length], tag, tokens)
    count = _plan(nodes, plans, count, LEMMA, analysis.prefixes[analysis.length], lemma, tokens)
    count = _plan(nodes, plans, count, PARADIGM, analysis.prefixes[analysis.length], tail, 1)
    if is_new_lemma:
        count = _plan_stems(nodes, analysis, count, lemma)
        for length in range(2, min(analysis.length, LONGEST_ENDING) + 1):
            count = _plan(nodes, plans, count, ENDING, analysis.suffixes[length], 0, 1)
    return count


@entry
def fill_evidence(evidence: Evidence, analysis: Analysis, pairs: Pairs, is_counted: U32) -> int:
    """Count the pairs into empty nodes. Return how many are used, or -1 if they get too full."""
    nodes, used = evidence.nodes, 0
    for index in range(len(pairs.counts)):
        if pairs.counts[index]:
            count = _plan_pair(evidence, analysis, pairs, index, not is_counted[pairs.lemmas[index]])
            is_counted[pairs.lemmas[index]] |= pairs.tags[index] != SAMPLED
            if (used + count) * NODE_SIZE > _FULLEST * len(nodes):
                return -1
            for at in range(0, count, 2):
                used += _count(nodes, analysis.keys[at], analysis.keys[at + 1] >> 32, analysis.keys[at + 1] & LOW_HALF)
    return used
