"""A user's own table: importing it, choosing its target and features, and fitting its tree."""

from dtree.tables.datasets import classic
from dtree.tables.options import ImportOptions
from dtree.tables.reading import read_rows, read_table

__all__ = ["ImportOptions", "classic", "read_rows", "read_table"]
