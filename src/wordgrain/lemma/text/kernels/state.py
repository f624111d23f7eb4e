"""What the splitter's kernels read and write. Text is UTF-8, and a place in it counts bytes."""

from wordgrain.jit.memory import F32, I8, I32, I64, U16, U32, Bytes, Struct
from wordgrain.lemma.lexicon.kernels.state import Lexicon

# So many bytes past the end of a text must be readable.
PADDING = 64
# A longer token is never looked up or cut into words.
LONGEST_TOKEN = 400
# A sentence is cut after so many words, which bounds the memory that any text needs.
LONGEST_SENTENCE = 2000

# The marks of a word in its place.
STARTS_SENTENCE = 1
CONTINUES_TOKEN = 2  # It is a later word of a contraction.
IS_VERB = 4  # It was split off as a verb, from the pronouns after it.
IS_VERBATIM = 8  # It is an address or the like, and so its own lemma.
MAY_END = 16  # A sentence may end with it.
MAY_CLOSE, MAY_OPEN = 32, 64  # A straight quotation mark has both.
IS_DASH = 128
IS_BRACKET = 256
MAY_STAY_WHOLE = 512  # It starts a contraction that is also a word of its own, as the French `des` is.
IS_BROKEN_OFF = 1024  # Only the end of a line parts it from the next word, as it may `well-` from `known`.

# A row of `Splitter.pieces`: one word of a run, with its place in the run.
PIECE_WORD, PIECE_START, PIECE_END, PIECE_MARKS, PIECE_SIZE = range(5)

# The kinds of key in `Rules.keys`. All but EXACT_ENTRY are in lower case.
CONTRACTION = 1  # Its value, like that of an ending, is the first of its words in `Rules.parts`, and their number.
ENDING = 2
HOST_ENDING = 3
ELISION = 4
ABBREVIATION = 5
WHOLE_PART = 6  # such as `anti-` or `-ish`, whose hyphen is not split off
EXACT_ENTRY = 7  # a form that stays whole: one of the user's dictionary, or of `Conventions.whole_forms`
AMBIGUOUS = 8  # a contraction that may stay whole
PART_COUNT_BITS = 4

# The features of one decision, and a row of `Splitter.cases`: those, the prior, its place, and the next word's.
FEATURES = 18
CASE_PRIOR, CASE_START, CASE_NEXT, CASE_IS_STOP, CASE_SIZE = range(FEATURES, FEATURES + 5)
# Priors and weights are whole numbers of this many to a unit of the log odds.
STEPS_PER_UNIT = 16


class Words(Struct):
    """The distinct words that have been met. It is only ever added to, and word 0 is the empty one."""

    # Pairs of a hash and its value, for words and for runs. The hash has 64 bits and secret keys, so it stands for
    # the text.
    index: I64
    keys_used: int
    secrets: I64
    count: int
    text: Bytes
    bounds: I64
    is_short: bool  # Something did not fit. Its number was given as zero.
    unusual_count: int  # of words whose spelling may have to be made plain

    # These have a number for each word, or zero.
    are_unusual: I32
    facts: I64  # see `knowledge`
    spellings: I32  # the word that the engine sees in its place
    own_lemmas: I32  # the word that the user's dictionary gives as its lemma
    summaries: I64  # for the engine's own use


class Knowledge(Struct):
    """What an engine hands to the splitter."""

    characters: I64  # see `characters`
    trained: I64  # see `knowledge`
    lexicon: Lexicon


class Rules(Struct):
    """A model's `Conventions`, and the forms of the user's dictionary."""

    keys: I64  # pairs of a hash and its value
    part_text: U32
    part_bounds: I64
    longest_ending: int
    has_entries: bool
    splits_hyphens: bool
    attaches_stops: bool
    attaches_ordinals: bool
    joins_colons: bool
    joins_compounds: bool
    keeps_loose_hyphens: bool
    weights: I8


class Passage(Struct):
    """Whole sentences, with an entry for each word. The splitter fills the first four arrays, an engine the rest."""

    count: int
    forms: I32
    starts: I64
    ends: I64
    marks: U16
    lemmas: I32
    confidences: F32
    seen: I8
    bundles: I32


class Splitter(Struct):
    knowledge: Knowledge
    rules: Rules
    words: Words
    passage: Passage
    finds_sentences: bool
    # Where the next passage starts: the number of a text, and a place among the bytes of all.
    text_number: int
    at: int
    pieces: I32
    pieces_used: int

    runs_ahead: I64  # pairs of where a run ends and its hash
    folded: U32  # a token in lower case
    places: I64  # where each of its characters starts, and where the last one ends
    other: U32  # a word that is being tried
    draft: Bytes
    joined: Bytes  # the two halves of a word that a line's end has broken
    features: I32
    cases: I32  # In training it gets a row for each decision.
    case_count: int
