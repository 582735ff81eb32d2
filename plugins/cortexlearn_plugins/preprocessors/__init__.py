"""The built-in preprocessors."""

from cortexlearn import Preprocessor, hookimpl

_STEPS = {
    "zscore": ("scaling:ZScore", "Mean 0 and SD 1"),
    "robust": ("scaling:Robust", "Median 0 and robust SD 1, with outliers clipped"),
}


@hookimpl
def cortex_preprocessors() -> list[Preprocessor]:
    return [
        Preprocessor(name, f"{__name__}.{target}", summary=summary, thread_safe=True)
        for name, (target, summary) in _STEPS.items()
    ]
