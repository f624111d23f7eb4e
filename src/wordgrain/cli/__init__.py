"""The `wordgrain` command. Each command imports what it needs when it runs, so `--help` loads no Numba."""

import os
import sys
from typing import Annotated

import typer

import wordgrain
from wordgrain.cli import (
    detokenize,
    explain,
    lemma_check,
    lemma_count,
    lemma_eval,
    lemma_install,
    lemma_list,
    lemma_scripts,
    lemma_study,
    lemma_train,
    lemmatize,
    tokenize,
    vocab_bench,
    vocab_export,
    vocab_train,
)
from wordgrain.cli.stopping import stop_promptly
from wordgrain.progress import note

_SETTINGS = {"no_args_is_help": True, "pretty_exceptions_enable": False, "rich_markup_mode": "markdown"}
app = typer.Typer(**_SETTINGS, context_settings={"help_option_names": ["-h", "--help"]})  # type: ignore[arg-type]
lemma = typer.Typer(**_SETTINGS, help="Train, evaluate and use lemmatizers.")  # type: ignore[arg-type]
vocab = typer.Typer(**_SETTINGS, help="Train, benchmark and export vocabularies.")  # type: ignore[arg-type]

for _group, _modules in {
    app: (explain, lemmatize, tokenize, detokenize),
    lemma: (lemma_train, lemma_eval, lemma_count, lemma_check, lemma_scripts, lemma_study, lemma_install, lemma_list),
    vocab: (vocab_train, vocab_bench, vocab_export),
}.items():
    for _module in _modules:
        _group.command(_module.__name__.rpartition(".")[2].rpartition("_")[2])(_module.run)
app.add_typer(lemma, name="lemma")
app.add_typer(vocab, name="vocab")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"wordgrain {wordgrain.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The inside of words: lemmas and subwords."""


def program() -> None:
    """`main`, as a process of its own."""
    stop_promptly()
    main()


def main() -> None:
    try:
        app(prog_name="wordgrain")
    except (wordgrain.WordgrainError, OSError) as error:
        note(f"error: {' '.join(str(error).splitlines())}")
        if isinstance(error, OSError):  # Standard output has failed, and would again as Python exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
