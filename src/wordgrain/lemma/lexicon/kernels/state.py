"""What the lexicon's kernels read."""

from wordgrain.jit.memory import I32, I64, U16, U32, Struct

# A row of `Lexicon.readings`: one lemma of a form, with one tag. The lemma is the form without some letters at its
# start and at its end, and with others added there. The readings of a form follow each other, up to the last.
CUT_START, CUT_END, ADDED_AT, ADDED_LENGTH, TAG, IS_LAST, READING_SIZE = range(7)
NOT_LISTED = -1
MOST_READINGS, LONGEST_FORM = 12, 60

# A row of `Lexicon.tags`: the part of speech; whether the lemma has a capital; a bit for each of the commonest parts
# of the source's own tags, such as `plur`; and a hash of all these.
TAG_UPOS, TAG_IS_CAPITAL, TAG_PARTS, TAG_CODE, TAG_SIZE = range(5)


class Lexicon(Struct):
    """With no `arcs` it lists no forms, and with no `words` it knows no lemmas and no frequencies."""

    letters: U16  # by code point: its number from 1 in the order of code points, or 0 if no form has it
    arcs: I64  # see `automaton`
    root: int
    readings: I32
    added: U32
    tags: I64
    words: U32  # see `words`
