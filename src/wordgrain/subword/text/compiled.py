"""A family as the structs that the kernels normalize and split by."""

import numpy as np

from wordgrain.subword.kernels.state import BERT, BY_LONGEST_RULE, BY_SHORTEST_RULE, BY_TABLE, Normalizer, Splitter
from wordgrain.subword.text.charsmap import split_charsmap
from wordgrain.subword.text.pipeline import Family
from wordgrain.subword.text.stand_ins import character_table
from wordgrain.subword.text.unicode_tables import classes_of, normalizer_table


def make_splitter(family: Family, *, has_stand_ins: bool) -> Splitter:
    """A random method does without stand-ins. Its draws go by chunks, and a seed should keep giving the same ids."""
    settings = {name: value for name, value in family._asdict().items() if name in Splitter.layout}
    characters = character_table(family if has_stand_ins and family.kind < BERT else None)
    return Splitter(**settings, classes=classes_of(family), characters=characters)


def make_normalizer(family: Family) -> Normalizer:
    normalizer = Normalizer(kind=family.normalizer, keeps_ascii=family.keeps_ascii)
    if family.normalizer == BY_TABLE:
        normalizer.table, normalizer.replacements = normalizer_table(family.rules)
    elif family.normalizer in (BY_SHORTEST_RULE, BY_LONGEST_RULE):
        units, replacements = split_charsmap(family.rules)
        normalizer.update(rules=units, replacements=np.frombuffer(replacements, np.uint8))
    return normalizer
