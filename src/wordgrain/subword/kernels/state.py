"""What the tokenizing kernels read and write.

Text is cut into *chunks*, at places where no token and no normalization can reach across. Nearly every
chunk is in the cache. Any other is normalized, split into *pretokens*, and each of those is segmented.
"""

from wordgrain.jit.memory import F64, I32, I64, U32, Bytes, Struct

# Kernels return DONE or a count; or a request, which Python meets before it calls again; or a fault.
DONE, NEEDS_OUTPUT, NEEDS_TEXT, NEEDS_SCRATCH, NEEDS_NORMALIZING, NEEDS_RECORD, NEEDS_CACHE = range(0, -7, -1)
DEAD_END, SURROGATE = -7, -8

# In place of a token: nothing in the vocabulary covers this symbol.
MISSING = -1

# Splitter.kind. Those before BERT split by a pattern, into bytes. In WORDS and SPACES, a space stands for
# SentencePiece's "▁". Under GIVEN, Python has made each part a pretoken.
GPT2, CL100K, O200K, DEEPSEEK, BERT, WORDS, SPACES, GIVEN = range(8)

# Splitter.cuts_at: where text is cut into chunks. Added tokens that are found in a chunk may need one of the next two
# after the usual. `rejoining` explains the last.
ALL_SAFE_PLACES, FIRST_SPACES, NO_PLACE, WITHIN_WORDS = range(4)

# Splitter.prefix: when a space is put before a part. The middle two skip a part that starts with one.
NEVER, UNLESS_SPACED, FIRST_UNLESS_SPACED, ALWAYS = range(4)

# Normalizer.kind. The rules are a SentencePiece character map, as each of two libraries applies it.
VERBATIM, BY_TABLE, BY_SHORTEST_RULE, BY_LONGEST_RULE, UNMARK = range(5)

# Segmenter.algorithm. RECORD segments nothing: it numbers the pretokens, so that they can be counted.
LONGEST_PREFIX, LONGEST_TOKEN, BEST_PATH, MERGES, RECORD = range(5)

# Lexicon.unknown_covers
EACH_SYMBOL, EACH_RUN, WHOLE_PRETOKEN = range(3)

# Flags of a part of a document. Above them stands 1 + the id, if the part is an added token.
OPENS, CLOSES, WITH_TEMPLATE, CONTINUES = 1, 2, 4, 8
WITH_SPANS, ONLY_COUNT, AS_BYTES = 16, 32, 64  # of a small text
ALL_PARTS = -1  # in place of those flags: see `driver.encode`
TOKEN_SHIFT = 8
# The columns of a part.
PART_ADDRESS, PART_LENGTH, PART_STORAGE, PART_FLAGS, PART_SIZE = range(5)
# When tracking, each token is written as its id, its start and its end.
TRACKED_SIZE = 3

# Readable bytes before and after the text and the normalized chunk, for loads of whole words and vectors.
MARGIN = 320
# A text of up to this many characters is encoded in buffers that are kept between calls.
SMALL_TEXT = 32768
# A window takes text in slices of up to SLICE characters, until it has WINDOW_BYTES more or WINDOW_PARTS parts.
SLICE, WINDOW_BYTES, WINDOW_PARTS = 4096, 32768, 2048
# The most that a window can grow by, with its margin. No chunk is empty, so it has fewer chunks than this.
WINDOW_ROOM = WINDOW_BYTES + 4 * SLICE + MARGIN
# In Work.part: the parts are new, and nothing is left of earlier ones.
NOT_STARTED = -1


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
    """The merge rules. See `rules`."""

    bases: U32  # by left token + 1
    slots: I64
    ranks_are_tokens: bool  # whether tokens rise with their rules' ranks, so that the token can serve as the rank


class Segmenter(Struct):
    algorithm: int
    lexicon: Lexicon
    word_limit: int  # longest prefix: a pretoken of more symbols is unknown
    merges: MergeTable
    whole_first: bool  # whether a pretoken that is one of `wholes` skips merging
    wholes: Lexicon
    dropout: float
    is_sampled: bool  # BEST_PATH: whether a path is drawn, with a chance that grows as the exponential of its score
    is_random: bool  # whether either of these applies
    symbols: I64  # by code point, for merging side by side; or else empty. See `staging`.
    byte_symbols: I32
    scores: F64  # by token + 1, after minus infinity for no token
    score_cap: int  # higher indexes use this one, so that equal scores cost no memory traffic
    unknown_score: float
    running_score: bool  # SentencePiece sums a whole text in single precision, and its ties depend on that


class Splitter(Struct):
    kind: int
    cuts_at: int
    classes: Bytes  # by code point
    characters: I64  # by code point, up to U+FFFF. See `transcoding`.
    digits: int  # the most that one pretoken holds; under GPT2, zero for any number
    digits_first: bool  # whether digits are split off before the pattern applies
    joins_marks: bool  # GPT2: whether combining marks count as letters too
    cuts_contractions: bool  # O200K: whether a word ends before an apostrophe, and does not take in `'s` and the like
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

    index: U32
    entries: Bytes
    used: I64  # one number: the bytes of `entries` that have been handed out


class AddedTokens(Struct):
    """Those that are found in normalized text. See `added`."""

    lexicon: Lexicon  # from a spelling to an index into `tokens`
    tokens: I32


class Encoder(Struct):
    added: AddedTokens
    splitter: Splitter
    normalizer: Normalizer
    segmenter: Segmenter
    template_start: U32
    template_end: U32


class Record(Struct):
    """Distinct pretokens: number i is text[ends[i]:ends[i + 1]]. See `recording`."""

    text: Bytes
    ends: I64
    slots: I64
    count: int


class Window(Struct):
    """The text that is being worked on: many short parts end to end, or a piece of a long one."""

    text: Bytes  # as UTF-8, from MARGIN on
    shadow: Bytes  # the same, with ASCII standing in for other letters, digits and punctuation
    cuts_at: int  # the splitter's, but words stay whole when tracking
    end: int
    upcoming: int  # the address of the slice that will be loaded next
    scanned: int  # the first position of which it is not known whether it is a cut

    first_part: int
    part: int  # the next one to load from
    loaded: int  # how much of it has been loaded
    part_ends: U32  # from the first part on: the chunk after each one's last
    has_prefix: Bytes  # and whether a space was put before it

    chunks: int
    cuts: U32  # chunk i is text[cuts[i]:cuts[i + 1]]. What follows the last cut is kept for the next window.
    places: U32  # by chunk: its entry in the cache
    sizes: Bytes  # and that entry's count
    padding: Bytes  # `cache.PADDING`
    keys: I64  # two words for each stray
    strays: U32  # the chunks that the first look into the cache did not find
    fates: Bytes  # by stray: what is still to be done with it
    seen: U32  # the hashes of recent misses

    seed: int
    document: int
    origin: int  # what to add to a position in `text` for the position in its document
    seeds: I64  # under a random method: by chunk, the seed of its draws


class Rows(Struct):
    """Chunks that are merged side by side. See `lookahead`."""

    tokens: I32
    ranks: U32
    before: Bytes
    after: Bytes
    active: U32
    least: U32
    pending: U32

    chosen: U32  # the strays that share a fate
    staged: I32  # the symbols of the misses, end to end
    stretches: U32  # by stray: where its symbols start among those, and how many there are


class Work(Struct):
    """One thread's buffers, and how far it has come."""

    cache: Cache
    slab: int  # the part of the cache's entries that this thread may fill
    slab_end: int
    refused: int  # results for which the cache had no room
    window: Window
    rows: Rows

    parts: I64
    part_count: int
    are_excerpts: bool  # whether the parts are to be taken as if more text followed each
    part: int  # the one that is being written
    is_open: bool  # whether its start has been written
    has_window: bool  # whether the window has chunks left to write
    chunk: int  # the next of them
    starts: I64  # by part: where its output starts
    out: U32  # ids; or, when tracking, triples of id, start and end
    count: int
    tracking: bool
    counting: bool  # whether only the number of ids is wanted. `out` is then scratch.
    counted: int  # the ids that are not in it
    characters: int  # tracking: code points of the document before the next chunk
    first_character: int  # and before the part

    chunk_seed: int
    draws: int
    deciding_draws: int  # those after it met only outdated merges, and could change nothing
    score: float
    is_mid_word: bool  # whether the chunk may continue a pretoken
    fragile: bool  # whether the chunk's result might depend on more than its key

    needed: int  # the size that a request asks for
    room: int  # bytes of a chunk that the arrays below can hold
    normal: Bytes
    origins: I32  # tracking: for each byte of `normal`, its first and past-last code point in the chunk
    is_supplied: bool  # whether Python has normalized the next chunk
    supplied: int  # and its length then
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
    fault: int  # the symbol at a dead end

    numbers: I64  # each id or offset as a Python object, once there is one
    number_list: int  # a Python list that keeps those alive

    record: Record
