"""The processor that machine code is made for, and the other settings that decide it."""

import os
from typing import Any, NamedTuple

import llvmlite.binding as llvm

llvm.initialize_native_target()
llvm.initialize_native_asmprinter()

WRAPPER_NAME = "wordgrain_entry"  # the one symbol that an entry's machine code exports
# The wrapper finds these in a tuple that owns its function. Numba redefines the C API's own symbols for them.
WRAPPER_ERRORS = (TypeError, IndexError)
CHECKS_BOUNDS = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")


class Processor(NamedTuple):
    triple: str  # LLVM's name for the architecture and the operating system
    name: str
    features: str

    def machine(self) -> Any:
        """LLVM's code generator for it, set up as Numba's is."""
        target = llvm.Target.from_triple(self.triple)
        relocation = (
            "static" if target.name.startswith("x86") else "pic" if target.name.startswith("ppc") else "default"
        )
        return target.create_target_machine(self.name, self.features, 3, relocation, "jitdefault", jit=True)


def processors() -> list[Processor]:
    """Those whose code runs here, the best first. As for Numba, NUMBA_CPU_NAME=generic asks for portable code."""
    portable = Processor(llvm.get_process_triple(), "generic", "")
    if os.environ.get("NUMBA_CPU_NAME") == "generic":
        return [portable]
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # On some systems LLVM knows a processor only by its name.
        features = ""
    return [portable._replace(name=llvm.get_host_cpu_name(), features=features), portable]
