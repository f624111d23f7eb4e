"""The intrinsic benchmark of tokenizers: morphology, reading times and corpus statistics."""

from wordgrain.intrinsic.benchmark import Benchmark, benchmark
from wordgrain.intrinsic.results import Results, Row

__all__ = ["Benchmark", "Results", "Row", "benchmark"]
