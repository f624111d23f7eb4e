"""Composing accents with their letters, in time that is linear in the input."""

import unicodedata

# Python sorts a run of combining marks in quadratic time. No word is this long, even with its accents apart.
LONGEST_COMPOSED = 400


def composed(word: str) -> str:
    """A word in NFC. A string that is too long to be a word stays as it is."""
    return unicodedata.normalize("NFC", word) if len(word) <= LONGEST_COMPOSED else word
