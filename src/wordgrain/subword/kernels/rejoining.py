"""Taking back cuts within words, where `likelihood` needs a whole word.

No token of most SentencePiece vocabularies has a letter next to punctuation, so a word can be cut there, and far fewer
chunks are new. But two segmentations of a later chunk may tie, as in `wait...`, and then the winner depends on how the
sum of the word's earlier scores rounds. Such a chunk is never cached, and its word is made one chunk again.
"""

from wordgrain.io.kernels.utf8 import FIRST_VISIBLE, LAST_VISIBLE
from wordgrain.jit.dialect import inline, kernel
from wordgrain.jit.memory import Bytes
from wordgrain.subword.kernels.cache import ABSENT, UNKNOWN_COUNT
from wordgrain.subword.kernels.lookup import list_equal
from wordgrain.subword.kernels.state import Window


@inline
def continues_word(text: Bytes, at: int) -> bool:
    """Whether the chunk at a position may follow a cut within a word. All others start with a blank."""
    return FIRST_VISIBLE <= text[at] <= LAST_VISIBLE


@inline
def word_start(window: Window, chunk: int, first_of_part: int) -> int:
    """The first chunk of the word that a chunk belongs to."""
    while chunk > first_of_part and continues_word(window.text, window.cuts[chunk]):
        chunk -= 1
    return chunk


@inline
def _rejoin(window: Window, chunk: int, first_of_part: int, past_part: int) -> int:
    """The word's first chunk takes all its text, and the others are left empty. Return the chunk after the word."""
    first, past = word_start(window, chunk, first_of_part), chunk + 1
    while past < past_part and continues_word(window.text, window.cuts[past]):
        past += 1
    window.places[first], window.sizes[first] = ABSENT, UNKNOWN_COUNT
    for emptied in range(first + 1, past):
        window.cuts[emptied], window.sizes[emptied] = window.cuts[past], 0
    return past


@kernel
def rejoin_words(window: Window) -> None:
    """Rejoin each word that has a later chunk with no entry."""
    part = done = 0
    for index in range(list_equal(window.sizes, window.chunks, UNKNOWN_COUNT, window.strays)):
        chunk = window.strays[index]
        while window.part_ends[part] <= chunk:
            part += 1
        if chunk >= done and continues_word(window.text, window.cuts[chunk]):
            first_of_part = window.part_ends[part - 1] if part else 0
            done = _rejoin(window, chunk, first_of_part, window.part_ends[part])
