"""The built-in selectors."""

from functools import partial

from cortexlearn import Selector, hookimpl
from cortexlearn_plugins.descriptions import described

_HERE = __name__


@hookimpl
def cortex_selectors() -> list[Selector]:
    selector = partial(Selector, thread_safe=True, targets=("classes", "continuous"))
    built_in = [
        selector(
            "ttest",
            f"{_HERE}.univariate:ttest",
            summary="Absolute t of a difference or a slope, or F beyond two classes",
            cost=1e-4,
        ),
        selector(
            "scdrm",
            f"{_HERE}.scdrm:scdrm",
            summary="Row norms of least squares with an l2,1 penalty",
            cost=1e-3,
        ),
        selector(
            "svm-rfe",
            f"{_HERE}.svm_rfe:svm_rfe",
            summary="Recursive elimination by a linear SVM's weights",
            cost=1.5e-3,
        ),
        selector(
            "ert",
            f"{_HERE}.ert:ert",
            summary="Impurity importance of extremely randomised trees",
            cost=1e-2,
        ),
        selector(
            "none",
            f"{_HERE}.univariate:keep_all",
            summary="No selection: every feature goes on",
            ranks=False,
            cost=0,
        ),
    ]
    return described(built_in)
