"""What the fast engine's kernels read and write. Strings are code points, laid end to end."""

from wordgrain.jit.memory import F32, F64, I32, I64, U32, Struct
from wordgrain.lemma.lexicon.kernels.state import Lexicon

# A longer word is its own lemma.
MAX_WORD = 100
# Room for one lemma: a script may add up to MAX_SCRIPT characters at each end.
MAX_SCRIPT = 24
LEMMA_ROOM = MAX_WORD + 2 * MAX_SCRIPT

MAX_PROPOSALS, MAX_CANDIDATES = 64, 14
NOTE_SIZE = 16
NO_SCRIPT = (1 << 20) - 1

# A row of Analysis.proposals. A proposal is a lemma in lower case, with the evidence for it.
LENGTH, HASH, HEAD, TAIL, SUPPORT, SEEN, SHARED, SHARED_COUNT, LEMMA_NODE = range(9)
# From the lexicon: a bit for each part of speech with which it lists this lemma for the form; bits for a small first
# letter and a capital; the codes of the first and the last such reading; and the lemma's facts.
LISTED, LISTED_CASES, FIRST_CODE, LAST_CODE, FACTS, PROPOSAL_SIZE = range(9, 15)

# What a form shows to its neighbours. A sentence's style is the union of its words'. READINGS stands for all the
# form's tags in the lexicon.
WORD, LAST_1, LAST_2, LAST_3, SHAPE, LIKELY_EDIT, STYLE, READINGS, TRAITS = range(9)
# How the lexicon has a form. Of a compound it may have only the last part.
UNLISTED, WHOLE, LAST_PART = range(3)
# The tag of a pair that comes from the lexicon. It only shows how words of its kind end.
SAMPLED = -1

# What a candidate shows to its context.
EDIT_CLASS, LEMMA_CLASS, ENDING_CLASS, CASING_CLASS, CLASSES = range(5)

# Features of one candidate: rows of the network's table, single weights, and weights by part of speech.
DEEP, WIDE, BY_TAG = 38, 35, 11
FEATURES = DEEP + WIDE + BY_TAG
# The last so many come from the lexicon and the tags. In a model with neither they are zero.
LISTED_DEEP, LISTED_WIDE = 12, 7
DEEP_CONTEXT, WIDE_CONTEXT = 26, 16
# Features of a form for the tagger: of what is known about it, and of how it is built.
KNOWLEDGE, BUILD = 16, 32
FORM_FEATURES = KNOWLEDGE + BUILD


class Evidence(Struct):
    """All that is known about strings."""

    nodes: U32  # see `counts`
    lemma_text: U32
    lemma_bounds: I64
    # A script is a list of steps: 0 keeps a character, -1 - c deletes c, and 1 + c inserts c.
    steps: I32
    script_bounds: I64
    characters: I64  # see `characters`
    lexicon: Lexicon
    has_tags: bool
    is_extended: bool  # whether it has a lexicon, frequencies or tags


class Pairs(Struct):
    """The distinct forms with their lemmas and parts of speech, in order of their tail scripts."""

    text: U32
    bounds: I64
    lemmas: I32
    heads: I32
    tails: I32
    counts: I32
    tags: I32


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
    is_hidden: bool  # Training treats some forms as if the lexicon lacked them.
    listing: int
    listed_from: int  # where the part starts that the lexicon has
    first_reading: int
    form_facts: int
    best_level: int  # the frequency of the commonest listed lemma
    listed_count: int  # of lemmas
    tag_levels: I64  # by part of speech: one more than the frequency of its commonest listed lemma, or zero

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
    form_features: U32
