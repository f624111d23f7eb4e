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
    tags: Annotated[bool, Option("--tags", help="Add each word's part of speech and features.")] = False,
    terms: Annotated[bool, Option("--terms", help="Give caseless terms for search, without punctuation.")] = False,
    dictionary: options.DictionaryFile = None,
    output: options.Destination = None,
    device: options.Device = None,
    revision: options.Revision = None,
    threads: options.Threads = None,
    *,
    reader: options.RecordInput,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
) -> None:
    """Give each word its lemma. In CoNLL-U, only the LEMMA column changes, and with --tags empty UPOS and FEATS."""
    from wordgrain import Lemmatizer
    from wordgrain.cli import sharding
    from wordgrain.io.digests import file_digest
    from wordgrain.io.extensions import output_format
    from wordgrain.io.ledger import will_update
    from wordgrain.io.options import FORMATS
    from wordgrain.io.paths import expand
    from wordgrain.lemma.storage import locate
    from wordgrain.lemma.tools.output import Lemmatizing

    folder, file = sharding.destination(output, files, scheduler, workers)
    kind, paths = output_format(file, format, FORMATS), [] if folder else expand(files)
    source = locate(model, revision)
    lemmatizer = Lemmatizer.load(source, dictionary=dictionary, device=device, encoding=reader.encoding, warm=False)
    job = Lemmatizing(lemmatizer, kind, with_tags=tags, as_terms=terms, threads=threads or (1 if folder else None))
    if folder is not None:
        identity = [
            kind,
            tags,
            terms,
            lemmatizer.dictionary,
            *map(file_digest, sorted(filter(Path.is_file, source.iterdir()))),
        ]
        workers = workers or (None if lemmatizer.engine == "fast" else 1)  # A transformer takes all cores itself.
        sharding.run(job, files, folder, reader, identity, scheduler, workers)
        return
    if file is not None and job.can_update(paths, file, reader):
        job.is_in_place = True
        will_update(file)
    job.write(paths, file, reader)
