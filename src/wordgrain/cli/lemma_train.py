from pathlib import Path
from typing import Annotated, Any

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option
from wordgrain.progress import note


def _tuning(text: str) -> Any:
    return Option(help=text, rich_help_panel=options.TUNING)


def run(
    train: Annotated[list[Path], Argument(help="Treebanks: CoNLL-U, or TSV with a form and its lemma a row.")],
    output: options.Folder,
    dev: Annotated[Path | None, Option(help="Held-out data, to calibrate, pick an epoch and report on.")] = None,
    lexicon: Annotated[list[Path] | None, Option(help="A table of form, lemma and perhaps a tag. Repeatable.")] = None,
    frequencies: Annotated[Path | None, Option(help="A table of words with their counts, or raw text.")] = None,
    base: Annotated[str | None, Option(help="A fast model to adapt, such as en.")] = None,
    engine: Annotated[str, Option(help="fast, transformer or hybrid.")] = "fast",
    scheme: Annotated[str | None, _tuning("udpipe (the default), ixapipes, morpheus or morpheus-a.")] = None,
    backbone: Annotated[str | None, _tuning("An encoder's hub name or folder; by default XLM-R base.")] = None,
    method: Annotated[str | None, _tuning("The inference method; by default the backbone's own.")] = None,
    lossless: Annotated[bool | None, _tuning("Without it, labels are exactly the published ones.")] = None,
    batch_size: options.BatchSize = None,
    learning_rate: options.LearningRate = None,
    weight_decay: options.WeightDecay = None,
    checkpoints: Annotated[Path | None, _tuning("What a rerun resumes from; by default in the output.")] = None,
    tagger: Annotated[str | None, _tuning("For a hybrid: a trained transformer, to use as it is.")] = None,
    device: options.Device = None,
    epochs: Annotated[int | None, Option(min=1, help="Passes over the data.")] = None,
    seed: options.Seed = 0,
    language: Annotated[str | None, Option(help="A code such as es, for contractions; by default recognised.")] = None,
    *,
    reader: options.TreebankInput,
) -> None:
    """Train a lemmatizer on a treebank."""
    from wordgrain import Lemmatizer
    from wordgrain.lemma.storage import check_destination
    from wordgrain.lemma.tools.evaluation import Outcome, predict
    from wordgrain.lemma.training import remove_checkpoints
    from wordgrain.lemma.treebank import pairs_of, read_file

    check_destination(output, engine)
    gold = None if dev is None else read_file(dev, reader)
    is_fine_tuned = engine != "fast" and tagger is None
    lemmatizer = Lemmatizer.train(
        train,
        None if gold is None else pairs_of(gold),
        engine=engine,
        lexicon=lexicon or None,
        frequencies=frequencies,
        base=base,
        scheme=scheme,
        backbone=backbone,
        method=method,
        lossless=lossless,
        batch_size=batch_size,
        learning_rate=learning_rate,
        weight_decay=weight_decay,
        checkpoints=checkpoints or (output / "checkpoints" if is_fine_tuned else None),
        tagger=tagger,
        device=device,
        epochs=epochs,
        seed=seed,
        language=language,
        input_format=reader.format,
        encoding=reader.encoding,
        verbose=True,
    )
    lemmatizer.save(output)
    if checkpoints is None and is_fine_tuned:
        remove_checkpoints(output / "checkpoints")
    if gold is not None:
        note(f"lemma accuracy on {dev}: {Outcome(gold, predict(lemmatizer, gold)).words.mean():.2%}")
    note(f"saved the model in {output}")
