from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option, UsageError
from wordgrain.progress import note


def _path_for(output: Path, size: int) -> Path:
    """`vocab.json.gz` gives `vocab-8000.json.gz`."""
    from wordgrain.io.paths import uncompressed

    stem = uncompressed(output).stem
    return output.with_name(f"{stem}-{size}{output.name.removeprefix(stem)}")


def run(
    corpus: Annotated[list[Path], Argument(help="Files or folders of text; - for standard input.")],
    output: Annotated[Path, Option("-o", "--output", help="With several sizes, each is added to the name.")],
    algorithm: Annotated[
        Literal["bpe", "wordpiece", "unigram", "sage", "grain"] | None,
        Option(help="By default grain; or with a base, bpe."),
    ] = None,
    size: Annotated[list[int], Option(help="Tokens, special ones included. May be repeated.")] = [32768],  # noqa: B006
    weight: Annotated[list[float] | None, Option(help="Multiplies a corpus's counts. One for each, in order.")] = None,
    base: Annotated[str | None, Option(help="A BPE vocabulary to extend. Its ids stay.")] = None,
    dial: Annotated[
        float | None, Option(help="For grain: 0 gives the shortest output, and more follows morphs.")
    ] = None,
    pattern: Annotated[str | None, Option(help="Splits text: an encoding's name, or a regular expression.")] = None,
    normalize: Annotated[str | None, Option(help="NFC composes letters with their accents first.")] = None,
    digits: Annotated[int | None, Option(help="The most digits in one token.")] = None,
    bos: Annotated[str | None, Option(help="A special token to put before each text.")] = None,
    eos: Annotated[str | None, Option(help="A special token to put after each text.")] = None,
    pad: Annotated[str | None, Option(help="A special token for padding.")] = None,
    reserved: Annotated[int, Option(min=0, help="So many special tokens are set aside for later use.")] = 0,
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

    if weight and len(weight) != len(corpus):
        raise UsageError(f"there are {len(weight)} weights for {len(corpus)} corpora; give one for each, in order")
    parts = [Texts(read_texts(expand([one]), reader)) for one in corpus]
    size = list(dict.fromkeys(size))
    targets = [_path_for(output, one) if len(size) > 1 else output for one in size]
    for target in targets:
        check_tokenizer_name(target)
        check_writable(target)
    tokenizers = Tokenizer.train(
        dict(zip(parts, weight or [1.0] * len(parts), strict=True)),
        algorithm,
        size,
        base=base,
        dial=dial,
        pattern=pattern,
        normalize=normalize,
        digits=digits,
        special_tokens=special_token or (),
        reserved=reserved,
        bos=bos,
        eos=eos,
        pad=pad,
        prefix_space=prefix_space,
        seed=seed,
        sample_lines=sample_lines,
        verbose=True,
    )
    for tokenizer, target in zip(tokenizers, targets, strict=True):
        tokenizer.save(target)
        note(f"wrote {target}: {tokenizer.vocab_size:,} tokens; for other libraries, run vocab export on it")
