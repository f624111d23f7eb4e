"""The commands as Typer needs them. It shows help, explains mistakes and completes words in the shell."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import wordgrain
from wordgrain.cli.commands import COMMANDS, GROUP_HELP, function_of
from wordgrain.cli.declaring import Argument, UsageError, parameters_of, run_command
from wordgrain.io.writing import print_text

# Help is plain text, since the tables of `rich` cut long options short in a terminal of 80 columns.
_SETTINGS: dict[str, Any] = {"no_args_is_help": True, "pretty_exceptions_enable": False, "rich_markup_mode": None}


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse an option that is given twice, where Typer would keep the last value without a word."""
        *_, met = self.make_parser(ctx).parse_args(args=list(args))
        for option in met:
            if met.count(option) > 1 and not option.multiple and not ctx.resilient_parsing:
                raise UsageError(f"{max(option.opts, key=len)} is given more than once, but takes one value")
        return super().parse_args(ctx, args)


def _for_typer(command: Callable[..., None]) -> Callable[..., None]:
    def run(**values: Any) -> None:
        run_command(command, values)

    signature = []
    for name, kind, declared, default in parameters_of(command):
        make: Any = typer.Argument if isinstance(declared, Argument) else typer.Option
        run.__annotations__[name] = annotation = Annotated[kind, make(*declared.names, **declared.settings)]
        signature.append(
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
        )
    vars(run)["__signature__"], run.__doc__ = inspect.Signature(signature), command.__doc__
    return run


def _show_version(wanted: bool) -> None:
    if wanted:
        print_text(f"wordgrain {wordgrain.__version__}\n")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """The inside of words: lemmas and subwords."""


def make_app() -> typer.Typer:
    app = typer.Typer(**_SETTINGS, callback=_root, context_settings={"help_option_names": ["-h", "--help"]})
    groups = {name: typer.Typer(**_SETTINGS, help=text) for name, text in GROUP_HELP.items()}
    for words in COMMANDS:
        command = _for_typer(function_of(words))
        summary = " ".join(str(command.__doc__).partition("\n\n")[0].split())  # By default it would be cut to one line.
        groups.get(words[0], app).command(words[-1], cls=_Command, short_help=summary)(command)
    for name, group in groups.items():
        app.add_typer(group, name=name)
    return app
