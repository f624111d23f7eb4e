"""The small dialect of Numba in which all kernels are written. `docs/contributing.md` explains it.

Only `compiler` imports Numba, and only when the cache lacks an entry's machine code.
"""
