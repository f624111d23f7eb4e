"""Options that several commands have, and what they do with them."""

from pathlib import Path
from typing import Annotated, Literal

from wordgrain.cli.declaring import Argument, Group, Option
from wordgrain.io.options import InputOptions

_INPUT, _VOCABULARY, _SHARDS = "Input", "Vocabulary", "With a folder of outputs"

Files = Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="Files or folders; standard input if none.")]
Output = Annotated[Path | None, Option("-o", "--output", help="Write here, whole or not at all.")]
Destination = Annotated[
    str | None,
    Option(
        "-o",
        "--output",
        metavar="FILE|DIR",
        help="A file, written whole or not at all; or a folder, for an output for each input.",
    ),
]
Scheduler = Annotated[str | None, Option(help="The address of a Dask scheduler to run on.", rich_help_panel=_SHARDS)]
Workers = Annotated[
    int | None, Option(min=1, help="Local processes; by default one for each core.", rich_help_panel=_SHARDS)
]
Folder = Annotated[Path, Option("-o", "--output", help="The folder to write.")]
RowFormat = Annotated[
    Literal["table", "tsv", "csv", "jsonl"] | None, Option(help="By default a table on a terminal, and else tsv.")
]
Treebanks = Annotated[list[Path], Argument(help="CoNLL-U, or TSV with a form and its lemma a row.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Threads = Annotated[int | None, Option(min=1, help="By default, all cores.")]
Revision = Annotated[str | None, Option(help="The branch, tag or commit of a hub name.")]

Model = Annotated[str, Option("-m", "--model", help="A bundled or installed name, a folder or a hub name.")]
DictionaryFile = Annotated[Path | None, Option(help="A table of forms and lemmas that win over the model's.")]
Upos = Annotated[list[str] | None, Option(help="Only words of this part of speech, such as NOUN. It may be repeated.")]
Device = Annotated[str | None, Option(help="Where a transformer runs; by default CUDA if there is one.")]

TUNING = "Fine-tuning a transformer"
BatchSize = Annotated[int | None, Option(min=1, help="Sentences a step; by default 16.", rich_help_panel=TUNING)]
LearningRate = Annotated[float | None, Option(help="The encoder's peak; by default 1e-4.", rich_help_panel=TUNING)]
WeightDecay = Annotated[float | None, Option(help="By default 0.01.", rich_help_panel=TUNING)]

Vocab = Annotated[
    str,
    Option(
        "-v",
        "--vocab",
        help="A bundled name, an encoding of tiktoken, a path or a hub name.",
        rich_help_panel=_VOCABULARY,
    ),
]
Method = Annotated[
    str | None, Option(help="The inference method; by default the vocabulary's own.", rich_help_panel=_VOCABULARY)
]
Dropout = Annotated[float | None, Option(help="The chance that dropout skips a merge.", rich_help_panel=_VOCABULARY)]
Alpha = Annotated[
    float | None,
    Option(help="For sampling: the higher, the more it favours likely pieces.", rich_help_panel=_VOCABULARY),
]
Subfolder = Annotated[
    str | None, Option(help="The folder of a hub repository that has the vocabulary.", rich_help_panel=_VOCABULARY)
]
Pattern = Annotated[
    str | None, Option(help="For a tiktoken file: an encoding's name, or a pattern.", rich_help_panel=_VOCABULARY)
]
Lowercase = Annotated[bool | None, Option(help="For a vocab.txt: whether it is uncased.", rich_help_panel=_VOCABULARY)]
Fit = Annotated[
    Path | None, Option(help="Estimate scores on this corpus, for likelihood.", rich_help_panel=_VOCABULARY)
]

InputFormat = Annotated[
    Literal["text", "jsonl", "csv", "tsv", "conllu", "parquet"] | None,
    Option(help="Overrides the extension.", rich_help_panel=_INPUT),
]
Field = Annotated[
    str | None, Option(help="The field or column with the text; by default text.", rich_help_panel=_INPUT)
]
Unit = Annotated[
    Literal["line", "paragraph", "file"] | None,
    Option(
        help="One record of plain text. By default a line, but a sentence may go on over wrapped lines.",
        rich_help_panel=_INPUT,
    ),
]
Encoding = Annotated[str, Option(help="The encoding of all text files.", rich_help_panel=_INPUT)]
OnError = Annotated[Literal["stop", "skip"], Option(help="What to do with a bad record.", rich_help_panel=_INPUT)]


def _record_input(
    input_format: InputFormat = None,
    field: Field = None,
    unit: Unit = None,
    encoding: Encoding = "utf-8",
    on_error: OnError = "stop",
) -> InputOptions:
    return InputOptions(input_format, field, unit, encoding, on_error == "skip")


def _treebank_input(input_format: InputFormat = None, encoding: Encoding = "utf-8") -> InputOptions:
    return InputOptions(input_format, encoding=encoding)


RecordInput = Annotated[InputOptions, Group(_record_input)]
TreebankInput = Annotated[InputOptions, Group(_treebank_input)]
