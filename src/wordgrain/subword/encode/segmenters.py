"""Setting the kernels up for one of the methods."""

from collections.abc import Sequence

import numpy as np

from wordgrain.cache import Contents
from wordgrain.jit.memory import aligned_copy
from wordgrain.subword.encode.cut_choices import added_table, with_finer_cuts
from wordgrain.subword.encode.engine import Engine, make_encoder
from wordgrain.subword.encode.token_tables import Tables, tables_of
from wordgrain.subword.kernels import state
from wordgrain.subword.model.added import AddedToken
from wordgrain.subword.model.methods import Method, path_scores
from wordgrain.subword.model.vocabulary import NO_WORD_LIMIT, Vocabulary
from wordgrain.subword.text.pipeline import Pipeline

UNKNOWN_PENALTY, _LAST_RESORT_PENALTY = 10.0, 1e9


def _make_segmenter(vocabulary: Vocabulary, tables: Tables, method: Method) -> state.Segmenter:
    segmenter = state.Segmenter(lexicon=tables.lexicon, word_limit=min(vocabulary.word_limit, NO_WORD_LIMIT))
    segmenter.is_random = method.is_random
    if method.dropout:
        segmenter.update(algorithm=state.MERGES, merges=tables.all_merges(), dropout=method.dropout)
    elif method.name in ("merges", "dropout"):
        segmenter.update(algorithm=state.MERGES, merges=tables.plain_merges, **tables.symbols)
        if vocabulary.whole_first and tables.unreached is not None:
            segmenter.update(whole_first=True, wholes=tables.unreached)
    elif method.name in ("longest_prefix", "longest_token"):
        segmenter.algorithm = state.LONGEST_PREFIX if method.name == "longest_prefix" else state.LONGEST_TOKEN
    else:
        scores = path_scores(vocabulary, method)
        factor = 1.0 if method.alpha is None else method.alpha
        segmenter.update(algorithm=state.BEST_PATH, is_sampled=method.name == "sampling", score_cap=len(scores))
        segmenter.scores = aligned_copy(np.r_[-np.inf, factor * scores])
        # An unknown symbol that would cost a whole WordPiece word must be the last resort.
        penalty = _LAST_RESORT_PENALTY if vocabulary.unknown_covers == state.WHOLE_PRETOKEN else UNKNOWN_PENALTY
        segmenter.unknown_score = 0.0 if method.name == "longest_suffix" else float(scores.min()) - penalty
        if scores is vocabulary.scores and vocabulary.unknown_score is not None:
            segmenter.update(
                unknown_score=vocabulary.unknown_score, running_score=vocabulary.running_score and not method.is_random
            )
        segmenter.unknown_score *= factor
    return segmenter


def make_engine(vocabulary: Vocabulary, pipeline: Pipeline, method: Method, added: Sequence[AddedToken]) -> Engine:
    """`added` are the tokens for the kernels to find in normalized text."""
    tables = tables_of(vocabulary, pipeline.alphabet)

    def first_entries(engine: Engine) -> Contents:
        def build() -> Contents:
            return engine.entries_for(tables.likely_chunks())

        name = f"chunks {method.name} {[token.id for token in added]}"
        return tables.kept(name, build) if method.fitted is None else build()

    segmenter = _make_segmenter(vocabulary, tables, method)
    has_likely_chunks = pipeline.family is not None and not method.is_random
    if pipeline.family is not None and not method.is_random:
        merges = segmenter.algorithm == state.MERGES
        pipeline = pipeline._replace(family=with_finer_cuts(pipeline.family, vocabulary, tables, merges))
    encoder = make_encoder(pipeline, segmenter)
    start, end = (np.array(tokens, np.uint32) for tokens in vocabulary.template)
    encoder.update(template_start=start, template_end=end, added=added_table(pipeline, added))
    return Engine(pipeline, encoder, len(vocabulary.tokens), first_entries if has_likely_chunks else None)
