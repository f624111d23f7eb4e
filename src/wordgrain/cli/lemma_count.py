from typing import Annotated

from typer import Option

from wordgrain.cli import options


def run(
    files: options.Files = None,
    model: options.Model = "en",
    by_file: Annotated[bool, Option("--by-file", help="A list for each file, not one for all.")] = False,
    format: options.RowFormat = None,
    dictionary: options.DictionaryFile = None,
    output: options.Output = None,
    device: options.Device = None,
    revision: options.Revision = None,
    input_format: options.InputFormat = None,
    field: options.Field = None,
    unit: options.Unit = "line",
    encoding: options.Encoding = "utf-8",
    on_error: options.OnError = "stop",
) -> None:
    """List lemmas by frequency, with their forms and the lowest confidence. Punctuation is left out."""
    from wordgrain import Lemmatizer
    from wordgrain.cli.display import write_rows
    from wordgrain.files import refuse_overwriting
    from wordgrain.lemma.frequencies import count_lemmas
    from wordgrain.reading import InputOptions, expand
    from wordgrain.records import read_records

    paths, reader = expand(files), InputOptions(input_format, field, unit, encoding, on_error == "skip")
    refuse_overwriting(output, [*paths, dictionary])
    lemmatizer = Lemmatizer.load(model, dictionary=dictionary, device=device, revision=revision, encoding=encoding)
    rows = [
        [*[str(group[0])] * by_file, *row[:3], round(row.lowest_confidence, 4)]
        for group in ([[path] for path in paths] if by_file else [paths])
        for row in count_lemmas(lemmatizer, (records for path in group for records in read_records(path, reader)))
    ]
    write_rows(output, format, [*["file"] * by_file, "lemma", "count", "forms", "lowest_confidence"], rows)
    options.report_skipped(reader)
