"""Cutting raw text into sentences and words, and learning how a treebank does it."""
