import json
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option

if TYPE_CHECKING:
    from rich.table import Table

    from wordgrain import Lemmatizer
    from wordgrain.io.conllu import Sentence
    from wordgrain.io.options import InputOptions
    from wordgrain.lemma.tools.evaluation import Outcome

_SUBSETS = {"word": "Words", "inv": "  seen in training", "oov": "  unseen", "sentence": "Sentences"}
_RAW = {"token_f1": "Tokens", "sentence_f1": "Sentences", "word_f1": "Words", "lemma_f1": "Lemmas", "upos_f1": "UPOS"}
_TAGGED = {"content_accuracy": "Content words", "upos_accuracy": "Parts of speech", "feats_accuracy": "Features"}


def _system(source: str, reader: InputOptions, **settings: Any) -> Lemmatizer | list[Sentence]:
    """A model, or the sentences of another tool's output."""
    from wordgrain import Lemmatizer
    from wordgrain.io.conllu import read_sentences
    from wordgrain.io.extensions import format_by_extension
    from wordgrain.progress import note_unused

    is_output = Path(source).is_fifo() or source == "-" or format_by_extension(source) in ("conllu", "tsv")
    if is_output and not Path(source).is_dir():
        if settings.get("dictionary") is not None:
            note_unused("--dictionary", f"on {source}, which has its lemmas already")
        return list(read_sentences(Path(source), reader))
    return Lemmatizer.load(source, encoding=reader.encoding, **settings)


def _outcome(name: str, system: Lemmatizer | list[Sentence], gold: list[Sentence]) -> Outcome:
    from wordgrain.lemma.tools.evaluation import Outcome, predict, read_predictions

    return Outcome(
        gold, read_predictions(Path(name), system, gold) if isinstance(system, list) else predict(system, gold)
    )


def _raw_scores(system: Lemmatizer | list[Sentence], path: Path, gold: list[Sentence]) -> dict[str, Any]:
    from wordgrain.lemma.tools.raw_evaluation import cut_and_analyze, raw_scores, running_text

    return raw_scores(
        path, gold, system if isinstance(system, list) else cut_and_analyze(system, [running_text(path, gold)])
    )


def _raw_tables(name: str, scores: dict[str, Any]) -> Iterator[Table]:
    from wordgrain.display.terminal import new_table

    systems = [scores, *[scores.get("against")] * ("against" in scores)]
    table = new_table("", *["F1", "Against"][: len(systems)], title=name, numbers_from=1)
    for key, label in _RAW.items():
        table.add_row(label, *("" if not own or own[key] is None else f"{own[key]:.2%}" for own in systems))
    yield table


def _tables(name: str, scores: dict[str, Any]) -> Iterator[Table]:
    from wordgrain.display.terminal import new_table, plain

    other = scores.get("against")
    table = new_table(
        "", "Count", "Accuracy", "95% interval", *["Against", "McNemar's p"] * bool(other), title=name, numbers_from=1
    )
    for key, label in _SUBSETS.items():
        if scores[f"{key}_count"]:
            row = [label, f"{scores[f'{key}_count']:,}", f"{scores[f'{key}_accuracy']:.2%}"]
            row.append("{:.2%} to {:.2%}".format(*scores[f"{key}_interval"]))
            if other and key in ("word", "sentence"):
                row += [f"{other[f'{key}_accuracy']:.2%}", f"{other[f'mcnemar_{key}s']['p_value']:.3g}"]
            table.add_row(*row)
    for key, label in _TAGGED.items():
        if scores[key] is not None:
            table.add_row(label, "", f"{scores[key]:.2%}")
    yield table
    if scores["errors"]:
        table = new_table("Form", "Gold", "Predicted", "Count", title="Commonest errors", numbers_from=3)
        for error in scores["errors"]:
            table.add_row(*map(plain, error.values()))
        yield table


def run(
    model: Annotated[str, Argument(help="A model, or another tool's output as CoNLL-U or TSV.")],
    gold: Annotated[list[Path], Argument(help="Treebanks to score on.")],
    against: Annotated[str | None, Option(help="Another model or output, to compare by McNemar's test.")] = None,
    raw: Annotated[bool, Option("--raw", help="Start from the # text lines, and score the cutting too.")] = False,
    format: Annotated[Literal["table", "json"], Option()] = "table",
    errors: Annotated[int, Option(min=0, help="How many of the commonest errors to list.")] = 10,
    dictionary: options.DictionaryFile = None,
    device: options.Device = None,
    *,
    reader: options.TreebankInput,
) -> None:
    """Score lemmas against a treebank's, case included. Unlabelled words are left out."""
    from wordgrain import __version__
    from wordgrain.display.terminal import show
    from wordgrain.io.paths import expand
    from wordgrain.io.writing import print_text
    from wordgrain.lemma.treebank import read_file

    system = _system(model, reader, dictionary=dictionary, device=device)
    other = None if against is None else _system(against, reader, device=device)
    results = []
    for path in expand(gold):
        sentences = read_file(path, reader)
        outcome = None if raw else _outcome(model, system, sentences)
        results.append(
            {"gold": str(path), **(outcome.scores(errors) if outcome else _raw_scores(system, path, sentences))}
        )
        if other is not None:
            theirs = (
                outcome.against(_outcome(str(against), other, sentences))
                if outcome
                else _raw_scores(other, path, sentences)
            )
            results[-1]["against"] = {"model": against, **theirs}
    if format == "json":
        print_text(json.dumps({"version": __version__, "model": model, "results": results}, indent=2) + "\n")
    else:
        show(*(table for scores in results for table in (_raw_tables if raw else _tables)(scores["gold"], scores)))
