"""The built-in selectors."""

from cortexlearn import Selector, hookimpl


@hookimpl
def cortex_selectors() -> list[Selector]:
    return []
