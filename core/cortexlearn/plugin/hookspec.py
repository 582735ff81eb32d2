"""The hooks that a plugin may implement. Each is called once, when the catalogue is built."""

from __future__ import annotations

from collections.abc import Iterable

import pluggy

from cortexlearn.plugin.components import Classifier, Loader, Preprocessor, Regressor, Selector

PROJECT = "cortexlearn"
ENTRY_POINT_GROUP = "cortexlearn.v1"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)
"""Mark a function as one of the hooks below. It is pluggy's marker, for this project.

Examples
--------
>>> from cortexlearn import Selector, hookimpl
>>> @hookimpl
... def cortex_selectors():
...     return [Selector("variance", lambda X, y: X.var(axis=0))]
"""


@hookspec
def cortex_loaders() -> Iterable[Loader]:
    """Formats. Every loader is asked whether it recognises each source."""
    raise NotImplementedError


@hookspec
def cortex_preprocessors() -> Iterable[Preprocessor]:
    """Steps for `[preprocess.NAME]`, fitted anew in every training split."""
    raise NotImplementedError


@hookspec
def cortex_selectors() -> Iterable[Selector]:
    """Rankings for `[selectors.NAME]`, computed once in every training split."""
    raise NotImplementedError


@hookspec
def cortex_classifiers() -> Iterable[Classifier]:
    """Models for `[classifiers.NAME]`, tuned in the inner loop."""
    raise NotImplementedError


@hookspec
def cortex_regressors() -> Iterable[Regressor]:
    """Models of a continuous target for `[regressors.NAME]`, tuned in the inner loop."""
    raise NotImplementedError


RETURN_TYPES = {
    "cortex_loaders": Loader,
    "cortex_preprocessors": Preprocessor,
    "cortex_selectors": Selector,
    "cortex_classifiers": Classifier,
    "cortex_regressors": Regressor,
}
