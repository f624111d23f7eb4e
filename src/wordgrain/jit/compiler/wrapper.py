"""The C function through which Python calls an entry. It uses Python's own API, and no helper of Numba's."""

import sysconfig
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from wordgrain.jit.compiler.emitter import Emitter
from wordgrain.jit.compiler.spans import WORD, SpanType, StructType, make_span
from wordgrain.jit.memory import Object
from wordgrain.jit.target import WRAPPER_ERRORS, WRAPPER_NAME

_OBJECT = Emitter.address
# Python's Py_buffer, as words. It starts with the data's address, its owner and its size in bytes.
_BUFFER_WORDS, _BUFFER_DATA, _BUFFER_SIZE = 10, 0, 2
_CONTIGUOUS_BYTES = 0  # PyBUF_SIMPLE
_CRITICAL_SECTION_WORDS = 4  # twice the size that it has in Python 3.14


class _Wrapper(Emitter):
    def __init__(self, context: Any, builder: Any) -> None:
        super().__init__(context, builder)
        self._buffers: list[Any] = []
        self._owner = builder.function.args[0]

    def _scratch(self, words: int) -> Any:
        return cgutils.alloca_once(self.builder, WORD, words)

    def release_buffers(self) -> None:
        for buffer in self._buffers:
            self.named("PyBuffer_Release", self.void, buffer)

    def fail_if(self, condition: Any, exception: type[Exception] | None = None, message: str = "") -> None:
        """Return to Python with this exception, or else with the one that is set already."""
        with self.if_then(condition, likely=False):
            if exception is not None:
                kind = self.named("PyTuple_GetItem", _OBJECT, self._owner, WORD(WRAPPER_ERRORS.index(exception)))
                self.named("PyErr_SetString", self.void, kind, self.context.insert_const_string(self.module, message))
            self.release_buffers()
            self.ret(_OBJECT(None))

    def has_error(self) -> Any:
        return cgutils.is_not_null(self.builder, self.named("PyErr_Occurred", _OBJECT))

    def _unbox_span(self, kind: SpanType, array: Any) -> Any:
        buffer = self._scratch(_BUFFER_WORDS)
        failed = self.named("PyObject_GetBuffer", self.half, array, buffer, self.half(_CONTIGUOUS_BYTES))
        self.fail_if(cgutils.is_not_null(self.builder, failed))
        self._buffers.append(buffer)
        data, size = (self.load(self.gep(buffer, [WORD(field)])) for field in (_BUFFER_DATA, _BUFFER_SIZE))
        return make_span(self.context, self.builder, kind, data, self.udiv(size, WORD(kind.dtype.bitwidth // 8)))

    def unbox(self, kind: Any, value: Any) -> Any:
        if isinstance(kind, SpanType):
            return self._unbox_span(kind, value)
        if kind == types.float64:
            number = self.named("PyFloat_AsDouble", self.double, value)
            is_suspect = self.fcmp_ordered("==", number, self.double(-1))
        else:  # The first of these is quicker for a large number, but takes none of NumPy's.
            number = self.named(
                "PyLong_AsSsize_t" if isinstance(kind, StructType) else "PyLong_AsLongLong", WORD, value
            )
            is_suspect = self.icmp_signed("==", number, WORD(-1))
        with self.if_then(is_suspect, likely=False):
            self.fail_if(self.has_error())
        if isinstance(kind, StructType):
            return self.inttoptr(number, WORD.as_pointer())
        return cgutils.is_not_null(self.builder, number) if kind == types.boolean else number

    def box(self, kind: Any, value: Any) -> Any:
        if kind == types.int64:
            return self.named("PyLong_FromLongLong", _OBJECT, value)
        if kind == types.float64:
            return self.named("PyFloat_FromDouble", _OBJECT, value)
        if kind == types.boolean:
            result = self.select(value, self.symbol("_Py_TrueStruct"), self.symbol("_Py_FalseStruct"))
        else:
            assert kind == types.none, "an entry returns one number, or nothing"
            result = self.symbol("_Py_NoneStruct")
        self.named("Py_IncRef", self.void, result)
        return result

    def call_entry(self, entry: Any, values: list[Any], is_locked: bool) -> tuple[Any, Any]:
        """Numba's status, and the result.

        A critical section on the function's owner stands in for the interpreter's lock where there is none. Like
        that lock, it is given up while a kernel has called `objects.unlock`.
        """
        needs_section = is_locked and sysconfig.get_config_var("Py_GIL_DISABLED")
        if needs_section:
            self.named(
                "PyCriticalSection_Begin", self.void, section := self._scratch(_CRITICAL_SECTION_WORDS), self._owner
            )
        thread = None if is_locked else self.named("PyEval_SaveThread", _OBJECT)
        outcome = self.context.call_internal_no_propagate(self.builder, entry.fndesc, entry.signature, values)
        if thread is not None:
            self.named("PyEval_RestoreThread", self.void, thread)
        if needs_section:
            self.named("PyCriticalSection_End", self.void, section)
        return outcome


def wrapper_module(entry: Any, hints: list[Any], is_locked: bool) -> Any:
    """An LLVM module with a function of Python's METH_FASTCALL kind, which calls Numba's result `entry`.

    `hints` are the annotations of its parameters, and then that of its result.
    """
    module = entry.library.create_ir_module(WRAPPER_NAME)
    function = ir.Function(module, ir.FunctionType(_OBJECT, [_OBJECT, _OBJECT.as_pointer(), WORD]), WRAPPER_NAME)
    code, kinds = _Wrapper(entry.target_context, ir.IRBuilder(function.append_basic_block())), entry.signature.args
    _, arguments, count = function.args
    code.fail_if(code.icmp_signed("!=", count, WORD(len(kinds))), TypeError, f"the kernel takes {len(kinds)} values")
    given = [code.load(code.gep(arguments, [WORD(at)])) for at in range(len(kinds))]
    values = [
        code.ptrtoint(value, WORD) if hint is Object else code.unbox(kind, value)
        for value, kind, hint in zip(given, kinds, hints[:-1], strict=True)
    ]
    status, result = code.call_entry(entry, values, is_locked)
    code.fail_if(status.is_error, IndexError, "a kernel went out of bounds")
    if is_locked and hints[-1] is not Object:
        code.fail_if(code.has_error())  # One of its calls to Python's API has failed.
    code.release_buffers()
    code.ret(code.inttoptr(result, _OBJECT) if hints[-1] is Object else code.box(entry.signature.return_type, result))
    return module
