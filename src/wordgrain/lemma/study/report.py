"""A study's results as the lemma paper's Tables 3 to 7."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from wordgrain.display.markup import Cell, Sheet, latex_table, markdown_table
from wordgrain.io.writing import write_bytes, write_json
from wordgrain.lemma.study.measuring import MEASURES

_LEGEND = "Accuracy by labels is the paper's measure; only accuracy by lemmas compares across schemes"
_SUBSETS = {"word": "", "sentence": "", "inv": " seen", "oov": " unseen"}


def _sheet(title: str, columns: list[str], rows: Iterable[Sequence[object]], names: int) -> Sheet:
    def text(value: object) -> str:
        return "" if value is None else f"{value:.4f}" if isinstance(value, float) else str(value)

    return Sheet(title, columns, [[Cell(text(value)) for value in row] for row in rows], names)


def _names(results: dict[str, Any]) -> dict[str, str]:
    """Each system by whatever sets it apart from the others."""
    parts = {
        one["system"]: (one["settings"]["scheme"], one["settings"]["backbone"], one["method"])
        for one in results["systems"]
    }
    differ = [not at or len({own[at] for own in parts.values()}) > 1 for at in range(3)]
    return {system: ", ".join(own[at] for at in range(3) if differ[at]) for system, own in parts.items()}


def _accuracy(results: dict[str, Any], title: str, subsets: Sequence[str]) -> Sheet:
    names, keys = _names(results), [(measure, subset) for measure in MEASURES for subset in subsets]
    columns = ["System", "Set", *(f"{measure.capitalize()}s{_SUBSETS[subset]}" for measure, subset in keys)]
    extra = ["right_by_another_label"] * ("word" in subsets)
    rows = (
        [names[one["system"]], name, *(own[measure][f"{subset}_accuracy"] for measure, subset in keys)]
        + [own[key] for key in extra]
        for one in results["systems"]
        for name, own in one["sets"].items()
    )
    return _sheet(title, columns + [key.replace("_", " ").capitalize() for key in extra], rows, 2)


def sheets(results: dict[str, Any]) -> Iterator[Sheet]:
    labels, names = results["labels"], _names(results)
    counts = ([one["scheme"], one["labels"], one["files"][0]["labels"]] for one in labels)
    yield _sheet("Table 3: labels", ["Scheme", "In all files", "In train"], counts, 1)
    yield _accuracy(results, "Table 4: word accuracy", ["word"])
    yield _accuracy(results, "Table 5: sentence accuracy", ["sentence"])
    yield _accuracy(results, "Table 6: word accuracy on forms seen and unseen in training", ["inv", "oov"])
    keys = ("unseen_forms", "unseen_lemmas", "unseen_labels", "reachable")
    shares = (
        [one["scheme"], file["file"], *(None if file[key] is None else f"{file[key]:.2%}" for key in keys)]
        for one in labels
        for file in one["files"][2:]
    )
    columns = ["Scheme", "Set", "Forms", "Lemmas", "Labels", "Reachable"]
    yield _sheet("Table 7: what training never showed", columns, shares, 2)
    if results["mcnemar"]:
        tests = (
            [names[test["first"]], names[test["second"]], test["set"], f"{test['measure']}s"]
            + [test["words"]["only_model"], test["words"]["only_against"]]
            + [f"{test[unit]['p_value']:.2g}" for unit in ("words", "sentences")]
            for test in results["mcnemar"]
        )
        columns = ["First", "Second", "Set", "By", "Only first right", "Only second right", "p, words", "p, sentences"]
        yield _sheet("McNemar's test", columns, tests, 4)
    varied = ("batch_size", "weight_decay", "learning_rate", "epochs", "seed")
    chosen = (
        [names[one["system"]], one["runs"], *(f"{one['settings'][key]:g}" for key in varied), *one["dev"].values()]
        for one in results["systems"]
    )
    columns = ["System", "Runs", "Batch", "Weight decay", "Learning rate", "Epochs", "Seed", "Dev accuracy", "Dev loss"]
    yield _sheet("The settings chosen on dev", columns, chosen, 1)


def write(folder: Path, results: dict[str, Any]) -> str:
    """Write `study.md`, `study.tex` and `study.json`, and return the Markdown."""
    markdown = "\n".join([*map(markdown_table, sheets(results)), f"{_LEGEND}.\n"])
    write_bytes(folder / "study.md", markdown.encode())
    write_bytes(folder / "study.tex", "\n".join(latex_table(sheet, _LEGEND) for sheet in sheets(results)).encode())
    write_json(folder / "study.json", results, indent=2)
    return markdown
