"""Batches of records for the lemmatizer: wrapped lines joined to paragraphs, and a job run on each."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from wordgrain.io.kernels.lines import PADDING
from wordgrain.io.options import InputOptions
from wordgrain.io.packed import Packed
from wordgrain.io.readers import read_records
from wordgrain.io.records import Records
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.tags import NUMBERS
from wordgrain.lemma.text.texts import Texts, texts_from
from wordgrain.lemma.text.wrapping import REACH, continuing_lines
from wordgrain.lemma.tools.recognising import noting_language
from wordgrain.threads import map_ahead, thread_count

_LONGEST_PARAGRAPH = 8 << 20  # bytes. A longer one is cut at a line's end.
_WORTH_THREADS = 1 << 18  # bytes of files


class Batch(NamedTuple):
    """The rows of `texts` are the records. A treebank has its words already, and no texts."""

    records: Records
    texts: Texts | None

    def sentences(self) -> list[list[str]]:
        """A treebank's forms."""
        return [sentence.forms for sentence in self.records.originals]

    def given_tags(self, lemmatizer: Lemmatizer) -> list[list[str | None]] | None:
        """The parts of speech that a CoNLL-U file has already."""
        sentences = self.records.originals
        if not lemmatizer.has_tags or not any(one.format == "conllu" for one in sentences):
            return None
        given = [[upos if upos in NUMBERS else None for upos, _ in sentence.tags()] for sentence in sentences]
        return given if any(map(any, given)) else None


def batch_of(records: Records) -> Batch:
    return Batch(records, None if records.kind == "words" else texts_from(records.texts))


def _joined(first: Packed, second: Packed) -> Packed:
    starts = [lines.bounds[0] for lines in (first, second)]
    parts = [lines.text[lines.bounds[0] : lines.bounds[-1]] for lines in (first, second)]
    bounds = np.concatenate([first.bounds[:-1] - starts[0], second.bounds - starts[1] + len(parts[0])])
    return Packed(np.concatenate([*parts, np.zeros(PADDING, np.uint8)]), bounds)


def _batch_of_lines(path: Path, number: int, lines: Packed, continues: np.ndarray) -> Batch:
    bounds = lines.bounds[np.r_[True, ~continues[:-1], True]] if continues.any() else lines.bounds
    return Batch(
        Records(path, "text", range(number, number + len(lines)), lines, lines), Texts(lines.text, bounds, lines.bounds)
    )


def _unwrapped(path: Path, blocks: Iterable[Records]) -> Iterator[Batch]:
    """The last lines of a block wait for the next. Those of a pipe do so only if some of them are wrapped."""
    lines, done, number = Packed(np.zeros(0, np.uint8), np.zeros(1, np.int64)), 0, 1  # `number` is that of lines[done].
    continues = np.zeros(0, bool)
    for block in blocks:
        if not block.lines or block.lines[0] != number + len(lines) - done:  # The file ends, or a bad line is left out.
            if done < len(lines):
                yield _batch_of_lines(path, number, lines[done:], continues[done:])
            if not isinstance(block.texts, Packed):
                yield batch_of(block)
                continue
            lines, done, number = lines[:0], 0, block.lines[0]
        assert isinstance(block.texts, Packed)
        lines = _joined(lines, block.texts)
        continues, past = continuing_lines(lines), len(lines)
        if (path.is_file() or continues[max(done, past - REACH) :].any()) and len(lines.text) < _LONGEST_PARAGRAPH:
            past = done + int(np.flatnonzero(~continues[done : max(past - REACH, done)]).max(initial=-1)) + 1
        if done < past:
            yield _batch_of_lines(path, number, lines[done:past], continues[done:past])
        kept = max(past - REACH, 0)
        lines, continues, done, number = lines[kept:], continues[kept:], past - kept, number + past - done


def read_batches(path: Path, options: InputOptions) -> Iterator[Batch]:
    records = read_records(path, options)
    may_be_wrapped = options.unit is None and options.format_of(path) == "text"
    return _unwrapped(path, records) if may_be_wrapped else map(batch_of, records)


def run_on_files[Result](
    job: Callable[[Batch, int | None], Result],
    lemmatizer: Lemmatizer,
    paths: Sequence[Path],
    options: InputOptions,
    threads: int | None = None,
) -> Iterator[Result]:
    """The job's results in order. It is told how many threads it may use itself.

    Files are read ahead, and each thread takes a batch. A pipe must be answered before it is read further.
    """
    read = itertools.chain.from_iterable(read_batches(path, options) for path in paths)
    batches = noting_language(read, lemmatizer.language, lambda batch: batch.records.texts)
    is_large = all(map(Path.is_file, paths)) and sum(path.stat().st_size for path in paths) > _WORTH_THREADS
    if is_large and lemmatizer.engine == "fast" and thread_count(threads) > 1:
        return map_ahead(lambda batch: job(batch, 1), batches, thread_count(threads))
    return (job(batch, threads) for batch in batches)
