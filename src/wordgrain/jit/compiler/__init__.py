"""From a kernel's Python source to machine code. This is the only part that imports Numba.

`spans` teaches Numba our types, and `functions` our kernels and operations, whose code `emitter` writes. `wrapper`
makes an entry callable from Python, and `linking` optimizes it with all its callees into one object file.
"""
