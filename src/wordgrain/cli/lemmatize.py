from typing import Annotated, Literal

from typer import Option

from wordgrain.cli import options


def run(
    files: options.Files = None,
    model: options.Model = "en",
    format: Annotated[
        Literal["text", "tsv", "csv", "conllu", "jsonl"] | None,
        Option(help="By default that of the output's extension, or of the input."),
    ] = None,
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
    """Give each word its lemma. In CoNLL-U, only the LEMMA column changes."""
    from wordgrain import Lemmatizer, WordgrainError
    from wordgrain.files import refuse_overwriting, writing
    from wordgrain.lemma.output import Writer
    from wordgrain.reading import InputOptions, expand, format_by_extension
    from wordgrain.records import read_records

    paths, reader = expand(files), InputOptions(input_format, field, unit, encoding, on_error == "skip")
    formats = sorted({reader.format_of(path) for path in paths})
    named = format_by_extension(output or "")
    kind = format or (named if named != "text" else None) or (formats[0] if len(formats) == 1 else None)
    if kind is None:
        raise WordgrainError(f"the inputs are {' and '.join(formats)}; choose one output format with --format")
    loses_nothing = kind in ("conllu", "jsonl") and [kind] == formats and len(paths) == 1 and not reader.skip_errors
    refuse_overwriting(output, [dictionary, *([] if loses_nothing else paths)])
    writer = Writer(Lemmatizer.load(model, dictionary=dictionary, device=device, revision=revision), kind)
    with writing(output) as stream:
        for path in paths:
            for records in read_records(path, reader):
                stream.write(writer.render(records).encode(errors="backslashreplace"))
                stream.flush()
    options.report_skipped(reader)
