"""The built-in preprocessors."""

from cortexlearn import Preprocessor, hookimpl
from cortexlearn_plugins.descriptions import described

_STEPS = {
    "zscore": ("scaling:ZScore", "Mean 0 and SD 1"),
    "robust": ("scaling:Robust", "Median 0 and robust SD 1, with outliers clipped"),
    "confounds": ("regression:Confounds", "Regress out covariates such as age, sex and eTIV"),
    "combat": ("combat:ComBat", "Harmonise sites or scanners with ComBat"),
    "headsize": ("anatomy:HeadSize", "Bring volumes and areas to the mean head size"),
    "globalmean": ("anatomy:GlobalMean", "Set each region against the scan's own mean"),
    "asymmetry": ("anatomy:Asymmetry", "Left-right asymmetry of each region"),
    "magnitude": ("magnitude:Magnitude", "How unusual each asymmetry is, whichever way"),
    "deviation": ("regression:Deviation", "Z-scores against a reference group, given age and sex"),
}
_EXAMPLES: dict[str, dict[str, object]] = {
    "confounds": {"columns": ["age", "sex", "eTIV"]},
    "combat": {"site": "site"},
}


@hookimpl
def cortex_preprocessors() -> list[Preprocessor]:
    built_in = [
        Preprocessor(
            name,
            f"{__name__}.{target}",
            summary=summary,
            thread_safe=True,
            targets=("classes", "continuous"),
            example=_EXAMPLES.get(name, {}),
        )
        for name, (target, summary) in _STEPS.items()
    ]
    return described(built_in)
