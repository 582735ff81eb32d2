"""Classify patients from FreeSurfer measures. This namespace is the whole public API.

Names load on first use, so a plugin that imports `Selector` does not pay for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cortexlearn._utils.arrays import Array as Array
    from cortexlearn._utils.arrays import Bools as Bools
    from cortexlearn._utils.arrays import Floats as Floats
    from cortexlearn._utils.arrays import Ints as Ints
    from cortexlearn._utils.errors import ComponentError as ComponentError
    from cortexlearn._utils.errors import InputError as InputError
    from cortexlearn._utils.errors import RunError as RunError
    from cortexlearn._utils.names import match_name as match_name
    from cortexlearn._utils.phrases import listing as listing
    from cortexlearn._utils.phrases import suggest as suggest
    from cortexlearn.anatomy.atlases import REGIONS as REGIONS
    from cortexlearn.anatomy.atlases import atlas_name as atlas_name
    from cortexlearn.anatomy.atlases import find_atlas as find_atlas
    from cortexlearn.anatomy.feature import Feature as Feature
    from cortexlearn.anatomy.hemispheres import pair_hemispheres as pair_hemispheres
    from cortexlearn.anatomy.spellings import describe_column as describe_column
    from cortexlearn.api.load import load_features as load_features
    from cortexlearn.api.load import load_results as load_results
    from cortexlearn.api.prediction import Prediction as Prediction
    from cortexlearn.api.prediction import predict as predict
    from cortexlearn.api.run import run_study as run_study
    from cortexlearn.api.transformer import SelectFeatures as SelectFeatures
    from cortexlearn.dataset.findings import Exclusion as Exclusion
    from cortexlearn.dataset.findings import Finding as Finding
    from cortexlearn.dataset.ids import select_ids as select_ids
    from cortexlearn.dataset.sources.columns import tabulate as tabulate
    from cortexlearn.dataset.sources.merge import merge_tables as merge_tables
    from cortexlearn.dataset.sources.table import FeatureTable as FeatureTable
    from cortexlearn.dataset.sources.table import is_parquet as is_parquet
    from cortexlearn.dataset.sources.table import read_parquet as read_parquet
    from cortexlearn.io.records import Records as Records
    from cortexlearn.io.sheet import Sheet as Sheet
    from cortexlearn.io.sheet import is_workbook as is_workbook
    from cortexlearn.io.sheet import read_sheet as read_sheet
    from cortexlearn.io.sheet import read_text as read_text
    from cortexlearn.plugin.components import Classifier as Classifier
    from cortexlearn.plugin.components import Loader as Loader
    from cortexlearn.plugin.components import Preprocessor as Preprocessor
    from cortexlearn.plugin.components import Regressor as Regressor
    from cortexlearn.plugin.components import Selector as Selector
    from cortexlearn.plugin.hookspec import hookimpl as hookimpl
    from cortexlearn.plugin.sweep import Subsets as Subsets
    from cortexlearn.plugin.sweep import Sweep as Sweep
    from cortexlearn.plugin.sweep import Swept as Swept
    from cortexlearn.results import Results as Results
    from cortexlearn.statistics.design import CovariateTable as CovariateTable

_EXPORTS = {
    "api.load": ["load_features", "load_results"],
    "api.prediction": ["Prediction", "predict"],
    "api.run": ["run_study"],
    "api.transformer": ["SelectFeatures"],
    "results": ["Results"],
    "statistics.design": ["CovariateTable"],
    "_utils.arrays": ["Array", "Bools", "Floats", "Ints"],
    "anatomy.spellings": ["describe_column"],
    "anatomy.atlases": ["REGIONS", "atlas_name", "find_atlas"],
    "anatomy.feature": ["Feature"],
    "anatomy.hemispheres": ["pair_hemispheres"],
    "dataset.findings": ["Exclusion", "Finding"],
    "dataset.ids": ["select_ids"],
    "dataset.sources.merge": ["merge_tables"],
    "_utils.names": ["match_name"],
    "io.records": ["Records"],
    "io.sheet": ["Sheet", "is_workbook", "read_sheet", "read_text"],
    "dataset.sources.table": ["FeatureTable", "is_parquet", "read_parquet"],
    "dataset.sources.columns": ["tabulate"],
    "_utils.errors": ["ComponentError", "InputError", "RunError"],
    "_utils.phrases": ["listing", "suggest"],
    "plugin.components": ["Classifier", "Loader", "Preprocessor", "Regressor", "Selector"],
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
