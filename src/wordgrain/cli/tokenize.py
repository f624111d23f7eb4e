from typing import Annotated, Literal, get_args

from wordgrain.cli import options
from wordgrain.cli.declaring import Option, UsageError

_Format = Literal["pieces", "ids", "count", "jsonl", "parquet", "bin", "npy", "megatron"]


def run(
    files: options.Files = None,
    vocab: options.Vocab = "en",
    method: options.Method = None,
    format: Annotated[
        _Format | None,
        Option(help="By default pieces, or what the output's extension says."),
    ] = None,
    eod: Annotated[str | None, Option(help="For bin, npy and megatron: the token to put after each document.")] = None,
    no_eod: Annotated[bool, Option("--no-eod", help="For those: put nothing between documents.")] = False,
    output: options.Destination = None,
    add_special_tokens: Annotated[bool, Option(help="Apply the file's template, such as CLS and SEP.")] = True,
    parse_special: Annotated[bool, Option(help="Turn text that spells a special token into that token.")] = False,
    seed: Annotated[int | None, Option(help="Make dropout or sampling repeatable.")] = None,
    threads: options.Threads = None,
    dropout: options.Dropout = None,
    alpha: options.Alpha = None,
    fit: options.Fit = None,
    pattern: options.Pattern = None,
    lowercase: options.Lowercase = None,
    revision: options.Revision = None,
    subfolder: options.Subfolder = None,
    *,
    reader: options.RecordInput,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
) -> None:
    """Split text into subwords, one output record for each input record."""
    from wordgrain.cli import sharding
    from wordgrain.cli.loading import load_tokenizer
    from wordgrain.io.extensions import output_format
    from wordgrain.io.paths import expand
    from wordgrain.progress import note_unused
    from wordgrain.subword.corpora.streaming import FLAT_FORMATS, Tokenizing
    from wordgrain.subword.formats.storage import to_document
    from wordgrain.subword.model.methods import PLAIN_METHOD_OF

    folder, file = sharding.destination(output, files, scheduler, workers)
    kind = output_format(file, format, get_args(_Format)) or "pieces"
    if kind in FLAT_FORMATS and (output is None or (eod is not None) == no_eod):
        raise UsageError(f"the {kind} format needs -o FILE, and either --eod TOKEN or --no-eod")
    if kind not in FLAT_FORMATS and eod is not None:
        raise UsageError("--eod goes with --format bin, npy or megatron")
    if kind not in FLAT_FORMATS and no_eod:
        note_unused("--no-eod", f"on the format {kind}")
    paths = [] if folder else expand(files)
    reading = {"pattern": pattern, "lowercase": lowercase, "revision": revision, "subfolder": subfolder}
    tokenizer = load_tokenizer(vocab, method, {"dropout": dropout, "alpha": alpha}, fit, reader, **reading)
    if seed is not None and tokenizer.method not in PLAIN_METHOD_OF:
        note_unused("--seed", f"on the method {tokenizer.method}")
    settings = {"add_special_tokens": add_special_tokens, "parse_special": parse_special, "seed": seed}
    has_workers = folder is not None and sharding.are_many(files) and workers != 1
    job = Tokenizing(tokenizer, kind, eod, settings | {"threads": threads or (1 if has_workers else None)})
    if folder is None:
        job.write(paths, file, reader)
    else:
        identity = [to_document(tokenizer.vocabulary, tokenizer.inference), kind, eod, settings]
        sharding.run(job, files, folder, reader, identity, scheduler, workers)
