import itertools
from typing import Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Option


def run(
    files: options.Files = None,
    model: options.Model = "en",
    by_file: Annotated[bool, Option("--by-file", help="A list for each file, not one for all.")] = False,
    upos: options.Upos = None,
    by_upos: Annotated[bool, Option("--by-upos", help="Count a lemma apart for each part of speech.")] = False,
    caseless: Annotated[bool, Option("--caseless", help="Put lemmas and forms into lower case.")] = False,
    per_million: Annotated[bool, Option("--per-million", help="Add the count in a million words.")] = False,
    format: options.RowFormat = None,
    dictionary: options.DictionaryFile = None,
    output: options.Output = None,
    device: options.Device = None,
    revision: options.Revision = None,
    threads: options.Threads = None,
    *,
    reader: options.RecordInput,
) -> None:
    """List lemmas by frequency, with their forms and the lowest confidence. Punctuation is left out."""
    from wordgrain import Lemmatizer
    from wordgrain.display.terminal import row_format, write_rows
    from wordgrain.io.paths import expand
    from wordgrain.lemma.tools.batches import run_on_files
    from wordgrain.lemma.tools.counting import Counting
    from wordgrain.lemma.tools.output import chosen_tags, require_tags

    paths, kind = expand(files), row_format(output, format)
    lemmatizer = Lemmatizer.load(
        model, dictionary=dictionary, device=device, revision=revision, encoding=reader.encoding, warm=False
    )
    if by_upos:
        require_tags(lemmatizer, "--by-upos")
    counting = Counting(lemmatizer, chosen_tags(lemmatizer, upos), by_upos, caseless)
    is_shown = [by_file, True, by_upos, True, True, True, per_million]
    columns = ["file", "lemma", "upos", "count", "forms", "lowest_confidence", "per_million"]
    rows = [
        list(itertools.compress([str(group[0]), *row[:-1], round(row.per_million, 2)], is_shown))
        for group in ([[path] for path in paths] if by_file else [paths])
        for row in counting.frequencies(run_on_files(counting.tally, lemmatizer, group, reader, threads))
    ]
    write_rows(output, kind, list(itertools.compress(columns, is_shown)), rows, reader.csv_mark)
