"""Edit scripts, treebanks, the lemmatizing engines and their evaluation."""
