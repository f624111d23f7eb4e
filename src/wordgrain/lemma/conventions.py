"""How a treebank cuts text into words, as a small table of data that its model carries."""

from dataclasses import dataclass, field
from typing import Any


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

    @classmethod
    def can_hold(cls, values: dict[str, Any]) -> bool:
        """Whether values from a file have the right names and types."""
        defaults = vars(cls())
        if {name: type(value) for name, value in values.items()} != {
            name: type(value) for name, value in defaults.items()
        }:
            return False
        splits = [*values["contractions"].values(), *values["endings"].values()]
        lists = [*splits, [*values["endings"]], values["hosts"], values["elisions"], values["abbreviations"]]
        return all(splits) and all(
            type(words) is list and all(word and type(word) is str for word in words) for words in lists
        )
