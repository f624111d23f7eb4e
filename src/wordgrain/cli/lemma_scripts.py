import functools
import json
from typing import Annotated, Any, Literal

from wordgrain.cli import options
from wordgrain.cli.declaring import Option
from wordgrain.progress import note


def _show(statistics: dict[str, Any]) -> None:
    from wordgrain.display.terminal import new_table, plain, show

    title = f"{statistics['scheme']}: {statistics['labels']:,} labels in all"
    table = new_table(*(name.replace("_", " ") for name in statistics["files"][0]), title=title, numbers_from=1)
    for row in statistics["files"]:
        table.add_row(
            *(
                plain(f"{value:.2%}" if isinstance(value, float) else "" if value is None else value)
                for value in row.values()
            )
        )
    show(table)


def run(
    files: options.Treebanks,
    scheme: Annotated[Literal["udpipe", "ixapipes", "morpheus", "morpheus-a"], Option()] = "udpipe",
    lossless: Annotated[bool, Option(help="Without it, labels are exactly the published ones.")] = True,
    stats: Annotated[bool, Option("--stats", help="Count labels, and what the first file never shows.")] = False,
    format: Annotated[Literal["table", "json"], Option(help="Of the statistics.")] = "table",
    output: options.Output = None,
    *,
    reader: options.TreebankInput,
) -> None:
    """Write each word's form, lemma and edit script, with a blank line after each sentence."""
    from wordgrain.io.conllu import read_sentences
    from wordgrain.io.extensions import output_format
    from wordgrain.io.paths import expand
    from wordgrain.io.writing import check_writable, write_bytes, writing
    from wordgrain.lemma.schemes import edit_script, is_inexpressible
    from wordgrain.lemma.tools.labelling import label_statistics
    from wordgrain.lemma.treebank import read_file
    from wordgrain.progress import note_unused

    paths = expand(files)
    output_format(output, None, ["jsonl" if stats else "tsv"])
    check_writable(output)
    if format != "table" and not stats:
        note_unused("--format", "without --stats")
    if stats:
        statistics = label_statistics({str(path): read_file(path, reader) for path in paths}, scheme, lossless)
        if format == "table" and output is None:
            _show(statistics)
        else:
            write_bytes(output or "-", json.dumps(statistics, indent=2).encode() + b"\n")
        return

    @functools.lru_cache(1 << 18)
    def row(form: str, lemma: str | None) -> tuple[str, bool]:
        if lemma is None:
            return f"{form}\t_\t_\n", False
        label = edit_script(form, lemma, scheme, lossless=lossless)
        return f"{form}\t{lemma}\t{label}\n", is_inexpressible(form, lemma, label, scheme)

    inexpressible = 0
    with writing(output) as stream:
        for sentence in (one for path in paths for one in read_sentences(path, reader) if one.forms):
            lines, losses = zip(*map(row, sentence.forms, sentence.lemmas, strict=True), strict=True)
            stream.write("".join([*lines, "\n"]).encode())
            inexpressible += sum(losses)
    if inexpressible:
        outcome = "their labels are = and the lemma" if lossless else "their labels give other lemmas"
        note(f"{scheme} cannot express {inexpressible} of the words; {outcome}")
