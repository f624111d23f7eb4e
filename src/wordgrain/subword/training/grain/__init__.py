"""`grain`: a Unigram vocabulary whose tokens and scores minimize one cost, of length and of cuts that miss morphs.

1. `cuts` finds where morphs meet, from the list of words alone.
2. `costs` turns that into a cost for each piece and each cut. The dial sets how much the cuts weigh.
3. `choosing` exchanges tokens until the vocabulary is about the cheapest of its size.
4. `scoring` gives them scores under which the likeliest way to cut a word is also a cheap one.
"""

from wordgrain.subword.training.grain.training import DIAL, train

__all__ = ["DIAL", "train"]
