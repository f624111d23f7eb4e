"""The decorators that mark functions as compiled. They only take note: nothing is compiled before it is called."""

import functools
from collections.abc import Callable
from typing import Any, get_type_hints

from wordgrain.jit.loading import load_entry, prepare_entry
from wordgrain.jit.memory import Struct, check_array, element_type
from wordgrain.jit.registry import KERNELS, OPERATIONS, Kernel, Operation


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A function for other kernels to call."""
    KERNELS.append(Kernel(function, is_inlined=False))
    return function


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that is always inlined into its callers."""
    KERNELS.append(Kernel(function, is_inlined=True))
    return function


def operation(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function `emit(code, *values)`, which writes LLVM instructions, callable from kernels with these types."""

    def declare(emit: Callable[..., Any]) -> Callable[..., Any]:
        OPERATIONS.append(Operation(emit, result, parameters))
        return emit

    return declare


class Entry[**Parameters, Result]:
    """A kernel that Python calls. Its machine code, with that of its callees, is kept on disk."""

    def __init__(self, function: Callable[Parameters, Result], *, is_locked: bool) -> None:
        self._function = function
        self._is_locked = is_locked

    @functools.cached_property
    def raw(self) -> Callable[..., Result]:
        """The compiled function, which does not check the types of arrays. It takes a struct as its `address`."""
        return load_entry(self._function, self._is_locked)

    def prepare(self, *, is_portable: bool) -> None:
        """Compile it into the cache ahead of its first call."""
        prepare_entry(self._function, self._is_locked, is_portable)

    @functools.cached_property
    def _dtypes(self) -> list[Any]:
        return [element_type(hint) for hint in get_type_hints(self._function).values()][:-1]

    def __call__(self, *args: Parameters.args, **_: Parameters.kwargs) -> Result:
        for value, dtype in zip(args, self._dtypes, strict=True):
            if dtype is not None:
                check_array(value, dtype)
        return self.raw(*[value.address if isinstance(value, Struct) else value for value in args])


def entry[**Parameters, Result](function: Callable[Parameters, Result]) -> Entry[Parameters, Result]:
    """An entry that lets other threads run meanwhile."""
    return Entry(function, is_locked=False)


def locked_entry[**Parameters, Result](function: Callable[Parameters, Result]) -> Entry[Parameters, Result]:
    """An entry that may touch Python objects, and that only one thread runs at a time.

    It keeps the interpreter's lock. Where the interpreter has none, it takes a lock of its own that acts alike.
    """
    return Entry(function, is_locked=True)
