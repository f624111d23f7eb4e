from typing import Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument
from wordgrain.progress import note, note_unused


def run(
    vocab: Annotated[str, Argument(help="A bundled name, a path or a hub name.")],
    output: options.Folder,
    method: options.Method = None,
    dropout: options.Dropout = None,
    fit: options.Fit = None,
    pattern: options.Pattern = None,
    lowercase: options.Lowercase = None,
    revision: options.Revision = None,
    input_format: options.InputFormat = None,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Write a tokenizer.json that gives the same ids, where that format can express the method."""
    from wordgrain.cli.loading import load_tokenizer
    from wordgrain.io.options import InputOptions

    if field and fit is None:
        note_unused("--field", "without --fit")
    reader = InputOptions(input_format, field, encoding=encoding)
    tokenizer = load_tokenizer(
        vocab, method, dropout, fit, reader, pattern=pattern, lowercase=lowercase, revision=revision
    )
    tokenizer.export(output)
    note(f"wrote {output / 'tokenizer.json'}, with the method {tokenizer.method}")
