"""Training vocabularies. `trainers` reads the corpus and chooses among the algorithms."""
