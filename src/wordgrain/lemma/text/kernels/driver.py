"""The kernel that cuts texts into sentences and words, a passage at a time."""

from wordgrain.io.kernels.utf8 import NEWLINE, SPACE, TAB, read_character
from wordgrain.jit.dialect import entry, inline, kernel
from wordgrain.jit.memory import I64, Bytes
from wordgrain.lemma.text.kernels.hyphenation import join_halves, may_be_broken
from wordgrain.lemma.text.kernels.runs import LONG_RUN, cut_token, emit_run, fetch_run, run_end
from wordgrain.lemma.text.kernels.sentences import mark_sentences
from wordgrain.lemma.text.kernels.state import Splitter
from wordgrain.lemma.text.kernels.tokens import is_gap


@inline
def _is_out_of_room(splitter: Splitter) -> bool:
    return splitter.words.is_short or splitter.passage.count > len(splitter.passage.forms)


@kernel
def _cut_unusual(splitter: Splitter, text: Bytes, start: int, end: int) -> int:
    """Emit a run that may be half a word, or the first token of a long one. Return where that ends."""
    past = run_end(text, start, end)
    if past == start or past - start == LONG_RUN:
        point, following = read_character(text, start)
        return following if is_gap(splitter.knowledge.characters, point) else cut_token(splitter, text, start, end)
    joined_end = join_halves(splitter, text, start, past, end)
    if joined_end == start:
        emit_run(splitter, text, start, past, fetch_run(splitter, text, start, past))
    return max(joined_end, past)


@inline
def _cut_ordinary(splitter: Splitter, text: Bytes, at: int, end: int) -> int:
    """Emit some runs that single spaces part, and return where they end. All are fetched before any is read."""
    ahead, count, start = splitter.runs_ahead, 0, at
    while count < len(ahead) and at < end:
        past = run_end(text, at, end)
        if past == at or past - at == LONG_RUN or may_be_broken(text, past):
            break
        ahead[count], ahead[count + 1], count = past, fetch_run(splitter, text, at, past), count + 2
        at = past + (text[past] == SPACE)
    for index in range(0, count, 2):
        emit_run(splitter, text, start, ahead[index], ahead[index + 1])
        start = ahead[index] + 1
    return min(at, end)


@kernel
def _cut_paragraph(splitter: Splitter, text: Bytes, at: int, end: int) -> int:
    """Emit words up to a blank line or the end, and return that place. If room runs out, return -1."""
    passage, count_at_newline = splitter.passage, -1
    while at < end:
        if text[at] == SPACE or text[at] == TAB:
            at += 1
        elif text[at] == NEWLINE:
            if count_at_newline == passage.count:
                break
            count_at_newline, at = passage.count, at + 1
        else:
            count, past = passage.count, _cut_ordinary(splitter, text, at, end)
            at = past if past > at else _cut_unusual(splitter, text, at, end)
            if _is_out_of_room(splitter):
                passage.count = count
                return -1
    return at


@entry
def split_texts(splitter: Splitter, text: Bytes, bounds: I64) -> bool:
    """Fill the passage with whole sentences, from `splitter.at` on. Return whether the last text is done.

    It stops early when the passage or the words are full, and then perhaps with no sentence at all.
    """
    passage = splitter.passage
    passage.count = 0
    while splitter.text_number < len(bounds) - 1:
        first, end = passage.count, bounds[splitter.text_number + 1]
        start = max(splitter.at, bounds[splitter.text_number])
        at = _cut_paragraph(splitter, text, start, end)
        was_short, splitter.words.is_short = splitter.words.is_short, False
        sentence = mark_sentences(splitter, text, first, at >= 0)
        if at < 0 or splitter.words.is_short:
            passage.count = first if splitter.words.is_short else sentence
            splitter.at = passage.starts[sentence] if passage.count > first else start
            splitter.words.is_short |= was_short
            return False
        splitter.at = at
        splitter.text_number += at == end
    return True
