"""The fast engine: edit scripts propose lemmas, and a small network ranks them in context.

`model` is the data, `engine` runs it, and `training` makes it. Their compiled halves are in `kernels`.
"""
