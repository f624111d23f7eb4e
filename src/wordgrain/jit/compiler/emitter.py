"""What an operation writes its code with."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from wordgrain.jit.compiler.spans import WORD, element_pointer, make_span, numba_type


class Emitter:
    """LLVM's builder and types, with the few compound steps that the operations share."""

    byte, half, word, single, double = ir.IntType(8), ir.IntType(32), WORD, ir.FloatType(), ir.DoubleType()
    address, void, false = cgutils.voidptr_t, ir.VoidType(), cgutils.false_bit
    integer, vector = ir.IntType, ir.VectorType

    def __init__(self, context: Any, builder: Any) -> None:
        self.context = context
        self.builder = builder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.builder, name)

    def element_of(self, span: Any) -> Any:
        """The type of a span's elements."""
        return span.type.elements[0].pointee

    def element(self, span: Any, index: Any, count: Any) -> Any:
        """A pointer to `count` elements from `index` on."""
        return element_pointer(self.context, self.builder, span, index, count)

    def pointer(self, span: Any, index: Any, kind: Any) -> Any:
        """A pointer to a `kind` that starts at element `index`."""
        count = -(-self.size_of(kind) // self.size_of(self.element_of(span)))
        return self.bitcast(self.element(span, index, count), kind.as_pointer())

    def size_of(self, kind: Any) -> int:
        return self.context.get_abi_sizeof(kind)

    def read(self, span: Any, index: Any, kind: Any) -> Any:
        return self.load(self.pointer(span, index, kind), align=1)

    def write(self, span: Any, index: Any, value: Any) -> None:
        self.store(value, self.pointer(span, index, value.type), align=1)

    def move(self, target: Any, source: Any, count: Any) -> None:
        """Copy `count` elements between two pointers."""
        cgutils.raw_memmove(self.builder, target, source, count, self.size_of(target.type.pointee))

    def span(self, annotation: Any, address: Any, count: Any) -> Any:
        return make_span(self.context, self.builder, numba_type(annotation), address, count)

    def pair(self, first: Any, second: Any) -> Any:
        return cgutils.pack_array(self.builder, [first, second])

    def named(self, name: str, result: Any, *args: Any) -> Any:
        """Call an LLVM intrinsic or a C function."""
        prototype = ir.FunctionType(result, [arg.type for arg in args])
        return self.call(cgutils.get_or_insert_function(self.module, prototype, name), args)

    def call_address(self, address: Any, result: Any, *args: Any) -> Any:
        prototype = ir.FunctionType(result, [arg.type for arg in args])
        return self.call(self.bitcast(address, prototype.as_pointer()), args)

    def symbol(self, name: str) -> Any:
        """The address of a C variable."""
        return self.module.globals.get(name) or ir.GlobalVariable(self.module, self.byte, name)

    def opaque(self, word: Any) -> Any:
        """The same word, but the optimizer cannot tell that."""
        return self.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [word], False)

    def constant(self, name: str, data: bytes) -> Any:
        """The address of a table that is part of the machine code."""
        return self.module.globals.get(name) or cgutils.global_constant(self.module, name, cgutils.make_bytearray(data))

    def splat(self, value: Any, kind: Any) -> Any:
        first = self.insert_element(kind(ir.Undefined), value, self.half(0))
        return self.shuffle_vector(first, first, ir.VectorType(self.half, kind.count)(None))
