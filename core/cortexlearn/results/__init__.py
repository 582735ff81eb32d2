"""A run's record together with its statistics."""

from cortexlearn.results.results import Results
from cortexlearn.results.spreadsheet import write_csv
from cortexlearn.statistics.external import Validation, validate_predictions

__all__ = ["Results", "Validation", "validate_predictions", "write_csv"]
