"""How a treebank cuts text into words and sentences, as a small table of data that its model carries."""

import re
from dataclasses import dataclass, field
from typing import Any

# Those that the first format has. A file keeps the others apart, where release 0.1.0 does not look.
FIRST_FIELDS = "contractions", "endings", "hosts", "elisions", "abbreviations", "splits_hyphens", "has_spaces"
_BASE_64 = re.compile(r"(?:[\w+/]{4})*(?:[\w+/]{2}==|[\w+/]{3}=)?", re.ASCII)


def plain_key(word: str) -> str:
    return word.lower().replace("’", "'")


@dataclass
class Conventions:
    """Words are in lower case, with a straight apostrophe. See `languages.Language` for the first five."""

    contractions: dict[str, list[str]] = field(default_factory=dict)
    endings: dict[str, list[str]] = field(default_factory=dict)
    hosts: list[str] = field(default_factory=list)
    elisions: list[str] = field(default_factory=list)
    abbreviations: list[str] = field(default_factory=list)
    splits_hyphens: bool = False
    has_spaces: bool = True

    ambiguous: list[str] = field(default_factory=list)  # contractions that are also words of their own
    whole_parts: list[str] = field(default_factory=list)  # such as `anti-` and `-ish`, which keep their hyphen
    whole_forms: list[str] = field(default_factory=list)  # with other signs in them, such as `km/h`
    attaches_stops: bool = True  # whether the stop after an abbreviation is part of it
    attaches_ordinals: bool = False  # the same for the `3.` of `3. Oktober`
    joins_colons: bool = False  # as in the Finnish `EU:n`
    joins_compounds: bool = False  # whether long compounds are written as one word
    keeps_loose_hyphens: bool = False  # as in the Swedish `barn- och ungdom`
    weights: str = ""  # in base 64, a byte for each; see `text.kernels.deciding`

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(vars(Conventions(**values)))

    @classmethod
    def can_hold(cls, values: dict[str, Any]) -> bool:
        """Whether values from a file have the right names and types."""
        defaults = vars(cls())
        if not values.keys() >= set(FIRST_FIELDS) or any(
            name not in defaults or type(value) is not type(defaults[name]) for name, value in values.items()
        ):
            return False
        splits = [*values["contractions"].values(), *values["endings"].values()]
        lists = [*splits, [*values["contractions"], *values["endings"]]]
        lists += [value for value in values.values() if type(value) is list]
        return (
            all(splits)
            and all(type(words) is list and all(word and type(word) is str for word in words) for words in lists)
            and bool(_BASE_64.fullmatch(values.get("weights", "")))
        )
