import pytest

from cortexlearn.targets.classes.default_contrasts import default_contrasts


@pytest.mark.parametrize(
    "pair",
    [
        ["patient", "Control"],
        ["MCI", "CN"],
        ["TLE", "healthy_volunteer"],
        ["PD", "NL"],
        ["MCI", "CU"],
        ["psychosis", "Nonpsychotic"],
        ["non-healthy", "healthy"],
        ["tau+", "Tau-"],
        ["+", "-"],
        ["1", "0"],
        ["1", "2"],
        ["tle_mri_negative", "hc"],
    ],
)
def test_the_control_comes_second(pair):
    assert list(default_contrasts(pair[::-1]).values()) == [pair]


def test_every_pair_once():
    assert default_contrasts(["right", "control", "left", "left"]) == {
        "left_vs_right": ["left", "right"],
        "left_vs_control": ["left", "control"],
        "right_vs_control": ["right", "control"],
    }
