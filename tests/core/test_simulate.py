import pandas as pd
import pytest
from scipy import stats

from cortexlearn.simulate import simulated_frames


@pytest.mark.parametrize("seed", range(5))
def test_the_strongest_differences_are_the_planted_ones(seed):
    features, participants, planted = simulated_frames(seed=seed)
    values = features.drop(columns="subject").loc[:, lambda frame: frame.std() > 0]
    patient = participants["group"] == "patient"
    t = pd.Series(stats.ttest_ind(values[patient], values[~patient]).statistic, values.columns)
    assert set(t.abs().nlargest(len(planted)).index) == set(planted)


def test_the_seed_and_the_groups_decide_the_cohort():
    groups = {"left": 5, "right": 4, "control": 6}
    first, again, other = (simulated_frames(seed=seed, groups=groups) for seed in (1, 1, 2))
    assert first.features.equals(again.features)
    assert not first.features.equals(other.features)
    assert first.participants["group"].value_counts().to_dict() == groups
    assert "Right-Hippocampus" in first.planted
    assert simulated_frames(effect=0).planted == ()
