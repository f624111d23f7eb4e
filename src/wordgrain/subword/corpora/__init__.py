"""Whole files of text to files of tokens, and back."""
