"""Classify patients from FreeSurfer measures. `__init__.pyi` lists the whole public API.

Names load on first use, so a plugin that imports `Selector` does not pay for pandas.
"""

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version

        return version("cortexlearn")
    return _load(name)
