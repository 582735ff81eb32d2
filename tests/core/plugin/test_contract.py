"""Options, and plugins that are not installed."""

from typing import Annotated, Literal

import pytest
from annotated_types import Gt

from cortexlearn import Classifier, InputError, Selector
from cortexlearn.plugin.catalogue import find, load_catalogue
from cortexlearn.plugin.describing import describe_options
from cortexlearn.plugin.options import check_options
from plugin_sites import FISHER


def score(X, y, power: Annotated[float, Gt(0)] = 2.0, way: Literal["up", "down"] = "up", seed=0):
    return X.var(axis=0)


SELECTOR = Selector("spread", score)


def test_defaults_are_filled_in_and_context_is_no_option():
    assert check_options(SELECTOR, {"power": 1}) == {"power": 1.0, "way": "up"}


@pytest.mark.parametrize(
    ("given", "message"),
    [({"powr": 1}, "Did you mean 'power'"), ({"power": 0}, "greater than 0"), ({"way": 1}, "'up'")],
)
def test_a_bad_option_is_explained(given, message):
    with pytest.raises(InputError, match=message):
        check_options(SELECTOR, given)


def test_options_are_described_as_a_study_file_spells_them():
    assert describe_options(SELECTOR) == [
        {"option": "power", "default": "2.0", "takes": "number > 0"},
        {"option": "way", "default": '"up"', "takes": '"up", "down"'},
    ]
    loose = Classifier("loose", lambda depth, **rest: None, grid={"rate": (1, 2)})
    assert [(row["default"], row["grid"]) for row in describe_options(loose)] == [
        ("required", ""),
        ("", "[1, 2]"),
    ]


def test_a_plugin_given_twice_counts_once(tmp_path):
    file = tmp_path / "lab.py"
    file.write_text(FISHER)
    catalogue = load_catalogue([file, SELECTOR, file, SELECTOR])
    assert find(catalogue, "selector", "fisher").qualified_name == "lab:fisher"
    assert find(catalogue, "selector", "spread").component is SELECTOR
    assert not load_catalogue().matches(None, "spread")


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ([SELECTOR, Selector("spread", max)], "two selectors are named"),
        ([score], "a file or a descriptor"),
        (["absent.py"], "does not exist"),
    ],
)
def test_a_plugin_that_cannot_be_used_is_refused(plugins, message):
    with pytest.raises(InputError, match=message):
        load_catalogue(plugins)


def test_taking_a_built_in_name_is_not_silent():
    with pytest.warns(UserWarning, match="yours is 'local:ttest'"):
        load_catalogue([Selector("ttest", score)])
