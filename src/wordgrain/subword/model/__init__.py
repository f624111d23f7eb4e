"""What a tokenizer is made of: a vocabulary, its added tokens, its decoder and a method."""
