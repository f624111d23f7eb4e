"""The small dialect of Numba in which all kernels are written. `docs/contributing.md` explains it."""
