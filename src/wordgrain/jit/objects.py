"""Python's lists, numbers and strings, for a `locked_entry`. An object is its `id`.

A call that fails returns zero for an object, or else a negative number, and leaves its exception set. The kernel
must then stop or call `clear_error`; when it returns, Python raises the exception.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from wordgrain.jit.dialect import inline, operation
from wordgrain.jit.memory import U32, Bytes

if TYPE_CHECKING:
    from wordgrain.jit.compiler.emitter import Emitter

_HASH_SLOT = 59  # Py_tp_hash
_FOUR_BYTES_EACH = 4  # PyUnicode_4BYTE_KIND


def _api(result: str, name: str, *parameters: str) -> Callable[..., Any]:
    """A function of Python's C API. The types are named as in `Emitter`: an object is an "address"."""

    def emit(code: Emitter, *values: Any) -> Any:
        pairs = zip(parameters, values, strict=True)
        args = [code.inttoptr(value, code.address) if kind == "address" else value for kind, value in pairs]
        returned = code.named(name, getattr(code, result), *args)
        if result == "void":
            return code.word(0)
        return code.ptrtoint(returned, code.word) if result == "address" else code.sext(returned, code.word)

    return operation(int, *[int] * len(parameters))(emit)


list_size = _api("word", "PyList_Size", "address")  # fails for anything but a list
list_item = _api("address", "PyList_GetItem", "address", "word")
new_list = _api("address", "PyList_New", "word")
give_to_list = _api("half", "PyList_SetItem", "address", "word", "address")  # takes over the reference
append = _api("half", "PyList_Append", "address", "address")
new_int = _api("address", "PyLong_FromSsize_t", "word")
int_value = _api("word", "PyLong_AsSsize_t", "address")  # fails for anything but an `int`
new_bytes = _api("address", "PyBytes_FromStringAndSize", "address", "word")
call_with = _api("address", "PyObject_CallOneArg", "address", "address")
string_length = _api("word", "PyUnicode_GetLength", "address")  # fails for anything but a string
hold = _api("void", "Py_IncRef", "address")
release = _api("void", "Py_DecRef", "address")  # does nothing for zero
clear_error = _api("void", "PyErr_Clear")
unlock = _api("address", "PyEval_SaveThread")  # No object may be touched until `lock` gets its result.
lock = _api("void", "PyEval_RestoreThread", "address")


@inline
def kept_in(keeper: int, made: int) -> int:
    """Hand an object that was just made to a list, which keeps it alive. Return it, or zero if either step failed."""
    is_kept = made != 0 and append(keeper, made) == 0
    release(made)
    return made if is_kept else 0


@operation(int, U32)
def new_string(code: Emitter, points: Any) -> Any:
    data, size = code.bitcast(code.extract_value(points, 0), code.address), code.extract_value(points, 1)
    string = code.named("PyUnicode_FromKindAndData", code.address, code.half(_FOUR_BYTES_EACH), data, size)
    return code.ptrtoint(string, code.word)


def _from_utf8(errors: str) -> Callable[..., Any]:
    """An operation that makes a string, with one of Python's handlers for broken UTF-8."""

    def emit(code: Emitter, utf8: Any) -> Any:
        data, size = code.bitcast(code.extract_value(utf8, 0), code.address), code.extract_value(utf8, 1)
        handler = code.context.insert_const_string(code.module, errors)
        return code.ptrtoint(code.named("PyUnicode_DecodeUTF8", code.address, data, size, handler), code.word)

    return operation(int, Bytes)(emit)


decoded_string, strictly_decoded_string = _from_utf8("surrogatepass"), _from_utf8("strict")


@operation(int)
def none(code: Emitter) -> Any:
    return code.ptrtoint(code.symbol("_Py_NoneStruct"), code.word)


@operation(int, int)
def string_hash(code: Emitter, string: Any) -> Any:
    """The hash of `str` itself. That of a subclass might ignore case, or run Python code."""
    function = code.named("PyType_GetSlot", code.address, code.symbol("PyUnicode_Type"), code.half(_HASH_SLOT))
    return code.call_address(function, code.word, code.inttoptr(string, code.address))
