from typing import Annotated

from typer import Argument

from wordgrain.cli import options
from wordgrain.progress import note


def run(
    vocab: Annotated[str, Argument(help="A bundled name, a path or a hub name.")],
    output: options.Folder,
    method: options.Method = None,
    dropout: options.Dropout = None,
    fit: options.Fit = None,
    pattern: options.Pattern = None,
    lowercase: options.Lowercase = None,
    revision: options.Revision = None,
) -> None:
    """Write a tokenizer.json that gives the same ids, where that format can express the method."""
    from wordgrain.cli.loading import load_tokenizer

    tokenizer = load_tokenizer(vocab, method, dropout, fit, pattern=pattern, lowercase=lowercase, revision=revision)
    tokenizer.export(output)
    note(f"wrote {output / 'tokenizer.json'}, with the method {tokenizer.method}")
