"""The built-in regressors. Each grid lists the simpler model first, since ties go to it."""

from functools import partial

from cortexlearn import Regressor, hookimpl
from cortexlearn_plugins.descriptions import described

_HERE = __name__


@hookimpl
def cortex_regressors() -> list[Regressor]:
    regressor = partial(Regressor, thread_safe=True)
    built_in = [
        regressor(
            "ridge",
            f"{_HERE}.linear:ridge",
            sweep=f"{_HERE}.linear:ridge_sweep",
            summary="Least squares with an L2 penalty",
            grid={"alpha": [1e5, 1e4, 3e3, 1e3, 300.0, 100.0, 30.0, 10.0, 1.0]},
            takes_sample_weight=True,
            cost=2e-4,
        ),
        regressor(
            "elastic-net",
            f"{_HERE}.linear:elastic_net",
            sweep=f"{_HERE}.linear:elastic_net_sweep",
            summary="Least squares with L1 and L2 penalties",
            grid={"alpha": [1.0, 0.3, 0.1, 0.03, 0.01], "l1_ratio": [0.9, 0.5, 0.1]},
            cost=1e-3,
        ),
        regressor(
            "svr",
            f"{_HERE}.svr:svr",
            ignores=f"{_HERE}.svr:ignores",
            export=f"{_HERE}.svr:export",
            apply=f"{_HERE}.svr:apply",
            summary="Support vector regression: rbf or linear",
            grid={"C": [0.1, 1.0, 10.0]},
            cost=3e-3,
        ),
        regressor(
            "kernel-ridge",
            f"{_HERE}.kernel_ridge:kernel_ridge",
            sweep=f"{_HERE}.kernel_ridge:sweep",
            ignores=f"{_HERE}.kernel_ridge:ignores",
            export=f"{_HERE}.kernel_ridge:export",
            apply=f"{_HERE}.kernel_ridge:apply",
            summary="Kernel ridge on weighted features and a power-transformed target",
            grid={"alpha": [30.0, 3.0, 0.7, 0.1], "transform": ["none", "power"]},
            takes_sample_weight=True,
            cost=2e-4,
        ),
        regressor(
            "rf",
            f"{_HERE}.forest:forest",
            export=f"{_HERE}.forest:export",
            apply="cortexlearn_plugins.common.saved_trees:apply",
            summary="Random forest",
            cost=0.15,
        ),
    ]
    return described(built_in)
