"""Building the kernels' tables for a vocabulary, and running the kernels over texts."""
