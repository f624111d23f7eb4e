from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Option


def run(
    files: options.Files = None,
    model: options.Model = "en",
    format: Annotated[
        Literal["text", "tsv", "csv", "conllu", "jsonl", "parquet"] | None,
        Option(help="By default that of the output's extension, or of the input."),
    ] = None,
    dictionary: options.DictionaryFile = None,
    output: options.Destination = None,
    device: options.Device = None,
    revision: options.Revision = None,
    *,
    reader: options.RecordInput,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
) -> None:
    """Give each word its lemma. In CoNLL-U, only the LEMMA column changes."""
    from wordgrain import Lemmatizer
    from wordgrain.cli import sharding
    from wordgrain.io.digests import file_digest
    from wordgrain.io.options import format_by_extension
    from wordgrain.io.paths import expand
    from wordgrain.io.writing import refuse_overwriting
    from wordgrain.lemma.storage import locate
    from wordgrain.lemma.tools.output import Lemmatizing

    folder, file = sharding.destination(output, files, scheduler)
    paths = expand(files)
    named, source = format_by_extension(file or ""), locate(model, revision)
    lemmatizer = Lemmatizer.load(source, dictionary=dictionary, device=device, encoding=reader.encoding, warm=False)
    job = Lemmatizing(lemmatizer, format or (named if named != "text" else None))
    if folder is not None:
        parts = [*sorted(filter(Path.is_file, source.iterdir())), *filter(None, [dictionary])]
        workers = workers or (None if lemmatizer.engine == "fast" else 1)  # A transformer takes all cores itself.
        sharding.run(job, files, folder, reader, [job.kind, *map(file_digest, parts)], scheduler, workers, parts)
    else:
        kind = job.format_for(paths[0], reader)
        keeps_all = kind in ("conllu", "jsonl") and kind == reader.format_of(paths[0]) and not reader.skip_errors
        refuse_overwriting(file, [dictionary, *([] if keeps_all and len(paths) == 1 else paths)])
        job.write(paths, file, reader)
