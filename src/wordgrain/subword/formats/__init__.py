"""Readers that turn each kind of vocabulary file into a `Vocabulary`."""
