"""Decorators that compile annotated functions, and the disk cache behind them."""

import functools
import hashlib
import os
import re
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, cast, get_type_hints

import numba
from numba.core import caching, event
from numba.core.registry import CPUDispatcher, cpu_target

from wordgrain.files import home
from wordgrain.jit.memory import Struct, check_array, element_type, numba_type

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


class _Kernel(CPUDispatcher):
    """Compiled once, for its annotated types, when the first caller is compiled."""

    def get_call_template(self, args: Any, keywords: Any) -> Any:
        if not self.overloads:
            self.compile(_signature(self.py_func))
            self.disable_compile()
        return super().get_call_template(args, keywords)

    def __call__(self, *args: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} can be called only from another kernel")


def kernel(function: Function) -> Function:
    """A function for other kernels to call."""
    return cast(Function, _Kernel(function, targetoptions={**_OPTIONS, "no_cpython_wrapper": True}))


def inline(function: Function) -> Function:
    """A kernel that is always inlined into its callers."""
    options = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
    return cast(Function, _Kernel(function, targetoptions=options))


class Entry(Generic[Parameters, Result]):
    """A kernel that Python calls. Its machine code, with that of its callees, is kept on disk."""

    def __init__(self, function: Callable[Parameters, Result], *, nogil: bool) -> None:
        self._function = function
        self._nogil = nogil
        self._dtypes = [element_type(hint) for hint in get_type_hints(function).values()][:-1]

    @functools.cached_property
    def raw(self) -> Callable[..., Result]:
        """The compiled function with no checks around it. It takes a struct as its `address`."""
        self._dispatcher = CPUDispatcher(self._function, targetoptions={**_OPTIONS, "nogil": self._nogil})
        folder = cache_folder(self._function.__module__)
        if folder is not None:
            self._dispatcher._cache = _disk_cache(self._function, folder)
        with event.install_listener("numba:compile", _ANNOUNCER):
            return self._dispatcher.compile(_signature(self._function))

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
            print("wordgrain: compiling kernels for this machine; this happens once", file=sys.stderr)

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
            return self._load_overload(sig, cpu_target.target_context)

        def save_overload(self, sig: Any, compiled: Any) -> None:
            if os.access(folder, os.W_OK):
                super().save_overload(sig, compiled)

    return Cache(function)
