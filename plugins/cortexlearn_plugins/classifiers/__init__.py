"""The built-in classifiers. Each grid lists the simpler model first, since ties go to it."""

from typing import Any

from cortexlearn import Classifier, hookimpl
from cortexlearn_plugins.descriptions import described

_CRITERIA = ["gini", "entropy"]
_SAVED_TREES = "cortexlearn_plugins.common.saved_trees:apply"


def _built_in(name: str, module: str, target: str, *helpers: str, **fields: Any) -> Classifier:
    home = f"{__name__}.{module}"
    fields |= {helper: f"{home}:{helper}" for helper in ("sweep", *helpers)}
    return Classifier(name, f"{home}:{target}", thread_safe=True, **fields)


@hookimpl
def cortex_classifiers() -> list[Classifier]:
    built_in = [
        _built_in(
            "lr",
            "logistic",
            "logistic",
            "ignores",
            summary="Logistic regression with an L1, L2 or elastic-net penalty",
            grid={"penalty": ["l2", "l1"], "C": [0.01, 0.1, 1.0, 10.0]},
            cost=2e-4,
        ),
        _built_in(
            "lda",
            "discriminant",
            "lda",
            "capacity",
            summary="Linear discriminant analysis, with or without shrinkage",
            grid={"solver": ["svd", "lsqr", "eigen"], "shrinkage": ["auto", "none"]},
            cost=1e-4,
        ),
        _built_in(
            "knn",
            "neighbours",
            "knn",
            "capacity",
            summary="k nearest neighbours, by Euclidean distance",
            grid={"n_neighbors": list(range(2, 16))},
            cost=5e-5,
        ),
        _built_in(
            "cart",
            "trees",
            "cart",
            "export",
            apply=_SAVED_TREES,
            summary="A decision tree",
            grid={
                "criterion": _CRITERIA,
                "splitter": ["best", "random"],
                "max_features": ["all", "sqrt", "log2"],
            },
            cost=5e-5,
        ),
        _built_in(
            "nb",
            "bayes",
            "naive_bayes",
            "export",
            "apply",
            summary="Gaussian naive Bayes",
            cost=3e-5,
        ),
        _built_in(
            "svm",
            "svm",
            "svm",
            "ignores",
            "export",
            "apply",
            summary="Support vector machine: linear, rbf, polynomial or sigmoid",
            grid={
                "kernel": ["linear", "rbf", "poly", "sigmoid"],
                "C": [0.001, 0.01, 0.1, 1.0, 10.0, 100.0],
                "gamma": ["scale", "auto", 0.001],
            },
            cost=1e-5,
        ),
        _built_in(
            "rf",
            "trees",
            "forest",
            "export",
            apply=_SAVED_TREES,
            summary="Random forest",
            grid={"n_estimators": [100, 200, 300], "criterion": _CRITERIA},
            cost=6e-3,
        ),
        _built_in(
            "weighted-kernel",
            "weighted_kernel",
            "weighted_kernel",
            "export",
            "apply",
            summary="Kernel ridge, with features and measures weighted by how well they separate",
            takes_sample_weight=True,
            cost=1e-3,
        ),
    ]
    return described(built_in)
