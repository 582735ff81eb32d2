import sys

import pytest

from cortexlearn import InputError
from cortexlearn.plugin.catalogue import CONTRACT, find
from cortexlearn_registry import discover
from plugin_sites import FISHER, install

HOOK = """
from cortexlearn import Classifier, Selector, hookimpl
@hookimpl
def {}():
    return {}
""".format
FAULTS = {
    "import no_such_library": "No module named 'no_such_library'",
    "import sys; sys.exit(3)": "SystemExit",
    "def broken(:": "SyntaxError",
    "value = 1": "implements no hook",
    HOOK("cortex_selector", "[]"): "did you mean 'cortex_selectors'",
    HOOK("cortex_selectors", "None"): "must return a list of Selector",
    HOOK("cortex_selectors", "Selector('a', max)"): "must return a list of Selector",
    HOOK("cortex_selectors", "[Classifier('a', max)]"): "must return a list of Selector",
    HOOK("cortex_selectors", "[Selector('a', max)] * 2"): "2 selectors named 'a'",
    HOOK("cortex_selectors", "[Selector('a', 3)]"): "must be a callable",
    HOOK("cortex_selectors", "[Selector('a', max, summary=None)]"): "must be text",
    HOOK("cortex_classifiers", "[Classifier('a', max, grid={'C': 1})]"): "a list for 'C'",
    FISHER.replace("fisher", "other") + HOOK("cortex_classifiers", "1 / 0"): "ZeroDivisionError",
}


@pytest.fixture
def catalogue_of(tmp_path, monkeypatch):
    def build(**sources):
        for name, source in sources.items():
            install(tmp_path, name, source)
        monkeypatch.syspath_prepend(tmp_path)
        try:
            return discover(CONTRACT)
        finally:
            for name in sources:
                sys.modules.pop(name, None)

    return build


@pytest.mark.parametrize(("source", "cause"), FAULTS.items(), ids=FAULTS.values())
def test_a_bad_plugin_is_left_out_whole_and_harms_no_other(catalogue_of, source, cause):
    catalogue = catalogue_of(badlab=source, goodlab=FISHER)
    (failure,) = catalogue.failures
    assert failure.distribution == "badlab"
    assert cause in failure.cause
    assert {entry.distribution for entry in catalogue.entries} == {"cortexlearn", "goodlab"}
    assert find(catalogue, "selector", "fisher").version == "1.2"


def test_a_built_in_keeps_its_bare_name(catalogue_of):
    catalogue = catalogue_of(onelab=FISHER.replace("fisher", "ttest"))
    assert find(catalogue, "selector", "ttest").built_in
    assert find(catalogue, "selector", "onelab:ttest").distribution == "onelab"
    assert "write 'onelab:ttest'" in catalogue.failures[0].cause


def test_a_name_that_two_labs_use_is_ambiguous(catalogue_of):
    catalogue = catalogue_of(onelab=FISHER, twolab=FISHER)
    assert [failure.distribution for failure in catalogue.failures] == ["onelab", "twolab"]
    with pytest.raises(InputError, match=r"onelab:fisher.*twolab:fisher"):
        find(catalogue, "selector", "fisher")


def test_a_print_at_import_stays_off_standard_output(catalogue_of, capsys):
    assert not catalogue_of(chatty=f"print('hello')\n{FISHER}").failures
    assert capsys.readouterr().out == ""
