"""Deciding where a vocabulary's text may be cut into chunks, and which added tokens the kernels find in them."""

import re
import string
from collections.abc import Sequence

import numpy as np

from wordgrain.io.packed import pack
from wordgrain.subword.encode.token_tables import Tables, byte_lexicon
from wordgrain.subword.kernels import added, state
from wordgrain.subword.model.added import AddedToken, by_spelling
from wordgrain.subword.model.vocabulary import NO_WORD_LIMIT, Vocabulary
from wordgrain.subword.text.alphabet import SPACE_MARK, Alphabet
from wordgrain.subword.text.pipeline import Family, Pipeline

_LETTER, _PUNCTUATION = 1, 2


def _keeps_punctuation_apart(vocabulary: Vocabulary, tables: Tables, merges: bool) -> bool:
    """Whether the method finds no token with an ASCII letter next to ASCII punctuation, and finds each such letter."""
    is_found = tables.usable.copy()
    if merges:
        is_found &= tables.spelled.lengths == 1
        is_found[tables.merging.rules.merged] = is_found[list(vocabulary.frozen)] = True
    tokens, kinds = tables.spelled.select(np.flatnonzero(is_found)), np.zeros(256, np.uint8)
    kinds[list(string.ascii_letters.encode())], kinds[list(string.punctuation.encode())] = _LETTER, _PUNCTUATION
    own = kinds[tokens.text]
    differs = own[:-1] | own[1:] == _LETTER | _PUNCTUATION
    differs[tokens.bounds[1:] - 1] = False
    single = tokens.text[tokens.bounds[:-1][tokens.lengths == 1]]
    return not differs.any() and set(string.ascii_letters.encode()) <= set(single.tolist())


def with_finer_cuts(family: Family, vocabulary: Vocabulary, tables: Tables, merges: bool) -> Family:
    """A SentencePiece family that also cuts within words, if that cannot change a deterministic method's result."""
    # Under WORDS, `staging` would put a space before each chunk.
    has_plain_words = family.kind == state.SPACES or (family.kind == state.WORDS and family.keeps_ascii and not merges)
    needs_whole_words = (
        family.anchored
        or vocabulary.running_score
        or vocabulary.whole_first
        or vocabulary.unknown_covers == state.WHOLE_PRETOKEN
        or vocabulary.word_limit < NO_WORD_LIMIT
    )
    if family.cuts_at != state.ALL_SAFE_PLACES or not has_plain_words or needs_whole_words:
        return family
    kept = tables.kept(f"cuts {merges}", lambda: {"is_safe": _keeps_punctuation_apart(vocabulary, tables, merges)})
    return family._replace(cuts_at=state.WITHIN_WORDS) if kept["is_safe"] else family


def _spellings(pipeline: Pipeline, tokens: Sequence[AddedToken]) -> dict[str, AddedToken]:
    spelled = by_spelling(tokens, pipeline.steps.normalize_string)
    if pipeline.alphabet is Alphabet.SPACED:
        return {spelling.replace(SPACE_MARK, " "): token for spelling, token in spelled.items()}
    return spelled


def _cuts_around(family: Family, spelled: dict[str, AddedToken]) -> int:
    """The finest cuts that cannot fall within a token, or between a token and what it looks at."""
    if any(token.rstrip or (token.single_word and spelling[0] == " ") for spelling, token in spelled.items()):
        return state.NO_PLACE
    if family.kind == state.BERT and all(
        spelling.isalnum() and not (token.single_word or token.lstrip) for spelling, token in spelled.items()
    ):
        return state.ALL_SAFE_PLACES
    first_space = re.compile(r"[^\t-\r ] " if family.kind < state.BERT else "[!-~] ")
    return state.NO_PLACE if any(map(first_space.search, spelled)) else state.FIRST_SPACES


def for_normalized_tokens(pipeline: Pipeline, tokens: Sequence[AddedToken]) -> Pipeline:
    """The pipeline that finds these tokens after normalizing. It has no family if the kernels cannot."""
    if (family := pipeline.family) is None:
        return pipeline
    spelled = _spellings(pipeline, tokens)
    if family.kind == state.WORDS:  # The kernels squeeze spaces only after they have looked for tokens.
        is_compiled = family.keeps_ascii and not any(re.search(r"\s", spelling) for spelling in spelled)
    elif family.kind == state.SPACES:  # To the kernels, "▁" is a blank.
        is_compiled = not any(token.lstrip or token.rstrip for token in tokens)
    else:  # A prefix would be needed after each token.
        is_compiled = family.prefix == state.NEVER
    return Pipeline(pipeline.steps, family._replace(cuts_at=_cuts_around(family, spelled)) if is_compiled else None)


def added_table(pipeline: Pipeline, tokens: Sequence[AddedToken]) -> state.AddedTokens:
    if not (spelled := _spellings(pipeline, tokens)):
        return state.AddedTokens()
    entries = [
        token.id << added.ID_SHIFT
        | added.SINGLE_WORD * token.single_word
        | added.STRIPS_LEFT * token.lstrip
        | added.STRIPS_RIGHT * token.rstrip
        for token in spelled.values()
    ]
    lexicon = byte_lexicon(pack([spelling.encode() for spelling in spelled]))
    return state.AddedTokens(lexicon=lexicon, tokens=np.array(entries, np.int32))
