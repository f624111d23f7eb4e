"""What the fast engine's kernels read and write. Strings are code points, laid end to end."""

from wordgrain.jit.memory import F32, F64, I32, I64, U32, Struct

# A longer word is its own lemma.
MAX_WORD = 100
# Room for one lemma: a script may add up to MAX_SCRIPT characters at each end.
MAX_SCRIPT = 24
LEMMA_ROOM = MAX_WORD + 2 * MAX_SCRIPT

MAX_PROPOSALS, MAX_CANDIDATES = 64, 14
NOTE_SIZE = 16
NO_SCRIPT = (1 << 20) - 1

# A row of Analysis.proposals. A proposal is a lemma in lower case, with the evidence for it.
LENGTH, HASH, HEAD, TAIL, SUPPORT, SEEN, SHARED, SHARED_COUNT, LEMMA_NODE, PROPOSAL_SIZE = range(10)

# What a form shows to its neighbours.
WORD, LAST_1, LAST_2, LAST_3, SHAPE, LIKELY_EDIT, TRAITS = range(7)

# What a candidate shows to its context.
EDIT_CLASS, LEMMA_CLASS, ENDING_CLASS, CASING_CLASS, CLASSES = range(5)

# Features of one candidate: rows of the network's table, then single weights. And the same for its context.
DEEP, WIDE = 26, 28
FEATURES = DEEP + WIDE
DEEP_CONTEXT, WIDE_CONTEXT = 24, 16


class Lexicon(Struct):
    nodes: U32  # see `lexicon`
    lemma_text: U32
    lemma_bounds: I64
    # A script is a list of steps: 0 keeps a character, -1 - c deletes c, and 1 + c inserts c.
    steps: I32
    script_bounds: I64
    characters: I64  # see `characters`


class Pairs(Struct):
    """The distinct forms with their lemmas, in order of their tail scripts."""

    text: U32
    bounds: I64
    lemmas: I32
    heads: I32
    tails: I32
    counts: I32


class Analysis(Struct):
    """Scratch for one form, and the result: its traits and its candidates."""

    word: U32
    folded: U32
    length: int
    prefixes: I64  # hashes of folded[:n]
    suffixes: I64  # hashes of the last n characters of folded
    keys: I64
    cased_node: int
    form_node: int

    tails: I64
    chances: F64
    proposal_count: int
    proposals: I64
    proposal_text: U32
    proposal_chances: F64
    proposal_priors: F64
    notes: I64  # by proposal, for `features`
    order: I64

    traits: I64
    count: int
    text: U32
    lengths: I64
    hashes: I64
    priors: F32
    classes: I64
    features: U32
