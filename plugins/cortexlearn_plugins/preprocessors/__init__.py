"""The built-in preprocessors."""

from cortexlearn import Preprocessor, hookimpl


@hookimpl
def cortex_preprocessors() -> list[Preprocessor]:
    return []
