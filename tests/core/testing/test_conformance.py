"""Every built-in passes, and each rule has a faulty plugin that fails it."""

import itertools
import sys
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.tree import ExtraTreeClassifier

from cortexlearn import Classifier, Loader, Preprocessor, Regressor, Selector, Swept
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.plugin.options import options_of
from cortexlearn.testing import assert_conforms, run_checks
from cortexlearn.testing.running import check_entry

BUILT_IN = [entry for entry in load_catalogue().entries if entry.built_in]
CALLS = itertools.count()


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.name)
def test_every_built_in_passes_every_rule(entry):
    options = {"n_estimators": 10} if "n_estimators" in options_of(entry.component) else {}
    assert [str(o) for o in check_entry(entry, options) if o.status != "passed"] == []


def test_a_name_that_two_kinds_share_checks_each_that_takes_the_options():
    def checked(**options):
        return [outcome.rule for outcome in run_checks("rf", **options)].count("set-up")

    assert (checked(n_estimators=3), checked(n_estimators=3, criterion="entropy")) == (2, 1)


def gap(X, y):
    return np.abs(X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))


def centring(X, y):
    X -= X.mean(axis=0)
    return gap(X, y)


def remembering():
    seen = {}
    return lambda X, y: seen.setdefault(X.shape, gap(X, y))


def two_classes_only(X, y):
    controls, patients = (X[y == label] for label in np.unique(y))
    return np.abs(patients.mean(axis=0) - controls.mean(axis=0))


def holding(lock):
    return lambda X, y: gap(X, y) + lock.locked()


class Centre:
    def fit(self, X, y):
        self.mean_ = X.mean(axis=0)
        return self

    def transform(self, X):
        return X - self.mean_


def step(**methods):
    return Preprocessor("faulty", type("Step", (Centre,), methods))


def fit_once(self, X, y):
    self.mean_ = getattr(self, "mean_", X.mean(axis=0))


def ridge(**methods):
    return Classifier("faulty", lambda: type("Model", (RidgeClassifier,), methods)())


def sweep_of(build, spoil=lambda scores, request: scores, weights=None):
    """A sweep that loops over plain fits, with a seed of its own."""

    def sweep(request):
        scores = request.blank()
        for i, columns in enumerate(request.subsets):
            for j, setting in enumerate(request.settings):
                model = build(**setting, seed=request.seed + 100)
                model.fit(request.X[:, columns], request.y)
                score = getattr(model, "decision_function", None) or model.predict_proba
                raw = score(request.X_test[:, columns])
                scores[i, j] = raw @ [-1, 1] if raw.shape[1:] == (2,) else raw
        return Swept(spoil(scores, request), weights)

    return Classifier("swept", build, sweep=sweep)


def steady(alpha=1.0, seed=0):
    return RidgeClassifier(alpha)


def chancy(seed=0):
    return ExtraTreeClassifier(max_features=None, min_samples_leaf=5, random_state=seed)


def write_sample(folder):
    (folder / "a.lab").write_text("subject,lh_insula_thickness\na,2.5\nb,3.1\n")
    return folder / "a.lab"


def leaving_a_cache(path):
    path.with_suffix(".cache").touch()
    return pd.read_csv(path)


def fitted_ridge(request):
    return Ridge().fit(request.X, request.y)


def exporting(extra=lambda request: None, apply=lambda saved, X: X @ saved[0] + saved[1]):
    def export(request):
        return fitted_ridge(request).coef_, fitted_ridge(request).intercept_, extra(request)

    return Regressor("exporting", Ridge, export=export, apply=apply, takes_sample_weight=True)


def unweighted(request):
    return Swept(np.zeros_like(request.blank()) + fitted_ridge(request).predict(request.X_test))


selector = partial(Selector, "faulty")
loader = partial(Loader, "lab", recognises=lambda p: p.suffix == ".lab", sample=write_sample)
ONE_MODEL = RidgeClassifier(random_state=0)
FAULTY = [
    ("set-up", selector("no_such_module:score")),
    ("set-up", selector(lambda X, y, power: gap(X, y))),
    ("set-up", Classifier("faulty", RidgeClassifier, grid={"alpah": [1]})),
    ("output", selector(lambda X, y: gap(X, y)[:3])),
    ("output", selector(lambda X, y: gap(X, y) * np.nan)),
    ("output", selector(lambda X, y: gap(X, y) * np.inf)),
    ("output", selector(lambda X, y: sys.exit(0))),
    ("output", step(transform=lambda self, X: X[1:])),
    ("output", ridge(predict=lambda self, X: np.full(len(X), -1))),
    ("output", loader(lambda path: {"subject": []})),
    ("inputs-unchanged", selector(centring)),
    ("inputs-unchanged", step(transform=lambda self, X: np.subtract(X, self.mean_, out=X))),
    ("inputs-unchanged", Classifier("faulty", lambda: RidgeClassifier(copy_X=False))),
    ("inputs-unchanged", loader(leaving_a_cache)),
    ("repeatable", selector(lambda X, y: gap(X, y) + np.random.default_rng().random())),
    ("repeatable", loader(lambda path: pd.read_csv(path).assign(lh_cuneus_area=next(CALLS)))),
    ("stateless", selector(remembering())),
    ("stateless", step(fit=fit_once)),
    ("stateless", Classifier("faulty", lambda: ONE_MODEL)),
    ("constant-columns", selector(lambda X, y: (gap(X, y) + 1e-9) / X.std(axis=0))),
    ("constant-columns", step(transform=lambda self, X: X / self.mean_)),
    ("three-classes", selector(two_classes_only)),
    ("picklable", selector(holding(threading.Lock()))),
    ("picklable", loader(partial(lambda lock, path: pd.read_csv(path), threading.Lock()))),
    ("rows-apart", step(transform=lambda self, X: X - X.mean(axis=0))),
    ("planted-feature", selector(lambda X, y: -gap(X, y))),
    ("planted-feature", selector(lambda X, y: np.zeros(X.shape[1]))),
    ("planted-feature", Classifier("faulty", DummyClassifier)),
    ("sweep-equals-fits", sweep_of(steady, lambda scores, _: scores * 1.02)),
    ("sweep-equals-fits", sweep_of(steady, lambda s, request: s + request.subsets.extra.size)),
    ("sweep-equals-fits", sweep_of(steady, weights=np.zeros((1, 6)))),
    ("sweep-equals-fits", sweep_of(chancy, lambda scores, _: -scores)),
    ("output", selector(gap, targets=("classes", "continuous"))),
    ("planted-feature", Regressor("faulty", DummyRegressor)),
    ("sweep-equals-fits", Regressor("faulty", Ridge, sweep=unweighted)),
    ("sample-weight", Regressor("faulty", Ridge, sweep=unweighted, takes_sample_weight=True)),
    ("export", exporting(lambda request: request.X[3].tolist())),
    ("export", exporting(lambda request: {"scaled": (request.X.T - 1) / 2})),
    ("export", exporting(fitted_ridge)),
    ("export", exporting(apply=lambda saved, X: X @ saved[0])),
    ("recognition", loader(pd.read_csv, recognises=lambda path: True)),
    ("recognition", loader(pd.read_csv, recognises=lambda path: "subject" in path.read_text())),
]


@pytest.mark.parametrize(("rule", "component"), FAULTY, ids=[rule for rule, _ in FAULTY])
def test_a_faulty_plugin_fails_its_rule(rule, component):
    outcome = {outcome.rule: outcome for outcome in run_checks(component)}[rule]
    assert outcome.status == "failed"
    assert outcome.detail
    assert outcome.mend


@pytest.mark.parametrize(
    "component",
    [
        selector(gap),
        step(),
        ridge(),
        sweep_of(steady),
        sweep_of(chancy),
        exporting(),
        loader(pd.read_csv),
    ],
)
def test_the_same_plugins_pass_without_their_faults(component):
    outcomes = run_checks(component)
    assert [str(outcome) for outcome in outcomes if outcome.status != "passed"] == []
    assert {outcome.rule for outcome in outcomes} <= {rule for rule, _ in FAULTY}


def test_what_cannot_be_tried_is_not_called_passed():
    declining = Classifier("declining", steady, sweep=lambda request: None)
    assert run_checks(declining)[-1].status == "skipped"
    assert "`sample`" in run_checks(loader(pd.read_csv, sample=None))[2].detail


def test_options_reach_the_component_and_a_failure_names_rule_and_mend():
    signed = selector(lambda X, y, sign: sign * gap(X, y), example={"sign": 1})
    assert_conforms(signed)
    with pytest.raises(AssertionError, match=r"planted-feature failed.*Higher must be better"):
        assert_conforms(signed, sign=-1)
