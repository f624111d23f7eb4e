from typing import Annotated

from wordgrain.cli import options
from wordgrain.cli.declaring import Option
from wordgrain.progress import note


def run(
    files: options.Treebanks,
    limit: Annotated[int, Option(min=0, help="How many to list; 0 for all.")] = 100,
    folds: Annotated[int, Option(min=2, help="Of the cross-validation.")] = 5,
    seed: options.Seed = 0,
    format: options.RowFormat = None,
    output: options.Output = None,
    *,
    reader: options.TreebankInput,
) -> None:
    """Find likely errors among a treebank's lemmas, most confident first."""
    from wordgrain.display.terminal import row_format, write_rows
    from wordgrain.io.paths import expand
    from wordgrain.lemma.tools.checking import find_suspects, in_sentence
    from wordgrain.lemma.treebank import read_file

    paths, kind = expand(files), row_format(output, format)
    placed = [(path, sentence) for path in paths for sentence in read_file(path, reader)]
    suspects, rows = find_suspects([sentence for _, sentence in placed], folds, seed), []
    for number, word, suggestion, confidence in suspects[: limit or None]:
        path, sentence = placed[number]
        line = sentence.line + sentence.word_lines[word]
        found = sentence.forms[word], sentence.lemmas[word], suggestion, round(confidence, 4)
        rows.append([str(path), line, *found, in_sentence(sentence, word)])
    columns = ["file", "line", "form", "gold", "suggestion", "confidence", "sentence"]
    write_rows(output, kind, columns, rows, reader.csv_mark)
    note(f"listed {len(rows)} of {len(suspects)} disputed lemmas")
