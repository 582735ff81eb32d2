"""Small simulated problems, awkward in the ways that real tables are."""

import numpy as np
from hypothesis import strategies as st

from cortexlearn import Subsets, Sweep
from cortexlearn.plugin.catalogue import find, load_catalogue
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import check_options

QUIRKS = ["plain", "repeated rows", "constant column", "rounded", "unscaled"]


def make_problem(seed, rows=40, columns=12, classes=2, quirk="plain"):
    """X, y and held-out rows. The first two columns tell the classes apart."""
    random = np.random.default_rng(seed)
    y = np.append(np.arange(3 * classes) % classes, random.integers(0, classes, rows + 9))[
        : rows + 9
    ]
    X = random.normal(size=(rows + 9, columns)) + random.normal(size=(rows + 9, 1)) / 2
    X[:, :2] += y[:, None]
    if quirk == "repeated rows":
        X[rows - 4 : rows] = X[:4]
    elif quirk == "constant column":
        X[:, -1] = 3.0
    elif quirk == "rounded":
        X = X.round(1)
    elif quirk == "unscaled":
        X = (X + 5) * 10.0 ** random.integers(-2, 4, columns)
    return X[:rows], y[:rows], X[rows:]


def make_regression(seed, rows=40, columns=12, quirk="plain"):
    """The same with a skewed, continuous y that rises with the first two columns."""
    X, _, X_test = make_problem(seed, rows, columns, quirk=quirk)
    signal = ((X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9))[:, :2].sum(axis=1)
    return X, np.exp((signal + np.random.default_rng(seed).normal(size=rows)) / 3), X_test


def regressions(quirks=QUIRKS[:4], columns=(2, 7, 30, 70)):
    return st.builds(
        make_regression,
        seed=st.integers(0, 10_000),
        rows=st.sampled_from([16, 31, 60]),
        columns=st.sampled_from(columns),
        quirk=st.sampled_from(quirks),
    )


def problems(quirks=QUIRKS[:4], classes=(2, 2, 3), columns=(1, 2, 7, 30, 70)):
    return st.builds(
        make_problem,
        seed=st.integers(0, 10_000),
        rows=st.sampled_from([16, 31, 60]),
        columns=st.sampled_from(columns),
        classes=st.sampled_from(classes),
        quirk=st.sampled_from(quirks),
    )


def some_subsets(width, form):
    """Prefixes, a step of a forward search, or unrelated pairs."""
    if form == "prefixes" or width < 4:
        return Subsets.prefixes(np.unique(np.minimum([1, 2, 3, 9, 10, 69, 70], width)))
    if form == "forward":
        return Subsets(np.full(2, 2), np.array([[2], [width - 1]]))
    return Subsets(np.zeros(3, dtype=np.int64), np.array([[0, 1], [3, 1], [2, width - 1]]))


forms = st.sampled_from(["prefixes", "forward", "pairs"])


def _built_in(name, y):
    return find(
        load_catalogue(), "regressor" if y.dtype.kind == "f" else "classifier", name
    ).component


def swept(name, problem, subsets, settings, **request):
    """The answer of a built-in estimator's own sweep, with no plain fit filling in."""
    component = _built_in(name, problem[1])
    full = [check_options(component, setting) for setting in settings]
    return resolve(component.sweep)(Sweep(*problem, subsets, full, **request))


def exported(name, problem, setting):
    """A built-in estimator's parameters for a saved model, and the function that applies them."""
    component, whole = _built_in(name, problem[1]), Subsets.prefixes([problem[0].shape[1]])
    request = Sweep(*problem, whole, [check_options(component, setting)])
    return resolve(component.export)(request), resolve(component.apply)


def sklearn_scores(estimator, problem, columns):
    """What a sweep must give for one fit."""
    X, y, X_test = problem
    estimator.fit(X[:, columns], y)
    if hasattr(estimator, "decision_function"):
        return estimator.decision_function(X_test[:, columns])
    probabilities = estimator.predict_proba(X_test[:, columns])
    return probabilities[:, 1] - probabilities[:, 0] if y.max() == 1 else probabilities
