"""The built-in classifiers."""

from cortexlearn import Classifier, hookimpl


@hookimpl
def cortex_classifiers() -> list[Classifier]:
    return []
