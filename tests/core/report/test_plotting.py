"""The public figures: what they draw, where they draw it, and what they refuse."""

import re
from dataclasses import replace
from urllib.parse import unquote

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import auc

from cortexlearn import InputError, Results, plotting
from cortexlearn.plotting.lookup import find_cell, questions

OF_TARGETS = {"plot_predictions", "plot_residuals", "plot_gaps", "plot_weight_map"}
TESTED_ELSEWHERE = {
    name for part in ("brain", "surfaces", "norms") for name in plotting._EXPORTS[part]
}


def labelled(figure):
    """The lines of a figure by their entry in its legend, which has their colour and marker."""
    [axes] = figure.axes
    legend = axes.get_legend()
    return {
        text.get_text(): line
        for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True)
        for line in axes.lines
        if hasattr(handle, "get_marker")
        and (line.get_color(), line.get_marker()) == (handle.get_color(), handle.get_marker())
    }


@pytest.mark.parametrize("name", sorted({*plotting.__all__} - TESTED_ELSEWHERE))
def test_a_figure_goes_into_the_users_axes_and_changes_nothing_else(name, full, clinical):
    figure = Figure((9, 4))
    other, own = figure.subplots(1, 2)
    options = {"pipeline": "imaging", "contrast": "memory"} if name == "plot_weight_map" else {}
    results = clinical if name in OF_TARGETS else full
    assert getattr(plotting, name)(results, ax=own, **options) is figure
    assert figure.axes == [other, own]
    assert tuple(figure.get_size_inches()) == (9, 4)
    assert own.has_data() and not other.has_data()


@pytest.mark.parametrize("pipeline", ["nb", ("all", "ttest", "flaky")])
def test_the_roc_curve_has_the_stored_area_and_its_optimum_is_marked(full, pipeline):
    row = find_cell(full, pipeline=pipeline).row
    assert row["classifier"] in pipeline
    curve, reached, optimum = labelled(plotting.plot_roc(full, pipeline=pipeline)).values()
    false, true = curve.get_data()
    assert auc(false, true) == pytest.approx(row["auc"], abs=1e-4)
    assert reached.get_xydata().tolist() == [[1 - row["specificity"], row["sensitivity"]]]
    assert np.diff(optimum.get_xydata()[0]) == pytest.approx(max(true - false))


def test_the_peak_of_the_accuracy_curve_is_marked(full):
    stored = full.curves.query("classifier == 'nb' and protocol == 'nested'")
    top = stored.loc[stored["accuracy"].idxmax()]
    lines = labelled(plotting.plot_feature_counts(full, pipeline="nb"))
    assert lines["Accuracy"].get_ydata().tolist() == stored["accuracy"].tolist()
    peak = lines[f"Optimum: {top['accuracy']:.1%} with {top['n_features']}"]
    assert peak.get_xydata().tolist() == [[top["n_features"], top["accuracy"]]]


def test_predictions_are_drawn_against_the_true_values(clinical):
    stored = clinical.regression_predictions.query("regressor == 'auto'")
    points = plotting.plot_predictions(clinical).axes[0].lines[0].get_xydata()
    assert points.tolist() == sorted(stored[["truth", "predicted"]].to_numpy().tolist())


def test_without_importance_a_region_shows_the_mean_size_of_its_patterns(full):
    results = Results(full.record)
    results.tables = full.tables
    results.importance = full.importance.assign(importance=np.nan, pattern=-0.4)
    [axes] = plotting.plot_importance_map(results).axes
    tips = " ".join(unquote(url or "") for drawn in axes.collections for url in drawn.get_urls())
    assert set(re.findall(r": (\d\S+)", tips)) == {"0.400"}


def test_a_pipeline_that_passes_alone_is_no_finding_unless_the_headline_is(full):
    [question] = questions(Results(full.record))
    best = question.pipelines[0]
    assert best.warning == ""
    vars(question)["headline"] = replace(question.headline, row={"verdict": "at_chance"})
    assert best.warning == "Not a finding: the headline is at chance"


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("plot_roc", {"contrast": "il"}, "Did you mean 'ill'"),
        ("plot_roc", {"pipeline": "svm"}, "no pipeline has svm.*'imaging', 'none', 'lda'"),
        ("plot_roc", {"pipeline": "lda"}, "several pipelines have lda"),
        ("plot_roc", {"contrast": "memory"}, "Choose a contrast"),
        ("plot_predictions", {"contrast": "ill"}, "needs a continuous target"),
        ("plot_audit", {}, "audit = true"),
        ("plot_permutations", {}, "no permutations"),
        ("plot_feature_counts", {}, "with a selector"),
        ("plot_group_means", {"measure": "area"}, "Choose a measure"),
        ("plot_differences", {"classes": ("a", "b")}, "'patient', 'control'"),
    ],
)
def test_a_figure_that_the_results_cannot_give_is_refused(clinical, name, options, message):
    with pytest.raises(InputError, match=f"(?s){message}"):
        getattr(plotting, name)(clinical, **options)
