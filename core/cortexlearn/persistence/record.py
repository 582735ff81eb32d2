"""The record of a run: its data, its settings and every held-out prediction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from cortexlearn.dataset.sources.table import FeatureTable

FORMAT_VERSION = 1
PIPELINE = ["feature_set", "selector", "classifier"]
KEYS = ["contrast", *PIPELINE, "protocol"]
AUTO = "auto"
NESTED, LEAKY, LEAKY_SHUFFLED = "nested", "leaky", "leaky_shuffled"


@dataclass(frozen=True)
class Record:
    """What the engine found. Statistics and the report are functions of this alone.

    docs/results.md gives the columns of each frame and the keys of `run`. A frame that the study
    did not ask for is empty but has its columns.
    """

    run: Mapping[str, Any]
    features: FeatureTable
    participants: pd.DataFrame  # indexed by subject, like `features.frame`
    predictions: pd.DataFrame  # a row for each cell, repeat and held-out subject
    folds: pd.DataFrame  # what each outer fold chose
    selections: pd.DataFrame  # each feature's place and weight in each outer fold
    curves: pd.DataFrame  # held-out scores against feature count
    permutations: pd.DataFrame  # scores of the whole procedure on permuted labels
    learning: pd.DataFrame  # scores against training size
    baseline: pd.DataFrame  # predictions from the covariates alone
    outlines: Mapping[str, Any]  # the user's own atlas, traced for the brain maps
