"""Python's lists, numbers and strings, for a `locked_entry`. An object is its `id`, and zero means none."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils

from wordgrain.jit.machine import HALF, NOTHING, Emitter, operation
from wordgrain.jit.memory import U32, WORD


def _api(result: Any, name: str, *parameters: str) -> Callable[..., Any]:
    """A function of Python's C API. Each parameter and the result is an "object", a "size" or an "int"."""
    kinds = {"object": cgutils.voidptr_t, "size": WORD, "int": HALF}

    def emit(code: Emitter, *values: Any) -> Any:
        casts = {"object": code.inttoptr, "size": code.bitcast, "int": code.trunc}
        args = [casts[kind](value, kinds[kind]) for kind, value in zip(parameters, values, strict=True)]
        returned = code.named(name, kinds[result], *args)
        return code.ptrtoint(returned, WORD) if result == "object" else code.sext(returned, WORD)

    return operation(int, *[int] * len(parameters))(emit)


list_size = _api("size", "PyList_Size", "object")  # -1 for anything but a list
list_item = _api("object", "PyList_GetItem", "object", "size")
new_list = _api("object", "PyList_New", "size")
give_to_list = _api("int", "PyList_SetItem", "object", "size", "object")  # takes over the reference
append = _api("int", "PyList_Append", "object", "object")
new_int = _api("object", "PyLong_FromSsize_t", "size")
call_with = _api("object", "PyObject_CallOneArg", "object", "object")
string_length = _api("size", "PyUnicode_GetLength", "object")  # -1 for anything but a string
string_hash = _api("size", "PyObject_Hash", "object")
unlock = _api("object", "PyEval_SaveThread")  # No object may be touched until `lock` gets its result.
lock = _api("size", "PyEval_RestoreThread", "object")


def as_object(code: Emitter, address: Any) -> Any:
    return code.inttoptr(address, cgutils.voidptr_t)


@operation(int, U32)
def new_string(code: Emitter, points: Any) -> Any:
    data, size = code.bitcast(code.extract_value(points, 0), cgutils.voidptr_t), code.extract_value(points, 1)
    return code.ptrtoint(code.named("PyUnicode_FromKindAndData", cgutils.voidptr_t, HALF(4), data, size), WORD)


@operation(NOTHING, int)
def hold(code: Emitter, address: Any) -> None:
    code.context.get_python_api(code.builder).incref(as_object(code, address))


@operation(NOTHING, int)
def release(code: Emitter, address: Any) -> None:
    code.context.get_python_api(code.builder).decref(as_object(code, address))


@operation(NOTHING)
def clear_error(code: Emitter) -> None:
    code.context.get_python_api(code.builder).err_clear()
