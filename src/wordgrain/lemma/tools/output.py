"""Lemmatizing records, and writing them in any format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wordgrain.errors import WordgrainError, choose, shown
from wordgrain.io.options import InputOptions, Style
from wordgrain.io.records import Records
from wordgrain.io.writing import is_stream, writing
from wordgrain.lemma import tags
from wordgrain.lemma.lemmatizer import Lemmatizer
from wordgrain.lemma.tools.batches import run_on_files
from wordgrain.lemma.tools.columns import FEATS, LEMMAS, TERMS, UPOS, Columns
from wordgrain.lemma.tools.rendering import Renderer


def require_tags(lemmatizer: Lemmatizer, option: str) -> None:
    if not lemmatizer.has_tags:
        raise WordgrainError(f"this model has no parts of speech; leave {option} out, or train it on CoNLL-U with UPOS")


def chosen_tags(lemmatizer: Lemmatizer, upos: list[str] | None) -> list[str]:
    """The values of --upos, checked."""
    if upos:
        require_tags(lemmatizer, "--upos")
    return [choose(name.upper(), tags.UPOS, "part of speech") for name in upos or ()]


@dataclass
class Lemmatizing:
    """Files of text to one file of the format `kind`, which by default is that of the input."""

    lemmatizer: Lemmatizer
    kind: str | None
    is_in_place: bool = False  # The output replaces the one input, and is saved as that was.
    with_tags: bool = False
    as_terms: bool = False
    threads: int | None = None

    def __post_init__(self) -> None:
        if self.with_tags and self.as_terms:
            raise WordgrainError("a term has no tags, since it depends on no context; leave out --tags or --terms")
        if self.with_tags:
            require_tags(self.lemmatizer, "--tags")

    def format_for(self, path: Path, options: InputOptions) -> str:
        return self.kind or options.format_of(path)

    def files(self, output: Path) -> list[Path]:
        return [output]

    def can_update(self, paths: Sequence[Path], output: Path, options: InputOptions) -> bool:
        """Whether the output is the one input, in a format that keeps all that the input has."""
        if len(paths) > 1 or not (paths[0].is_file() and output.is_file()) or is_stream(output):
            return False
        kind = options.format_of(paths[0])
        keeps_all = (
            kind in ("conllu", "jsonl") and kind == self.format_for(paths[0], options) and not options.skip_errors
        )
        return keeps_all and output.samefile(paths[0])

    def write(self, paths: Sequence[Path], output: Path | None, options: InputOptions) -> None:
        kinds = sorted({self.format_for(path, options) for path in paths})
        if len(kinds) > 1:
            raise WordgrainError(f"the inputs are {' and '.join(kinds)}; choose one output format with --format")
        if self.as_terms and kinds == ["conllu"]:
            raise WordgrainError("CoNLL-U has no place for terms; choose another format with --format")
        added = [TERMS] if self.as_terms else [LEMMAS, *[UPOS, FEATS] * self.with_tags]
        renderer, is_first = Renderer(self.lemmatizer, kinds[0], added), True
        batches = run_on_files(renderer.prepare, self.lemmatizer, paths, options, self.threads)
        if kinds == ["parquet"]:
            _write_parquet(batches, output)
            return
        with writing(output) as stream:
            for records, prepared in batches:
                text, style = renderer.render(records, prepared), options.style
                if self.is_in_place and style is not None:
                    stream.write(style.mark * is_first + _as_saved(text, style, records))
                else:
                    is_table = kinds[0] == "csv" or (kinds[0] == "tsv" and records.table is not None)
                    stream.write(options.csv_mark * (is_first and is_table) + text.encode(errors="backslashreplace"))
                is_first = False
                stream.flush()


def _write_parquet(batches: Iterator[tuple[Records, Columns]], output: Path | None) -> None:
    from wordgrain.io.columns import word_column
    from wordgrain.io.parquet import writing_parquet

    with writing_parquet(output) as append:
        for records, columns in batches:
            append(records, {name: word_column(rows, records.nulls()) for name, rows in columns.items()})


def _as_saved(text: str, style: Style, records: Records) -> bytes:
    """Text in the encoding of the file that it updates. CoNLL-U has kept its own line ends."""
    try:
        return (text.replace("\n", "\r\n") if style.has_crlf and records.kind == "jsonl" else text).encode(
            style.encoding
        )
    except UnicodeEncodeError as error:
        character = shown(error.object[error.start])
        raise WordgrainError(
            f"{records.path}: {style.encoding} has no {character} for a lemma; write elsewhere"
        ) from None
