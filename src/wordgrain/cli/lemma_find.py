from typing import Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Argument, Option


def run(
    lemma: Annotated[str, Argument(help="In any case.")],
    files: options.Files = None,
    model: options.Model = "en",
    upos: options.Upos = None,
    width: Annotated[int, Option(min=0, help="The most characters of context on each side.")] = 40,
    format: options.RowFormat = None,
    dictionary: options.DictionaryFile = None,
    output: options.Output = None,
    device: options.Device = None,
    revision: options.Revision = None,
    threads: options.Threads = None,
    *,
    reader: options.RecordInput,
) -> None:
    """List every form of a lemma in its context, with its file and line."""
    from wordgrain import Lemmatizer
    from wordgrain.display.terminal import row_format, write_rows
    from wordgrain.io.paths import expand
    from wordgrain.lemma.tools.batches import run_on_files
    from wordgrain.lemma.tools.finding import Finding, Hit
    from wordgrain.lemma.tools.output import chosen_tags
    from wordgrain.progress import note

    paths, kind = expand(files), row_format(output, format)
    lemmatizer = Lemmatizer.load(
        model, dictionary=dictionary, device=device, revision=revision, encoding=reader.encoding, warm=False
    )
    finding = Finding(lemmatizer, lemma, chosen_tags(lemmatizer, upos), width)
    hits = [hit for own in run_on_files(finding.hits, lemmatizer, paths, reader, threads) for hit in own]
    write_rows(output, kind, list(Hit._fields), hits, reader.csv_mark)
    if not hits and (own := lemmatizer.lemmatize([lemma])[0]).lower() != lemma.lower():
        note(f"nothing was found; {lemma} may be a form of {own}, so try that")
