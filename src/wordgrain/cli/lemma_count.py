from typing import Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Option


def run(
    files: options.Files = None,
    model: options.Model = "en",
    by_file: Annotated[bool, Option("--by-file", help="A list for each file, not one for all.")] = False,
    format: options.RowFormat = None,
    dictionary: options.DictionaryFile = None,
    output: options.Output = None,
    device: options.Device = None,
    revision: options.Revision = None,
    *,
    reader: options.RecordInput,
) -> None:
    """List lemmas by frequency, with their forms and the lowest confidence. Punctuation is left out."""
    from wordgrain import Lemmatizer
    from wordgrain.display.terminal import row_format, write_rows
    from wordgrain.io.paths import expand
    from wordgrain.io.readers import read_records
    from wordgrain.lemma.tools.counting import count_lemmas

    paths, kind = expand(files), row_format(output, format)
    lemmatizer = Lemmatizer.load(
        model, dictionary=dictionary, device=device, revision=revision, encoding=reader.encoding, warm=False
    )
    rows = [
        [*[str(group[0])] * by_file, *row[:3], round(row.lowest_confidence, 4)]
        for group in ([[path] for path in paths] if by_file else [paths])
        for row in count_lemmas(lemmatizer, (records for path in group for records in read_records(path, reader)))
    ]
    write_rows(
        output, kind, [*["file"] * by_file, "lemma", "count", "forms", "lowest_confidence"], rows, reader.csv_mark
    )
