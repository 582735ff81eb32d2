"""The contents of `run.json`: the settings that ran, and where the data came from."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

from cortexlearn._utils.citations import Citation
from cortexlearn._utils.stored import Stored
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.study.settings import Study

FORMAT_VERSION = 2

_CELL = "contrast feature_set selector classifier protocol"
_HELD_OUT = "repeat fold subject truth predicted score n_features standard_score probability"
FRAMES_OF_VERSION_1 = {
    name: f"{_CELL} {columns}".split()
    for name, columns in {
        "predictions": _HELD_OUT,
        "folds": "repeat fold n_train n_test n_features params inner_score fits failed_fits "
        "chosen_feature_set chosen_selector chosen_classifier",
        "selections": "repeat fold feature selected rank importance weight pattern",
        "curves": "n_features accuracy balanced_accuracy sensitivity specificity coverage",
        "permutations": "permutation accuracy balanced_accuracy auc",
        "learning": "fraction n_train accuracy balanced_accuracy auc",
        "baseline": _HELD_OUT,
    }.items()
}


class ColumnRoles(Stored):
    """The participants' columns that have a role in the study."""

    label: str | None = None
    person: str | None = None
    age: str | None = None
    sex: str | None = None
    site: str | None = None
    side: str | None = None
    scanners: list[str] = []  # every column that tells scanners apart, `site` first
    blocks: str | None = None  # labels are permuted within its values
    covariates: list[str] = []  # named by preprocessing steps
    predictors: list[str] = []  # named in feature sets


class ContrastInfo(Stored):
    """The classes of a contrast, the positive one first, with their labels and sizes."""

    classes: list[str]
    groups: list[list[str]]
    counts: list[int]


class TargetInfo(Stored):
    """A continuous target: its column, the groups that it was fitted on, and their size."""

    column: str
    groups: list[str]
    count: int


class ComponentInfo(Stored):
    """A component that ran, and the package that it came from."""

    kind: str
    name: str
    distribution: str
    version: str
    summary: str = ""
    description: str = ""  # for the report's methods, which is drawn with no plugin installed
    citations: list[Citation] = []


class Hashes(Stored):
    """The SHA-256 of each source, and of the data as used."""

    sources: dict[str, str]
    data: str


class Run(Stored):
    """Everything about a run that is not a table. docs/results.md describes each key.

    A key that version 1 of the format lacks has the default that describes such a folder.
    """

    format_version: int = FORMAT_VERSION
    study: Study
    analyses: list[str] = ["description", "prediction"]
    recommended: bool = False
    columns: ColumnRoles
    contrasts: dict[str, ContrastInfo] = {}
    targets: dict[str, TargetInfo] = {}
    components: list[ComponentInfo] = []
    versions: dict[str, str]
    hashes: Hashes
    exclusions: list[Exclusion] = []
    findings: list[Finding] = []
    feature_sets: dict[str, list[str]] = {}
    derived_features: list[Feature] = []
    frames: list[Annotated[str, Field(pattern=r"^\w+$")]] = list(FRAMES_OF_VERSION_1)
    frame_columns: dict[str, list[str]] = FRAMES_OF_VERSION_1
