"""The analyses that a study can ask for. Each is a folder, listed here."""

from __future__ import annotations

from typing import Any

from cortexlearn.analyses.base import Analysis
from cortexlearn.analyses.description.analysis import Description
from cortexlearn.analyses.maps.analysis import GroupMaps
from cortexlearn.analyses.norms.analysis import NormsAnalysis
from cortexlearn.analyses.prediction.analysis import Prediction

ANALYSES: tuple[type[Analysis[Any]], ...] = (Prediction, GroupMaps, NormsAnalysis, Description)
