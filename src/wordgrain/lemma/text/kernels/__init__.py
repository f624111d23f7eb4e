"""The compiled half of the splitter. Start at `state` and `driver`.

A text goes through four steps. `runs` takes what stands between two spaces, `tokens` cuts that at its punctuation,
`contractions` cuts a token into words, and `sentences` decides which stops end a sentence. The first three happen once
for each distinct run. `words` numbers the distinct words, and `knowledge` looks up what a model knows about one.
"""
