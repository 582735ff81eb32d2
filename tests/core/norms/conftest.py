import warnings

import pytest

from cortexlearn import run_study
from cortexlearn.testing import simulated_frames


@pytest.fixture(scope="session")
def cohort():
    """Makes a simulated cohort as one table, with thickness and the subcortical volumes."""

    def make(seed=0, effect=3.0, **groups):
        groups = groups or {"patient": 30, "control": 90}
        features, people, _ = simulated_frames(seed=seed, groups=groups, effect=effect)
        cortical = features.filter(regex="^[lr]h_").columns
        unused = cortical[~cortical.str.endswith("_thickness")]
        return people.merge(features.drop(columns=unused)).copy()

    return make


@pytest.fixture(scope="session")
def run():
    """Runs norms on a table. Its warnings stay among the record's findings."""

    def norms(table, out=None, report=False, **study):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return run_study({"norms": {}} | study, out, features=table, jobs=1, report=report)

    return norms


@pytest.fixture(scope="session")
def alone(cohort, run, tmp_path_factory):
    """The results of a study of norms and nothing else."""
    return run(cohort(), tmp_path_factory.mktemp("alone"))


@pytest.fixture(scope="session")
def with_model(cohort, run, tmp_path_factory):
    return run(
        cohort(),
        tmp_path_factory.mktemp("with_model"),
        classifiers={"lda": {}},
        feature_sets={"thickness": ["thickness"]},
        validation={"outer": {"folds": 3, "repeats": 1}},
    )
