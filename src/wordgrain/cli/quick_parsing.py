"""Reading an ordinary, correct command line without Typer, whose import takes as long as the rest of a short run.

Anything else is left to Typer: a request for help, a mistake, or a rare way of writing an option.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from wordgrain.cli.declaring import REQUIRED, Argument, Parameter


class _Unusual(Exception):
    pass


def _plain_kind(parameter: Parameter) -> tuple[Any, bool]:
    """The type of one value, and whether the parameter takes a list of them."""
    kind = get_args(parameter.kind)[0] if type(None) in get_args(parameter.kind) else parameter.kind
    return (get_args(kind)[0], True) if get_origin(kind) is list else (kind, False)


def _converted(parameter: Parameter, text: str) -> Any:
    kind, limits = _plain_kind(parameter)[0], parameter.declared.settings
    if kind is str or (get_origin(kind) is Literal and text in get_args(kind)):
        return text
    if kind is Path and text:
        return Path(text)
    is_number = text.isascii() and (text.replace(".", "", 1) if kind is float else text).isdigit()
    if kind in (int, float) and is_number and limits.get("min", 0) <= float(text) <= limits.get("max", math.inf):
        return kind(text)
    raise _Unusual


def _spellings(parameters: Sequence[Parameter]) -> dict[str, tuple[Parameter, bool | None]]:
    """Each way to name an option, with the value that it sets if it is a flag."""
    spellings: dict[str, tuple[Parameter, bool | None]] = {}
    for parameter in (one for one in parameters if not isinstance(one.declared, Argument)):
        name, is_flag = parameter.name.replace("_", "-"), _plain_kind(parameter)[0] is bool
        spellings |= dict.fromkeys(parameter.declared.names or [f"--{name}"], (parameter, is_flag or None))
        if is_flag and not parameter.declared.names:
            spellings[f"--no-{name}"] = parameter, False
    return spellings


def _given(parameters: Sequence[Parameter], arguments: Sequence[str]) -> dict[str, list[Any]]:
    """The values that the command line has for each parameter."""
    spellings, words = _spellings(parameters), iter(arguments)
    positional = [one for one in parameters if isinstance(one.declared, Argument)]
    given: dict[str, list[Any]] = {one.name: [] for one in parameters}
    for word in words:
        if word in spellings:
            parameter, flag = spellings[word]
            if flag is None and (text := next(words, None)) is not None:
                given[parameter.name].append(_converted(parameter, text))
            elif flag is not None:
                given[parameter.name].append(flag)
            else:
                raise _Unusual
        elif positional and (word == "-" or not word.startswith("-")):
            parameter = positional[0] if _plain_kind(positional[0])[1] else positional.pop(0)
            given[parameter.name].append(_converted(parameter, word))
        else:
            raise _Unusual
    return given


def parse_quickly(parameters: Sequence[Parameter], arguments: Sequence[str]) -> dict[str, Any] | None:
    """The value of each parameter as Typer would give it, or None if Typer is needed."""
    try:
        given = _given(parameters, arguments)
    except _Unusual:
        return None
    values = {}
    for parameter in parameters:
        own, takes_many = given[parameter.name], _plain_kind(parameter)[1]
        if (len(own) > 1 and not takes_many) or (not own and parameter.default is REQUIRED):
            return None
        values[parameter.name] = parameter.default if not own else own if takes_many else own[0]
    return values
