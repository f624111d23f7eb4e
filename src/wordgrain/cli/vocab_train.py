from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option
from wordgrain.progress import note


def _path_for(output: Path, size: int) -> Path:
    """`vocab.json.gz` gives `vocab-8000.json.gz`."""
    from wordgrain.io.paths import uncompressed

    stem = uncompressed(output).stem
    return output.with_name(f"{stem}-{size}{output.name.removeprefix(stem)}")


def run(
    corpus: Annotated[list[Path], Argument(help="Files or folders of text; - for standard input.")],
    output: Annotated[Path, Option("-o", "--output", help="With several sizes, each is added to the name.")],
    algorithm: Annotated[Literal["bpe", "wordpiece", "unigram", "sage", "grain"], Option()] = "grain",
    size: Annotated[list[int], Option(help="Tokens, special ones included. May be repeated.")] = [32768],  # noqa: B006
    special_token: Annotated[
        list[str] | None, Option("--special-token", "--special-tokens", help="May be repeated.")
    ] = None,
    prefix_space: Annotated[bool, Option(help="Put a space before each text, as the tokenizer paper does.")] = False,
    seed: options.Seed = 0,
    sample_lines: Annotated[int, Option(min=1, help="For sage: how many lines it learns from.")] = 1_000_000,
    *,
    reader: options.RecordInput,
) -> None:
    """Train a byte-level vocabulary. An interrupted sage run resumes when it is started again."""
    from wordgrain import Tokenizer
    from wordgrain.io.arguments import Texts
    from wordgrain.io.extensions import check_tokenizer_name
    from wordgrain.io.paths import expand
    from wordgrain.io.readers import read_texts
    from wordgrain.io.writing import check_writable

    paths = expand(corpus)
    size = list(dict.fromkeys(size))
    targets = [_path_for(output, one) if len(size) > 1 else output for one in size]
    for target in targets:
        check_tokenizer_name(target)
        check_writable(target)
    tokenizers = Tokenizer.train(
        Texts(read_texts(paths, reader)),
        algorithm,
        size,
        special_tokens=special_token or (),
        prefix_space=prefix_space,
        seed=seed,
        sample_lines=sample_lines,
        verbose=True,
    )
    for tokenizer, target in zip(tokenizers, targets, strict=True):
        tokenizer.save(target)
        note(f"wrote {target}: {tokenizer.vocab_size:,} tokens; for other libraries, run vocab export on it")
