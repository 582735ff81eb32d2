import pytest

from cortexlearn.simulate import simulated_frames
from studies import make_study, run


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """The recommended pipelines on one simulated cohort, and another cohort to predict."""
    out = tmp_path_factory.mktemp("trained")
    features, participants, _ = simulated_frames()
    run(features, {"validation": make_study()["validation"]}, out, participants=participants)
    return out, *simulated_frames(seed=1)
