"""How a command declares its options: as annotated parameters of its function `run`.

The annotations are Typer's in all but their classes, so that a command can be read without importing Typer.
One parameter may also stand for a whole `Group` of options that several commands share.
"""

import inspect
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

from wordgrain.io.ledger import guarding
from wordgrain.io.options import InputOptions
from wordgrain.progress import note


class UsageError(Exception):
    """The options of a command do not go together."""


class Option:
    """Without `names`, it is named after its parameter. The settings are those of `typer.Option`."""

    def __init__(self, *names: str, **settings: Any) -> None:
        self.names, self.settings = names, settings


class Argument(Option):
    """A value that is given by its position."""


class Group(NamedTuple):
    """The parameters of `make` are the options, and the command gets its result."""

    make: Callable[..., Any]


class Parameter(NamedTuple):
    name: str
    kind: Any
    declared: Option
    default: Any  # `REQUIRED` if there is none


REQUIRED = inspect.Parameter.empty


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    """With each group's options in the place of its parameter."""
    parameters = []
    for name, parameter in inspect.signature(function).parameters.items():
        (declared,) = parameter.annotation.__metadata__
        if isinstance(declared, Group):
            parameters += parameters_of(declared.make)
        else:
            parameters.append(Parameter(name, parameter.annotation.__origin__, declared, parameter.default))
    return parameters


def run_command(command: Callable[..., None], values: dict[str, Any]) -> None:
    """`values` has a value for each of `parameters_of(command)`."""
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := parameter.annotation.__metadata__[0], Group):
            values[name] = group.make(**{one.name: values.pop(one.name) for one in parameters_of(group.make)})
    with guarding(), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: note(str(message))
        command(**values)
    for value in values.values():
        if isinstance(value, InputOptions):
            value.report_skipped()
