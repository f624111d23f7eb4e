"""Linking an entry with all its callees, and optimizing them into one object file."""

from collections.abc import Callable
from typing import Any, get_type_hints

import llvmlite.binding as llvm

from wordgrain.jit.compiler.functions import Assembly, compiled_entry
from wordgrain.jit.compiler.wrapper import wrapper_module
from wordgrain.jit.target import WRAPPER_NAME, Processor

llvm.initialize_native_asmparser()  # `Emitter.opaque` is a piece of assembly, though an empty one.


def _with_callees(library: Any) -> list[Any]:
    """A library of Numba's own, such as that of `min`, has its callees linked in already."""
    libraries = [library]
    for one in libraries:
        callees = one.callees if isinstance(one, Assembly) else ()
        libraries += [callee for callee in dict.fromkeys(callees) if callee not in libraries]
    return libraries


def _optimize(module: Any, machine: Any) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)


def compile_entry(function: Callable[..., Any], is_locked: bool, processor: Processor) -> bytes:
    """An object file that needs only Python's API and the C library."""
    entry, machine = compiled_entry(function), processor.machine()
    module = llvm.parse_assembly(str(wrapper_module(entry, list(get_type_hints(function).values()), is_locked)))
    for library in _with_callees(entry.library):
        module.link_in(llvm.parse_assembly(library.get_llvm_str()))
    for value in [*module.functions, *module.global_variables]:
        if not value.is_declaration and value.name != WRAPPER_NAME:
            value.linkage = "internal"
    module.verify()
    _optimize(module, machine)
    needed = [value.name for value in [*module.functions, *module.global_variables] if value.is_declaration]
    if helpers := [name for name in needed if "numba" in name.lower() or name.startswith("NRT_")]:
        raise RuntimeError(f"the kernel {function.__name__} calls {helpers}, which a run without Numba would lack")
    return machine.emit_object(module)
