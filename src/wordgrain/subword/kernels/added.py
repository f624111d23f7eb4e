"""Finding the added tokens that are matched after normalizing, in a normalized chunk, as `tokenizers` does."""

from wordgrain.io.kernels.utf8 import previous_character, read_character
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.memory import Bytes
from wordgrain.subword.kernels.splitting import WHITE, WORD_CHARACTER
from wordgrain.subword.kernels.state import MISSING, Encoder
from wordgrain.subword.kernels.trie import longest_match

# An entry of AddedTokens.tokens has the id above these flags.
SINGLE_WORD, STRIPS_LEFT, STRIPS_RIGHT, ID_SHIFT = 1, 2, 4, 3


@inline
def _has_class(classes: Bytes, text: Bytes, at: int, bit: int) -> bool:
    return at < len(text) and classes[read_character(text, at)[0]] & bit != 0


@kernel
def next_added(encoder: Encoder, text: Bytes, at: int) -> tuple[int, int, int]:
    """The entry, start and end of the leftmost and longest token from `at` on; or MISSING, at the end of the text."""
    lexicon, classes = encoder.added.lexicon, encoder.splitter.classes
    while at < len(text):
        index, end = longest_match(lexicon, lexicon.first_root, text, at, len(text))
        if index != MISSING:
            entry = encoder.added.tokens[index]
            follows_word = at > 0 and _has_class(classes, text, previous_character(text, 0, at), WORD_CHARACTER)
            if not (entry & SINGLE_WORD and (follows_word or _has_class(classes, text, end, WORD_CHARACTER))):
                return entry, at, end
        at = end
    return MISSING, len(text), len(text)


@inline
def with_blanks(classes: Bytes, text: Bytes, entry: int, start: int, end: int, done: int) -> tuple[int, int]:
    """A token's span with the blanks that it takes in. It takes none before `done`."""
    while entry & STRIPS_LEFT and start > done and _has_class(classes, text, previous_character(text, 0, start), WHITE):
        start = previous_character(text, 0, start)
    while entry & STRIPS_RIGHT and _has_class(classes, text, end, WHITE):
        end = read_character(text, end)[1]
    return start, end
