"""Loading several tokenizers with one set of options."""

from collections.abc import Mapping

from wordgrain.errors import WordgrainError
from wordgrain.io.paths import PathLike
from wordgrain.io.sources import find_local
from wordgrain.subword.formats import locating, storage
from wordgrain.subword.tokenizer import Tokenizer


def load_several(
    sources: Mapping[str, PathLike | Tokenizer], patterns: list[str], revision: str | None
) -> dict[str, Tokenizer]:
    """The patterns go to the rank files, one each and in order. The revision goes to the hub names."""
    named = {name: one for name, one in sources.items() if not isinstance(one, Tokenizer)}
    on_hub = [name for name, one in named.items() if find_local(one, "vocabularies", None) is None]
    if revision is not None and not on_hub:
        raise WordgrainError("a revision is for a hub name, and no vocabulary is one; leave it out")
    stored = {name: locating.fetch(one, revision if name in on_hub else None) for name, one in named.items()}
    ranked = [name for name, one in stored.items() if patterns and storage.is_rank_file(one)]
    if len(patterns) != len(ranked):
        raise WordgrainError(
            f"there are {len(patterns)} patterns for {len(ranked)} tiktoken rank files; give one for each, in order"
        )
    options = {name: storage.ReadOptions(pattern) for name, pattern in zip(ranked, patterns, strict=True)}
    return {
        name: one
        if isinstance(one, Tokenizer)
        else Tokenizer._from_stored(stored[name], options.get(name, storage.ReadOptions()))
        for name, one in sources.items()
    }
