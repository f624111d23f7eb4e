import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Option


def run(
    train: Annotated[Path, Option(help="The treebank to train on.")],
    dev: Annotated[Path, Option(help="The treebank that picks epochs and settings.")],
    test: Annotated[Path, Option(help="The treebank to report on.")],
    output: options.Folder,
    ood: Annotated[Path | None, Option(help="A second one to report on, from another domain.")] = None,
    backbone: Annotated[list[str] | None, Option(help="A hub name or a folder; by default XLM-R base.")] = None,
    scheme: Annotated[list[str] | None, Option(help="By default udpipe, ixapipes and morpheus.")] = None,
    method: Annotated[list[str] | None, Option(help="An inference method; by default the backbone's own.")] = None,
    grid: Annotated[Literal["default", "paper"], Option(help="One good setting, or the paper's 48.")] = "default",
    epochs: Annotated[int | None, Option(min=1, help="In place of the grid's.")] = None,
    batch_size: options.BatchSize = None,
    learning_rate: options.LearningRate = None,
    weight_decay: options.WeightDecay = None,
    lossless: Annotated[bool, Option(help="Without it, labels are exactly the published ones.")] = True,
    seed: options.Seed = 0,
    device: options.Device = None,
    *,
    reader: options.TreebankInput,
) -> None:
    """Compare label schemes with a transformer, as the lemma paper does. Finished runs are not repeated."""
    from wordgrain.io.writing import print_text
    from wordgrain.lemma.settings import Settings
    from wordgrain.lemma.study import measuring, report, runs
    from wordgrain.lemma.treebank import read_file

    fixed = {"epochs": epochs, "batch_size": batch_size, "learning_rate": learning_rate, "weight_decay": weight_decay}
    values = runs.GRIDS[grid] | {name: [value] for name, value in fixed.items() if value is not None}
    methods: Sequence[str | None] = method or (None,)
    systems = itertools.product(backbone or [Settings.backbone], scheme or runs.PAPER_SCHEMES, methods)
    bases = [runs.without_own_method(Settings(*system, lossless, seed=seed)) for system in systems]
    planned = [settings for base in bases for settings in runs.settings_of(base, values)]
    sets = {name: read_file(path, reader) for name, path in {"test": test, "ood": ood}.items() if path}
    study = runs.Study(output, read_file(train, reader), read_file(dev, reader), device)
    names = list(dict.fromkeys(map(study.run, planned)))
    print_text(report.write(output, measuring.measure(study, names, sets)))
