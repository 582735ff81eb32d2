"""A run's record together with its statistics."""

from cortexlearn.results.results import Results
from cortexlearn.results.spreadsheet import write_csv

__all__ = ["Results", "write_csv"]
