"""The names of the features. A feature is a hash of its name's number and two values.

Saved models depend on these numbers, and on every value that goes with them: a change needs a new format version.
"""

from wordgrain.jit.dialect import inline
from wordgrain.jit.hashing import EMPTY_HASH, SPREAD, extend_hash
from wordgrain.jit.machine import leading_zeros, shift_right, times

# A candidate's edit, and the letters around it.
SCRIPT = 1
ADDED = 2
KEPT_AND_CUT = 3
LEMMA_LAST_2 = 4
LEMMA_LAST_3 = 5
AROUND_CUT = 6
FORM_ENDINGS = 7  # three of them
SCRIPT_BY_ENDINGS = 10  # six of them
CUT_AND_ADDED = 16
SCRIPT_BY_LENGTH = 17
LEMMA_LAST_4 = 18
LEMMA_LAST_5 = 19
SCRIPT_BY_FIRST_2 = 20
SCRIPT_BY_FIRST_3 = 21
ADDED_AT_CUT = 22
HEAD_BY_FIRST_4 = 23
ADDED_FOR_CUT = 24
ADDED_AROUND_CUT = 25
SCRIPT_BY_SHAPE = 26
LEMMA = 27
SCRIPT_IF_KNOWN = 28
SCRIPT_BY_LEMMA_ENDING = 29

# What training has counted for it.
LEMMA_COUNTS = 30
SEEN_COUNTS = 31
CHANCE = 32
SUPPORT = 33
SHARED_STEM = 34
UNSHARED_LETTERS = 35
STEM_COUNT = 36
KNOWN_ENDING = 37
PRIOR_GAP = 38
PARADIGM = 39
PARADIGM_BY_SCRIPT = 40

# Its casing.
CASING = 50
CASED_SEEN_COUNTS = 51
CASED_LEMMA_COUNTS = 52
CASING_IF_KNOWN = 53
CASING_BY_LAST_2 = 54
CASING_BY_LAST_4 = 55
CASING_BY_SCRIPT = 56
PAIR = 57

# The context. Each side has a number for each trait of the close word, and then those of the far one.
LEFT, RIGHT = 60, 70
FAR_WORD, FAR_LAST_2, FAR_EDIT, FAR_SHAPE = range(6, 10)
STYLE = 80
NEAR_SHAPES = 81
NEAR_LAST_LETTERS = 82
NEAR_EDITS = 83
NEAR_READINGS = 84

# A candidate in its context. Up to LEMMA_BY_ENDING they are for the left word, and seven higher for the right.
EDIT_BY_WORD = 90
EDIT_BY_ENDING = 91
EDIT_BY_EDIT = 92
ENDING_BY_ENDING = 93
CASING_BY_WORD = 94
LEMMA_BY_WORD = 95
LEMMA_BY_ENDING = 96
CASING_BY_SHAPES = 110
LEMMA_BY_SHAPES = 111

# What the lexicon and the frequencies say of a candidate.
LISTING = 120
FIRST_READING = 121
LAST_READING = 122
LEMMA_FREQUENCY = 123
RIVAL_FREQUENCY = 124
FREQUENCY_GAP = 125
LEMMA_PARTS = 126
FORM_FREQUENCY = 127
LISTED_OR_SEEN = 128
LEMMA_AS_FORM = 129
LEMMA_TAG = 130
LISTED_CASING = 131
SCRIPT_IF_LISTED = 132
SCRIPT_BY_READING = 133
READING_AMONG_OTHERS = 134
SCRIPT_BY_PARTS = 135
SCRIPT_BY_READINGS = 136
AS_FORM_BY_READINGS = 137
CASING_BY_READINGS = 138

# A candidate under each part of speech.
TAG_BY_LISTING = 150
TAG_BY_READING = 151
TAG_BY_PARTS = 152
TAG_BY_LEMMA_TAG = 153
TAG_BY_SCRIPT = 154
TAG_BY_LEMMA_LAST_2 = 155
TAG_BY_LEMMA_LAST_3 = 156
TAG_BY_AS_FORM = 157
TAG_BY_CASING = 158
TAG_BY_PAIR = 159
TAG_BY_SEEN_TAGS = 160

# A form, for the tagger.
KNOWN_WORD = 170
CASED_TAG = 171
FOLDED_TAG = 172
LISTED_TAGS = 173
READING_FREQUENCY = 174
LIKELY_LEMMA = 175
LIKELY_LEMMA_TAG = 176
LIKELY_LEMMA_PARTS = 177
OWN_FREQUENCY = 178
ENDING = 179
BEGINNING = 180
SHAPE = 181
LIKELY_EDIT = 182
READINGS = 183
READING = 184
READING_PART = 185

# A word with its lemma and its part of speech, for the morphological features.
CHOSEN_TAG = 190
CHOSEN_EDIT = 191
CHOSEN_PAIR = 192
CHOSEN_LAST_2 = 193
CHOSEN_LAST_3 = 194
CHOSEN_READINGS = 195


@inline
def feature(name: int, first: int, second: int) -> int:
    """32 bits, never zero: zero is no feature."""
    return shift_right(times(extend_hash(extend_hash(name * 0x1234567, first), second), SPREAD), 32) | 1


@inline
def level(count: int) -> int:
    """0, 1, 2, 3-4, 5-8, ..."""
    return min(65 - leading_zeros(count - 1), 9) if count else 0


@inline
def both(first: int, second: int) -> int:
    return extend_hash(extend_hash(EMPTY_HASH, first), second)
