"""The compiled half of the lexicon. All its strings are in lower case."""
