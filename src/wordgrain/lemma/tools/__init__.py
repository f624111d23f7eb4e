"""Jobs that use a lemmatizer: evaluating, checking, counting, installing and writing files."""
