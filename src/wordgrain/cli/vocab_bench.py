from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option
from wordgrain.progress import note, note_unused

if TYPE_CHECKING:
    from wordgrain.intrinsic import Results

_DROPOUT = _SAMPLING_ALPHA = 0.1


def _show(results: Results, details: bool) -> None:
    from wordgrain.display.terminal import new_table, plain, show
    from wordgrain.intrinsic.summary import LEGEND, provenance_lines, reasons, summaries

    tables = []
    for summary in summaries(results, details=details):
        tables.append(new_table(*summary.columns, title=summary.title))
        for above, row in zip([None, *summary.rows], summary.rows, strict=False):
            cells = [plain(f"{cell.text} ▲", "bold green") if cell.is_best else plain(cell.text) for cell in row]
            tables[-1].add_row("" if above and above[0] == row[0] else cells[0], *cells[1:])
    notes = [f"▲ the best value; {LEGEND}", *reasons(results), *provenance_lines(results)]
    show(*tables, plain("").join(plain(line, "dim").append("\n") for line in notes)[:-1])


def run(
    vocabularies: Annotated[list[str], Argument(metavar="VOCAB...", help="Bundled names, paths or hub names.")],
    method: Annotated[list[str] | None, Option(help="Only these methods; by default all that apply.")] = None,
    morphology: Annotated[list[Path] | None, Option(help="Gold segmentations, or a CoNLL-U treebank.")] = None,
    partial_morphology: Annotated[list[Path] | None, Option(help="Gold that marks only some boundaries.")] = None,
    cognitive: Annotated[Path | None, Option(help="Reaction times: spelling, lexicality, rt, accuracy.")] = None,
    corpus: Annotated[list[Path] | None, Option(help="Running text. Each gets results of its own.")] = None,
    by: Annotated[str | None, Option(help="Give results for each value of this field, such as lang.")] = None,
    parallel: Annotated[list[Path] | None, Option(help="For parity: records with id, lang and text.")] = None,
    reference: Annotated[str, Option(help="The language that parity compares with.")] = "en",
    format: Annotated[Literal["table", "csv", "json", "markdown", "latex"], Option()] = "table",
    details: Annotated[bool, Option("--details", help="Show all tables in the terminal.")] = False,
    report: Annotated[Path | None, Option(help="Also write an HTML page with plots.")] = None,
    alpha: Annotated[float, Option(help="The order of Rényi's entropy.")] = 2.5,
    resamples: Annotated[int, Option(min=0, help="Of the bootstrap.")] = 1000,
    intervals: Annotated[bool, Option(help="Compute intervals and tests.")] = True,
    seed: options.Seed = 0,
    dropout: Annotated[float, Option(min=0, max=1, help="The rate for the method dropout.")] = _DROPOUT,
    sampling_alpha: Annotated[float, Option(min=0, help="The alpha for the method sampling.")] = _SAMPLING_ALPHA,
    fit: options.Fit = None,
    pattern: Annotated[list[str] | None, Option(help="One for each tiktoken file, in their order.")] = None,
    revision: options.Revision = None,
    input_format: options.InputFormat = None,
    field: options.Field = None,
    encoding: options.Encoding = "utf-8",
) -> None:
    """Score vocabularies under each inference method. With no data files, the paper's are downloaded."""
    from wordgrain.intrinsic import Benchmark
    from wordgrain.intrinsic.formats import WRITERS
    from wordgrain.intrinsic.report import check_extra, to_html
    from wordgrain.intrinsic.summary import provenance_lines, reasons
    from wordgrain.io.extensions import output_format
    from wordgrain.io.writing import check_writable, write_bytes

    if report is not None:
        check_extra()
        output_format(report, None, ["html"])
        check_writable(report)
    if (field or input_format) and not (corpus or fit or parallel):
        note_unused("--field" if field else "--input-format", "without --corpus or --fit")
    if reference != "en" and not parallel:
        note_unused("--reference", "without --parallel")
    if dropout != _DROPOUT and method and "dropout" not in method:
        note_unused("--dropout", "without the method dropout")
    if sampling_alpha != _SAMPLING_ALPHA and method and "sampling" not in method:
        note_unused("--sampling-alpha", "without the method sampling")
    results = Benchmark(
        morphology=morphology or (),
        partial_morphology=partial_morphology or (),
        cognitive=cognitive,
        corpus=corpus,
        by=by,
        parallel=parallel or (),
        reference=reference,
        alpha=alpha,
        resamples=resamples if intervals else 0,
        seed=seed,
        field=field,
        encoding=encoding,
        input_format=input_format,
    ).run(
        vocabularies,
        methods=method,
        dropout=dropout,
        sampling_alpha=sampling_alpha,
        fit=fit,
        pattern=pattern,
        revision=revision,
        verbose=True,
    )
    if report is not None:
        write_bytes(report, to_html(results).encode())
    if format == "table":
        _show(results, details)
        return
    write_bytes("-", WRITERS[format](results).encode())
    for line in [*reasons(results), *provenance_lines(results)] if format == "csv" else ():  # It has no place for them.
        note(line)
