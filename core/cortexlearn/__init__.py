"""Classify patients from FreeSurfer measures. This namespace is the whole public API.

Names load on first use, so a plugin that imports `Selector` does not pay for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortexlearn.api.loading import load_features as load_features
    from cortexlearn.api.loading import load_results as load_results
    from cortexlearn.api.predicting import Prediction as Prediction
    from cortexlearn.api.predicting import predict as predict
    from cortexlearn.api.running import run_study as run_study
    from cortexlearn.api.transformer import SelectFeatures as SelectFeatures
    from cortexlearn.arrays import Array as Array
    from cortexlearn.arrays import Bools as Bools
    from cortexlearn.arrays import Floats as Floats
    from cortexlearn.arrays import Ints as Ints
    from cortexlearn.data.anatomy import describe_column as describe_column
    from cortexlearn.data.atlases import REGIONS as REGIONS
    from cortexlearn.data.atlases import atlas_name as atlas_name
    from cortexlearn.data.atlases import find_atlas as find_atlas
    from cortexlearn.data.feature import Feature as Feature
    from cortexlearn.data.findings import Exclusion as Exclusion
    from cortexlearn.data.findings import Finding as Finding
    from cortexlearn.data.ids import select_ids as select_ids
    from cortexlearn.data.merge import merge_tables as merge_tables
    from cortexlearn.data.names import match_name as match_name
    from cortexlearn.data.records import Records as Records
    from cortexlearn.data.sheet import Sheet as Sheet
    from cortexlearn.data.sheet import is_workbook as is_workbook
    from cortexlearn.data.sheet import read_sheet as read_sheet
    from cortexlearn.data.sheet import read_text as read_text
    from cortexlearn.data.table import FeatureTable as FeatureTable
    from cortexlearn.data.table import is_parquet as is_parquet
    from cortexlearn.data.table import read_parquet as read_parquet
    from cortexlearn.data.tabulate import tabulate as tabulate
    from cortexlearn.errors import ComponentError as ComponentError
    from cortexlearn.errors import InputError as InputError
    from cortexlearn.errors import RunError as RunError
    from cortexlearn.phrases import listing as listing
    from cortexlearn.phrases import suggest as suggest
    from cortexlearn.plugin.components import Classifier as Classifier
    from cortexlearn.plugin.components import Loader as Loader
    from cortexlearn.plugin.components import Preprocessor as Preprocessor
    from cortexlearn.plugin.components import Selector as Selector
    from cortexlearn.plugin.hookspec import hookimpl as hookimpl
    from cortexlearn.plugin.sweep import Subsets as Subsets
    from cortexlearn.plugin.sweep import Sweep as Sweep
    from cortexlearn.plugin.sweep import Swept as Swept
    from cortexlearn.results import Results as Results

_EXPORTS = {
    "api.loading": ["load_features", "load_results"],
    "api.predicting": ["Prediction", "predict"],
    "api.running": ["run_study"],
    "api.transformer": ["SelectFeatures"],
    "results": ["Results"],
    "arrays": ["Array", "Bools", "Floats", "Ints"],
    "data.anatomy": ["describe_column"],
    "data.atlases": ["REGIONS", "atlas_name", "find_atlas"],
    "data.feature": ["Feature"],
    "data.findings": ["Exclusion", "Finding"],
    "data.ids": ["select_ids"],
    "data.merge": ["merge_tables"],
    "data.names": ["match_name"],
    "data.records": ["Records"],
    "data.sheet": ["Sheet", "is_workbook", "read_sheet", "read_text"],
    "data.table": ["FeatureTable", "is_parquet", "read_parquet"],
    "data.tabulate": ["tabulate"],
    "errors": ["ComponentError", "InputError", "RunError"],
    "phrases": ["listing", "suggest"],
    "plugin.components": ["Classifier", "Loader", "Preprocessor", "Selector"],
    "plugin.hookspec": ["hookimpl"],
    "plugin.sweep": ["Subsets", "Sweep", "Swept"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}

if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("cortexlearn")
        if name not in _HOMES:
            raise AttributeError(f"module 'cortexlearn' has no attribute {name!r}")
        return getattr(import_module(f"cortexlearn.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
