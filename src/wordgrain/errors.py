"""The one exception that users can cause, and helpers that word it."""

import reprlib
from collections.abc import Collection
from importlib import import_module
from types import ModuleType

_SHORT = reprlib.Repr()
_SHORT.maxstring = _SHORT.maxother = 60


class WordgrainError(ValueError):
    """Bad input or a wrong call. The message names the value, its place and the fix."""


class TextError(WordgrainError):
    """One text of a batch cannot be processed. `index` is its place in the batch."""

    def __init__(self, index: int, reason: str) -> None:
        super().__init__(index, reason)
        self.index = index
        self.reason = reason

    def __str__(self) -> str:
        return f"text {self.index}: {self.reason}"


def shown(value: object) -> str:
    """Quote a value for a one-line message, shortened if it is long."""
    return _SHORT.repr(value)


def choose(value: str, choices: Collection[str], what: str) -> str:
    """Return the choice that `value` names, with hyphens and underscores taken as equal."""
    for choice in choices:
        if choice.replace("-", "_") == str(value).replace("-", "_"):
            return choice
    raise WordgrainError(f"unknown {what} {shown(value)}; use one of {', '.join(choices)}")


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a library of an optional extra, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise WordgrainError(
            f"this needs the {extra} extra ({error}); install it with: pip install 'wordgrain[{extra}]'"
        ) from error
