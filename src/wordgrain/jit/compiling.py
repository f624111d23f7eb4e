"""Decorators that compile annotated functions, and the disk cache behind them."""

import functools
import hashlib
import io
import pickle
import re
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

import numba
import numpy as np
from numba.core import caching, compiler, event
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import CPUDispatcher, cpu_target
from numpy.typing import NDArray

from wordgrain.errors import WordgrainError
from wordgrain.files import home, write_bytes
from wordgrain.jit.machine import register_function
from wordgrain.jit.memory import Struct, check_array, element_type, numba_type
from wordgrain.progress import note

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (wordgrain[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# `_nrt=False` rules out allocation and reference counting; the NumPy error model, checks on division.
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def _signature(function: Callable[..., Any]) -> Any:
    *parameters, result = map(numba_type, get_type_hints(function).values())
    return result(*parameters)


class _Unfinished(JITCodeLibrary):
    """Code that only an entry links in. Optimizing and emitting it at every level would double the wait."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _callable_from_kernels(function: Function, attribute: str) -> Function:
    """The function is compiled once, for its annotated types, along with its first caller."""

    @functools.cache
    def compiled() -> Any:
        signature, flags = _signature(function), compiler.Flags()
        cpu_target.options.parse_as_flags(flags, {**_OPTIONS, "no_cpython_wrapper": True})
        flags.no_compile = True
        library = _Unfinished(cpu_target.target_context.codegen(), function.__qualname__)
        contexts = cpu_target.typing_context, cpu_target.target_context
        result = compiler.compile_extra(*contexts, function, signature.args, signature.return_type, flags, {}, library)
        library.get_function(result.fndesc.mangled_name).add_function_attribute(attribute)
        return result

    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.add_linking_libs([compiled().library])
        return context.call_internal(builder, compiled().fndesc, signature, args)

    register_function(function, lambda _: compiled().signature, call)
    return function


def kernel(function: Function) -> Function:
    """A function for other kernels to call."""
    return _callable_from_kernels(function, "noinline")


def inline(function: Function) -> Function:
    """A kernel that is always inlined into its callers."""
    return _callable_from_kernels(function, "alwaysinline")


class Entry(Generic[Parameters, Result]):
    """A kernel that Python calls. Its machine code, with that of its callees, is kept on disk."""

    def __init__(self, function: Callable[Parameters, Result], *, nogil: bool) -> None:
        self._function = function
        self._nogil = nogil
        self._owners: list[Any] = []
        self._dtypes = [element_type(hint) for hint in get_type_hints(function).values()][:-1]

    @functools.cached_property
    def raw(self) -> Callable[..., Result]:
        """The compiled function with no checks around it. It takes a struct as its `address`."""
        dispatcher = CPUDispatcher(self._function, targetoptions={**_OPTIONS, "nogil": self._nogil})
        folder = cache_folder(self._function.__module__)
        if folder is not None:
            dispatcher._cache = _disk_cache(self._function, folder)
        with event.install_listener("numba:compile", _ANNOUNCER):
            compiled = dispatcher.compile(_signature(self._function))
        self._owners.append(
            dispatcher
        )  # Two threads may each have made one, and the code lives only as long as it does.
        return compiled

    def __call__(self, *args: Parameters.args, **_: Parameters.kwargs) -> Result:
        for value, dtype in zip(args, self._dtypes, strict=True):
            if dtype is not None:
                check_array(value, dtype)
        return self.raw(*[value.address if isinstance(value, Struct) else value for value in args])


def entry(function: Callable[Parameters, Result]) -> Entry[Parameters, Result]:
    """An entry that lets other threads run meanwhile."""
    return Entry(function, nogil=True)


def locked_entry(function: Callable[Parameters, Result]) -> Entry[Parameters, Result]:
    """An entry that keeps the interpreter's lock, because it touches Python objects."""
    return Entry(function, nogil=False)


class _Announcer(event.Listener):
    def __init__(self) -> None:
        self._once = threading.Lock()

    def on_start(self, _: Any) -> None:
        if self._once.acquire(blocking=False):
            note("compiling kernels for this machine; later runs reuse them")

    def on_end(self, _: Any) -> None:
        pass


_ANNOUNCER = _Announcer()


@functools.cache
def _read_module(module: str) -> tuple[bytes, list[str]]:
    """A module's source, and the names that its imports from this package might have as modules."""
    path = _SOURCES.joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imported = []
    for package, names in _IMPORT.findall(source):
        imported.append(package.decode())
        if _SOURCES.joinpath(*package.decode().split(".")).is_dir():
            imported += [f"{package.decode()}.{name}" for name in re.findall(r"\w+", names.decode())]
    return source, imported


def fingerprint(module: str) -> str:
    """A hash of a module's source, of all that it imports from this package, and of the compiler's setup.

    Numba's own test for staleness looks at one file and ignores flags such as NUMBA_BOUNDSCHECK.
    """
    setup = [numba.__version__, sys.version, cpu_target.target_context.codegen().magic_tuple()]
    digest = hashlib.sha256(repr([*setup, numba.config.BOUNDSCHECK, numba.config.OPT]).encode())
    modules = [module]
    for name in modules:
        source, imported = _read_module(name)
        digest.update(source)
        modules += [other for other in dict.fromkeys(imported) if other not in modules]
    return digest.hexdigest()[:16]


def cache_folder(module: str) -> Path | None:
    """Where results derived from a module's code are kept. None if there is nowhere to keep them."""
    folder = home() / "kernels" / f"{module.rpartition('.')[2]}-{fingerprint(module)}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder


def cached_table(module: str, name: str, build: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """An array that a module takes a while to build, kept with the kernels."""
    folder = cache_folder(module)
    if folder is None:
        return build()
    path = folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.npy"
    with suppress(OSError, ValueError, EOFError):
        return np.load(path)
    table, data = build(), io.BytesIO()
    np.save(data, table)
    with suppress(WordgrainError):
        write_bytes(path, data.getvalue())
    return table


def _disk_cache(function: Callable[..., Any], folder: Path) -> Any:
    class Locator(caching.UserProvidedCacheLocator):
        def get_cache_path(self) -> str:
            return str(folder)

        def get_source_stamp(self) -> str:
            return folder.name

        @classmethod
        def from_function(cls, py_func: Any, py_file: str) -> Any:
            return cls(py_func, py_file)

    class Storage(caching.CompileResultCacheImpl):
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):
        _impl_class = Storage

        def load_overload(self, sig: Any, _: Any) -> Any:
            # The base class first imports every operation that Numba can compile, which loading never uses.
            with suppress(EOFError, pickle.UnpicklingError):
                return self._load_overload(sig, cpu_target.target_context)
            with suppress(OSError):
                self.flush()  # A power cut can leave a file short.
            return None

        def save_overload(self, sig: Any, compiled: Any) -> None:
            with suppress(OSError):  # A full disk, or a folder that is only to be read.
                super().save_overload(sig, compiled)

    return Cache(function)
