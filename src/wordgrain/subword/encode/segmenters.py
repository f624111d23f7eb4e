"""Setting the kernels up for one of the methods."""

import numpy as np

from wordgrain.cache import Contents
from wordgrain.subword.encode.engine import Engine
from wordgrain.subword.encode.token_tables import Tables, tables_of
from wordgrain.subword.kernels import state
from wordgrain.subword.model.methods import Method, path_scores
from wordgrain.subword.model.vocabulary import NO_WORD_LIMIT, Vocabulary
from wordgrain.subword.text.pipeline import Pipeline

UNKNOWN_PENALTY, _LAST_RESORT_PENALTY = 10.0, 1e9


def _make_segmenter(vocabulary: Vocabulary, tables: Tables, method: Method) -> state.Segmenter:
    segmenter = state.Segmenter(lexicon=tables.lexicon, word_limit=min(vocabulary.word_limit, NO_WORD_LIMIT))
    if method.dropout:
        segmenter.update(algorithm=state.MERGES, merges=tables.all_merges(), dropout=method.dropout)
    elif method.name in ("merges", "dropout"):
        segmenter.update(algorithm=state.MERGES, merges=tables.plain_merges)
        if vocabulary.whole_first and tables.unreached is not None:
            segmenter.update(whole_first=True, wholes=tables.unreached)
    elif method.name in ("longest_prefix", "longest_token"):
        segmenter.algorithm = state.LONGEST_PREFIX if method.name == "longest_prefix" else state.LONGEST_TOKEN
    else:
        scores = path_scores(vocabulary, method)
        segmenter.update(algorithm=state.BEST_PATH, scores=np.r_[-np.inf, scores], score_cap=len(scores))
        # An unknown symbol that would cost a whole WordPiece word must be the last resort.
        penalty = _LAST_RESORT_PENALTY if vocabulary.unknown_covers == state.WHOLE_PRETOKEN else UNKNOWN_PENALTY
        segmenter.unknown_score = 0.0 if method.name == "longest_suffix" else float(scores.min()) - penalty
        if scores is vocabulary.scores and vocabulary.unknown_score is not None:
            segmenter.update(unknown_score=vocabulary.unknown_score, running_score=vocabulary.running_score)
    return segmenter


def make_engine(vocabulary: Vocabulary, pipeline: Pipeline, method: Method) -> Engine:
    tables = tables_of(vocabulary, pipeline.alphabet)

    def first_entries(engine: Engine) -> Contents:
        def build() -> Contents:
            return engine.entries_for(tables.likely_chunks())

        return tables.kept(f"chunks {method.name}", build) if method.fitted is None else build()

    segmenter, has_likely_chunks = _make_segmenter(vocabulary, tables, method), pipeline.family and not method.dropout
    size = len(vocabulary.tokens)
    return Engine(pipeline, segmenter, vocabulary.template, size, first_entries if has_likely_chunks else None)
