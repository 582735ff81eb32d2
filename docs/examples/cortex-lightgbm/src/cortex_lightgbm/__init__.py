"""LightGBM's gradient boosting, as a classifier for cortex."""

from cortexlearn import Classifier, hookimpl


def boosting(
    *, n_estimators: int = 100, num_leaves: int = 4, learning_rate: float = 0.1, seed: int = 0
):
    """`LGBMClassifier` with small trees, for cohorts of tens to hundreds."""
    from lightgbm import LGBMClassifier  # here, so that `cortex plugins` stays quick

    return LGBMClassifier(
        n_estimators=n_estimators,
        num_leaves=num_leaves,
        learning_rate=learning_rate,
        min_child_samples=5,
        class_weight="balanced",
        random_state=seed,
        n_jobs=1,  # cortex runs one worker a core
        verbose=-1,
    )


@hookimpl
def cortex_classifiers():
    grid = {"num_leaves": [2, 4], "n_estimators": [50, 150]}
    return [Classifier("lightgbm", boosting, summary="Gradient-boosted trees", grid=grid)]
