"""The built-in loaders."""

from cortexlearn import Loader, hookimpl


@hookimpl
def cortex_loaders() -> list[Loader]:
    return []
