"""The description of the cohort, which every study gets and which has no tasks."""

from __future__ import annotations

from typing import ClassVar, Self

import pandas as pd

from cortexlearn.analyses.base import Analysis
from cortexlearn.analyses.description.demographics import demographics, missing_values, table_one
from cortexlearn.analyses.description.subject_flow import subject_flow
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.record import Record
from cortexlearn.study.settings import Study


class Description(Analysis[None]):
    """Table 1, each contrast's demographics, missing values and the subject flow."""

    name: ClassVar[str] = "description"

    @classmethod
    def plan(cls, study: Study, dataset: Dataset, catalogue: Catalogue, *, saves: bool) -> Self:
        return cls()

    @staticmethod
    def tables(record: Record) -> dict[str, pd.DataFrame]:
        return {
            "table_one": table_one(record),
            "demographics": demographics(record),
            "missing_values": missing_values(record),
            "subject_flow": subject_flow(record),
        }
