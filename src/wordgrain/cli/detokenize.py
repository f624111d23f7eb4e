import re
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Option, UsageError


def _range(text: str) -> slice:
    if not (parsed := re.fullmatch(r"(\d*)(:?)(\d*)", text)) or not text:
        raise UsageError("--documents takes a number, or START:END with END left out of the range")
    start = int(parsed[1] or 0)
    if parsed[3] and int(parsed[3]) < start:
        raise UsageError("in --documents, END must not come before START")
    return slice(start, int(parsed[3]) if parsed[3] else None if parsed[2] else start + 1)


def run(
    files: options.Files = None,
    vocab: options.Vocab = "en",
    format: Annotated[
        Literal["text", "jsonl"] | None, Option(help="By default text, or jsonl for such an output.")
    ] = None,
    documents: Annotated[str, Option(help="Only these records of each file, as N or START:END, from 0.")] = ":",
    field: Annotated[str, Option(help="For jsonl: the field that gets the text.")] = "text",
    output: options.Output = None,
    skip_special_tokens: Annotated[bool, Option(help="Leave special tokens out.")] = False,
    pattern: options.Pattern = None,
    revision: options.Revision = None,
    subfolder: options.Subfolder = None,
    input_format: Annotated[
        Literal["ids", "jsonl", "bin", "npy"] | None, Option(help="Overrides the extension.")
    ] = None,
    on_error: options.OnError = "stop",
) -> None:
    """Turn the ids, jsonl, bin or npy output of tokenize back into text."""
    from wordgrain import Tokenizer
    from wordgrain.io.extensions import output_format
    from wordgrain.io.ledger import will_read
    from wordgrain.io.options import InputOptions
    from wordgrain.io.paths import expand
    from wordgrain.io.writing import writing
    from wordgrain.progress import note_unused
    from wordgrain.subword.corpora.id_files import companions, is_id_file
    from wordgrain.subword.corpora.streaming import decode_file, write_texts

    as_json = output_format(output, format, ("text", "jsonl")) == "jsonl"
    if field != "text" and not as_json:
        note_unused("--field", "on the format text")
    wanted, paths, reader = _range(documents), expand(files), InputOptions(field=field, skip_errors=on_error == "skip")
    beside = {file for path in paths if is_id_file(path) for file in companions(path)}
    for companion in beside:
        will_read(companion)
    paths = [path for path in paths if path not in beside]
    tokenizer = Tokenizer.load(vocab, pattern=pattern, revision=revision, subfolder=subfolder)
    batches = (
        texts
        for path in paths
        for texts in decode_file(tokenizer, path, input_format, reader, wanted, skip_special_tokens)
    )
    with writing(output) as stream:
        write_texts(stream, batches, field, as_json=as_json)
    reader.report_skipped()
