from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option
from wordgrain.progress import note, note_unused


def run(
    vocab: Annotated[str, Argument(help="A bundled name, a path or a hub name.")],
    output: Annotated[Path, Option("-o", "--output", help="The folder to write; for tiktoken, the rank file.")],
    format: Annotated[Literal["huggingface", "tiktoken"], Option(help="The library to write for.")] = "huggingface",
    method: options.Method = None,
    dropout: options.Dropout = None,
    fit: options.Fit = None,
    pattern: options.Pattern = None,
    lowercase: options.Lowercase = None,
    revision: options.Revision = None,
    subfolder: options.Subfolder = None,
    input_format: options.InputFormat = None,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a tokenizer.json or a rank file that gives the same ids, where that format can express the method."""
    from wordgrain.cli.loading import load_tokenizer
    from wordgrain.io.options import InputOptions

    if field and fit is None:
        note_unused("--field", "without --fit")
    reader = InputOptions(input_format, field, encoding=encoding)
    reading = {"pattern": pattern, "lowercase": lowercase, "revision": revision, "subfolder": subfolder}
    tokenizer = load_tokenizer(vocab, method, {"dropout": dropout}, fit, reader, **reading)
    tokenizer.export(output, format)
    written = f"{output} and {output}.json" if format == "tiktoken" else output / "tokenizer.json"
    note(f"wrote {written}, with the method {tokenizer.method}")
