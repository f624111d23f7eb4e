"""Subword vocabularies, the seven inference methods, and training."""
