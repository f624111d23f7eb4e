"""Teaching Numba the declared kernels and operations, and having it turn a kernel into LLVM's assembly.

Numba's public decorators would optimize and emit each kernel at every level of calls, which doubles the wait. So
this module runs its compiler directly, and collects the unoptimized result.
"""

import functools
from collections.abc import Callable
from typing import Any, get_type_hints

from numba import types
from numba.core import compiler
from numba.core.codegen import CodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from wordgrain.jit.compiler.emitter import Emitter
from wordgrain.jit.compiler.spans import numba_type
from wordgrain.jit.memory import AnySpan
from wordgrain.jit.registry import KERNELS, OPERATIONS, Kernel, Operation

# `_nrt=False` rules out allocation and reference counting; the NumPy error model, checks on division.
_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
}


class Assembly(CodeLibrary):
    """The modules of one function as Numba wrote them, and the libraries of the functions that it calls."""

    def __init__(self, name: str) -> None:
        super().__init__(cpu_target.target_context.codegen(), name)
        self.modules: list[Any] = []
        self.callees: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        self.callees.append(library)

    def add_ir_module(self, ir_module: Any) -> None:
        self.modules.append(ir_module)

    def get_function(self, name: str) -> Any:
        return next(module.globals[name] for module in self.modules if name in module.globals)

    def get_llvm_str(self) -> str:
        (module,) = self.modules
        return str(module)

    def finalize(self) -> None:
        """There is nothing to do before the entry is linked."""

    def get_asm_str(self) -> str:
        raise NotImplementedError("only a linked entry has machine code")


@functools.cache
def compiled(function: Callable[..., Any], signature: Any, attribute: str) -> Any:
    """Numba's result for a function, whose `library` is an `Assembly`. `attribute` says how to inline it."""
    flags, library = compiler.Flags(), Assembly(function.__qualname__)
    cpu_target.options.parse_as_flags(flags, _OPTIONS)
    flags.no_compile = True
    contexts = cpu_target.typing_context, cpu_target.target_context
    result = compiler.compile_extra(*contexts, function, signature.args, signature.return_type, flags, {}, library)
    library.get_function(result.fndesc.mangled_name).attributes.add(attribute)
    return result


def _signature(result: Any, parameters: Any, given: Any) -> Any:
    """`given` are the types of a call's arguments. They decide the parameters that take any span."""
    pairs = zip(parameters, given, strict=True)
    return numba_type(result)(*[own if kind is AnySpan else numba_type(kind) for kind, own in pairs])


def _register(function: Callable[..., Any], signature_for: Callable[[Any], Any], lower: Callable[..., Any]) -> None:
    """Teach Numba a function: its signature, given the arguments' types, and how to emit a call."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, args: Any, _: Any) -> Any:
            wanted = signature_for(args)
            pairs = zip(args, wanted.args, strict=True)
            return wanted if all(self.context.can_convert(*pair) is not None for pair in pairs) else None

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(lower)


def _register_kernel(kernel: Kernel) -> None:
    def signature_for(args: Any) -> Any:
        *parameters, result = get_type_hints(kernel.function).values()
        return _signature(result, parameters, args)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        plain = signature.return_type(*signature.args)
        callee = compiled(kernel.function, plain, "alwaysinline" if kernel.is_inlined else "noinline")
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)

    _register(kernel.function, signature_for, lower)


def _register_operation(operation: Operation) -> None:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        value = operation.emit(Emitter(context, builder), *values)
        return context.get_dummy_value() if value is None else value

    _register(operation.emit, functools.partial(_signature, operation.result, operation.parameters), lower)


def compiled_entry(function: Callable[..., Any]) -> Any:
    """As `compiled`, once Numba knows all that has been declared since the last entry."""
    while KERNELS:
        _register_kernel(KERNELS.pop())
    while OPERATIONS:
        _register_operation(OPERATIONS.pop())
    *parameters, result = map(numba_type, get_type_hints(function).values())
    return compiled(function, result(*parameters), "noinline")
