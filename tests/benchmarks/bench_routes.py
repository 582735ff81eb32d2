"""Each way to an SVM or a logistic model, against the best other way on the shape that it is for.

A route earns its place by a ratio of 2. Every figure is one sweep of a t-test ladder over four
values of C, on one core and simulated data. It takes under a minute once the kernels are compiled.
"""

import time
import warnings
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits
from timing import arrays, simulated_table

from cortexlearn import Subsets, Sweep
from cortexlearn.plugin.catalogue import entry_of
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import check_options
from cortexlearn_plugins.classifiers import logistic, svm
from cortexlearn_plugins.kernels.svm_tall import TallProblem
from cortexlearn_plugins.selectors.univariate import ttest

LINEAR = {"kernel": "linear"}
# Each rival is the sweep with some routes closed, or None for scikit-learn's plain fits.
LIBRARY = {"scikit-learn": None}
TALL = {"tall SVM": [(svm, "gram_pays", lambda *shape: False)]}
GRAM = {"SVM dual": [(svm, "gram_pays", lambda *shape: True)]}
PRIMAL = {
    "primal SVM": [
        (svm, "gram_pays", lambda *shape: False),
        (TallProblem, "_approach", lambda *problem: None),
        (TallProblem, "_finish", lambda *problem: False),
    ]
}
NEWTON = {"Newton": [(logistic, "_route", lambda *shape: "newton")]}
CASES = [
    ("SVM dual", "svm", LINEAR, (80, 204), LIBRARY | TALL | PRIMAL),
    ("tall SVM", "svm", LINEAR, (2500, 400), GRAM | PRIMAL),
    ("primal SVM, unscaled", "svm", LINEAR, (80, 68), LIBRARY),
    ("SMO", "svm", {"kernel": "sigmoid"}, (80, 204), LIBRARY),
    ("Newton", "lr", {"penalty": "l1"}, (80, 204), LIBRARY),
    ("conjugate gradients", "lr", {}, (10_000, 200), LIBRARY | NEWTON),
    ("Newton in the rows' span", "lr", {}, (80, 2000), LIBRARY | NEWTON),
]


def make_request(component, options, shape, unscaled):
    X, y = arrays(simulated_table(*shape))
    X = ((X - X.mean(axis=0)) / X.std(axis=0))[:, np.argsort(-ttest(X, y))]
    if unscaled:  # as thickness in mm beside volume in mm³
        X = X * np.resize([0.15, 400.0, 1500.0], shape[1])
    sizes = np.unique(np.minimum(2 ** np.arange(16), shape[1]))
    settings = [check_options(component, options | {"C": C}) for C in (0.01, 0.1, 1.0, 10.0)]
    return Sweep(X, y, X[:20], Subsets.prefixes(sizes), settings)


def plain_fits(component, request):
    for columns in request.subsets:
        for setting in request.settings:
            resolve(component.target)(**setting).fit(request.X[:, columns], request.y)


def seconds(component, request, closed):
    """The least CPU time of up to five runs, within about a second."""
    run, taken = resolve(component.sweep), []
    with ExitStack() as stack:
        for target in closed or ():
            stack.enter_context(patch.object(*target))
        while len(taken) < 5 and sum(taken) < 1:
            start = time.process_time()
            plain_fits(component, request) if closed is None else run(request)
            taken.append(time.process_time() - start)
    return min(taken)


def main():
    warnings.simplefilter("ignore")
    for route, name, options, shape, rivals in CASES:
        component = entry_of(name, "classifier").component
        request = make_request(component, options, shape, "unscaled" in route)
        resolve(component.sweep)(request)  # loads the kernels
        own = seconds(component, request, [])
        ratios = [f"{k} {seconds(component, request, v) / own:.1f}x" for k, v in rivals.items()]
        print(f"{route:26}{shape[0]:5} x {shape[1]:<5} against {', '.join(ratios)}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
