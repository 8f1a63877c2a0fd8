"""Evaluation of the digit trees, for the pages, notebooks and benchmarks."""
