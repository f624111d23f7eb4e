"""The kernels and operations that have been declared so far, for the compiler to pick up."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Kernel(NamedTuple):
    function: Callable[..., Any]
    is_inlined: bool


class Operation(NamedTuple):
    emit: Callable[..., Any]
    result: Any
    parameters: tuple[Any, ...]


KERNELS: list[Kernel] = []
OPERATIONS: list[Operation] = []
