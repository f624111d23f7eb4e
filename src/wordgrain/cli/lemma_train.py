from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordgrain.cli import options


def run(
    train: Annotated[list[Path], Argument(help="Treebanks: CoNLL-U, or TSV with a form and its lemma a row.")],
    output: options.Folder,
    dev: Annotated[Path | None, Option(help="Held-out data, to calibrate the confidence and report on.")] = None,
    engine: Annotated[str, Option(help="The kind of model.")] = "fast",
    scheme: Annotated[str | None, Option(hidden=True)] = None,
    backbone: Annotated[str | None, Option(hidden=True)] = None,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the data.")] = None,
    seed: options.Seed = 0,
    language: Annotated[str | None, Option(help="A code such as es, for contractions; by default recognised.")] = None,
    input_format: options.InputFormat = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Train a lemmatizer on a treebank."""
    from wordgrain import Lemmatizer
    from wordgrain.files import check_writable
    from wordgrain.lemma.evaluation import Outcome, predict
    from wordgrain.lemma.lemmatizer import DESCRIPTION_FILE
    from wordgrain.lemma.treebank import read_file
    from wordgrain.reading import InputOptions

    check_writable(output / DESCRIPTION_FILE)
    lemmatizer = Lemmatizer.train(
        train,
        dev,
        engine=engine,
        scheme=scheme,
        backbone=backbone,
        epochs=epochs,
        seed=seed,
        language=language,
        input_format=input_format,
        encoding=encoding,
        verbose=True,
    )
    lemmatizer.save(output)
    if dev is not None:
        gold = read_file(dev, InputOptions(input_format, encoding=encoding))
        options.note(f"lemma accuracy on {dev}: {Outcome(gold, predict(lemmatizer, gold)).words.mean():.2%}")
    options.note(f"saved the model in {output}")
