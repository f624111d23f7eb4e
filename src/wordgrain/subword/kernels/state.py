"""What the tokenizing kernels read and write.

Text is cut into *chunks*, at places where no token and no normalization can reach across. Nearly every
chunk is in the cache. Any other is normalized, split into *pretokens*, and each of those is segmented.
"""

from wordgrain.jit.memory import F64, I32, I64, U32, Bytes, Struct

# Kernels return a count; or a request, which Python meets before it calls again; or a fault.
DONE, NEEDS_OUTPUT, NEEDS_SCRATCH, NEEDS_NORMALIZING, NEEDS_RECORD, NEEDS_CACHE = range(0, -6, -1)
DEAD_END, SURROGATE = -6, -7

# In place of a token: nothing in the vocabulary covers this symbol.
MISSING = -1

# Splitter.kind. From WORDS on, a space stands for SentencePiece's "▁".
GPT2, CL100K, O200K, BERT, WORDS, SPACES = range(6)

# Splitter.prefix: when a space is put before a part. The middle two skip a part that starts with one.
NEVER, UNLESS_SPACED, FIRST_UNLESS_SPACED, ALWAYS = range(4)

# Normalizer.kind. The rules are a SentencePiece character map, as each of two libraries applies it.
VERBATIM, BY_TABLE, BY_SHORTEST_RULE, BY_LONGEST_RULE, UNMARK = range(5)

# Segmenter.algorithm. RECORD segments nothing: it numbers the pretokens, so that they can be counted.
LONGEST_PREFIX, LONGEST_TOKEN, BEST_PATH, MERGES, RECORD = range(5)

# Lexicon.unknown_covers
EACH_SYMBOL, EACH_RUN, WHOLE_PRETOKEN = range(3)

# Flags of a part of a document. Above them stands 1 + the id, if the part is an added token.
OPENS, CLOSES, WITH_TEMPLATE, IS_PRETOKEN, CONTINUES = 1, 2, 4, 8, 16
WITH_SPANS = 32  # of a small text: whether to track
TOKEN_SHIFT = 8
# The columns of a part.
PART_ADDRESS, PART_LENGTH, PART_STORAGE, PART_FLAGS, PART_SIZE = range(5)
# When tracking, each token is written as its id, its start and its end.
TRACKED_SIZE = 3

# Readable bytes before and after the text and the normalized chunk, for loads of whole words and vectors.
MARGIN = 128
# A text of up to this many characters is encoded in buffers that are kept between calls.
SMALL_TEXT = 4096
# Chunks that are looked up together, and the most that one round of cutting can add.
BLOCK, BLOCK_SLACK = 896, 80


class Lexicon(Struct):
    """A vocabulary's tokens, and what to do where none fits."""

    trie: I64
    first_root: int  # tokens that may start a pretoken
    inner_root: int  # tokens that may follow another, without their marker
    frozen_root: int  # SentencePiece's user-defined symbols, which never merge
    marks_end: bool  # whether the last token of a pretoken has a marker
    by_character: bool  # whether a symbol is a character, or else a byte
    plain_bytes: I32  # the token of each byte, if symbols are bytes and have no markers; or else empty
    byte_tokens: I32  # for byte fallback; MISSING where there is none
    unknown: int
    unknown_covers: int


class MergeTable(Struct):
    """A perfect hash of the merge rules. See `rules`."""

    buckets: U32
    slots: I64
    results: I32  # by rule; empty if tokens rise with their ranks, so that a rule's number can be its token
    tied_ranks: I32  # by rule, and NO_RULE last; empty if a rule's number is its rank


class Segmenter(Struct):
    algorithm: int
    lexicon: Lexicon
    word_limit: int  # longest prefix: a pretoken of more symbols is unknown
    merges: MergeTable
    whole_first: bool  # whether a pretoken that is one of `wholes` skips merging
    wholes: Lexicon
    dropout: float
    scores: F64  # by token + 1, after minus infinity for no token
    score_cap: int  # higher indexes use this one, so that equal scores cost no memory traffic
    unknown_score: float
    running_score: bool  # SentencePiece sums a whole text in single precision, and its ties depend on that


class Splitter(Struct):
    kind: int
    classes: Bytes  # by code point
    digits: int  # the most that one pretoken holds; under GPT2, zero for any number
    anchored: bool  # whether whitespace splits in its own way at the end of the text
    any_whitespace: bool  # WORDS: whether all whitespace parts words, or only spaces
    prefix: int  # when a space is put before the text
    splits_at_spaces: bool  # SPACES: whether each space starts a pretoken


class Normalizer(Struct):
    kind: int
    table: I64  # by code point, or else empty
    rules: U32
    replacements: Bytes
    keeps_ascii: bool  # whether no rule matches within printable ASCII


class Cache(Struct):
    """The ids of chunks, shared by all threads. See `cache`."""

    entries: I64
    spill: U32
    spill_used: I64


class Encoder(Struct):
    splitter: Splitter
    normalizer: Normalizer
    segmenter: Segmenter
    template_start: U32
    template_end: U32


class Work(Struct):
    """One thread's buffers, and how far it has come."""

    cache: Cache
    refused: int  # results for which the cache had no room
    parts: I64
    part_count: int
    part: int
    starts: I64  # by part: where its output starts
    out: U32  # ids; or, when tracking, triples of id, start and end
    count: int
    tracking: bool

    text: Bytes  # the current part as UTF-8, from MARGIN on
    position: int  # the next chunk; zero until the part is loaded
    end: int
    chunk_end: int
    characters: int  # tracking: code points of the document before `position`
    first_character: int  # and before the part
    cuts: I64
    keys: I64  # by chunk: the two words of its key, and its slot in the cache
    strays: I64
    rows: I64
    row_chunks: I64

    seed: int
    document: int
    consumed: int  # bytes in the document's earlier parts
    chunk_seed: int
    draws: int
    deciding_draws: int  # those after it met only outdated merges, and could change nothing
    score: float
    fragile: bool  # whether the chunk's result might depend on more than its key

    needed: int  # the size that a request asks for
    room: int  # bytes of a chunk that the arrays below can hold
    normal: Bytes
    origins: I32  # tracking: for each byte of `normal`, its first and past-last code point in the chunk
    supplied_at: int  # the position of a chunk that Python has normalized
    supplied: int
    tokens: I32
    ends: I32
    before: I32
    after: I32
    merged: I32
    ranks: U32
    heap: I64
    short_queue: U32
    best: F64
    second_best: F64
    fault: int  # the symbol at a dead end, or the index of a surrogate

    numbers: I64  # each id or offset as a Python object, once there is one
    number_list: int  # a Python list that keeps those alive

    record: Bytes
    record_ends: I64
    recorded: int
