"""A family as the structs that the kernels normalize and split by."""

import numpy as np

from wordgrain.subword.kernels.state import BY_LONGEST_RULE, BY_SHORTEST_RULE, BY_TABLE, GPT2, Normalizer, Splitter
from wordgrain.subword.text.charsmap import split_charsmap
from wordgrain.subword.text.pipeline import Family
from wordgrain.subword.text.unicode_tables import character_classes, classes_with_digits, normalizer_table


def make_splitter(family: Family) -> Splitter:
    settings = {name: value for name, value in family._asdict().items() if name in Splitter.layout}
    splits_digits_first = family.kind == GPT2 and family.digits > 0
    return Splitter(**settings, classes=classes_with_digits() if splits_digits_first else character_classes())


def make_normalizer(family: Family) -> Normalizer:
    normalizer = Normalizer(kind=family.normalizer, keeps_ascii=family.keeps_ascii)
    if family.normalizer == BY_TABLE:
        normalizer.table, normalizer.replacements = normalizer_table(family.rules)
    elif family.normalizer in (BY_SHORTEST_RULE, BY_LONGEST_RULE):
        units, replacements = split_charsmap(family.rules)
        normalizer.update(rules=units, replacements=np.frombuffer(replacements, np.uint8))
    return normalizer
