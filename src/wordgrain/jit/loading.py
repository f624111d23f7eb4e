"""From an entry's machine code, found in the cache or else compiled, to a function that Python can call."""

import ctypes
import functools
import sys
import threading
from collections.abc import Callable
from typing import Any

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from wordgrain import cache
from wordgrain.jit.target import CHECKS_BOUNDS, WRAPPER_ERRORS, WRAPPER_NAME, Processor, processors
from wordgrain.progress import note

_METH_FASTCALL = 0x80
_LOCK = threading.RLock()
# Machine code lives as long as its engine, and a function must not outlive its definition.
_OWNERS: list[Any] = []
ctypes.pythonapi.Py_IncRef(
    ctypes.py_object(_OWNERS)
)  # Python frees modules in any order as it exits, but now never this.


class _MethodDefinition(ctypes.Structure):
    """Python's PyMethodDef."""

    _fields_ = (("name", ctypes.c_char_p), ("code", ctypes.c_void_p), ("flags", ctypes.c_int), ("doc", ctypes.c_char_p))


_new_function = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)(
    ("PyCFunction_NewEx", ctypes.pythonapi)
)


def _key(function: Callable[..., Any], processor: Processor) -> object:
    """The code needs nothing of Numba's to run, and each release of Numba has its own release of llvmlite."""
    sources = cache.source_digest(function.__module__)
    return function.__module__, sources, processor, CHECKS_BOUNDS, sys.version, llvmlite.__version__


@functools.cache
def _announce() -> None:
    note("compiling kernels for this machine; later runs reuse them")


def _machine_code(function: Callable[..., Any], is_locked: bool, usable: list[Processor]) -> bytes:
    for processor in usable:
        if found := cache.find(function.__name__, _key(function, processor)):
            return found["code"].tobytes()
    _announce()
    from wordgrain.jit.compiler.linking import compile_entry

    code = compile_entry(function, is_locked, usable[0])
    cache.keep(function.__name__, _key(function, usable[0]), {"code": np.frombuffer(code, np.uint8)})
    return code


def prepare_entry(function: Callable[..., Any], is_locked: bool, is_portable: bool) -> None:
    """Put an entry into the cache for this very processor, or for any of its architecture."""
    with _LOCK:
        _machine_code(function, is_locked, [processors()[-1 if is_portable else 0]])


def load_entry(function: Callable[..., Any], is_locked: bool) -> Callable[..., Any]:
    with _LOCK:
        usable = processors()
        engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), usable[-1].machine())
        engine.add_object_file(llvm.ObjectFileRef.from_data(_machine_code(function, is_locked, usable)))
        engine.finalize_object()
        address = engine.get_function_address(WRAPPER_NAME)
        definition = _MethodDefinition(function.__name__.encode(), address, _METH_FASTCALL, None)
        _OWNERS.append((engine, definition))
    return _new_function(ctypes.addressof(definition), (*WRAPPER_ERRORS, function), None)
