"""Minimum redundancy, maximum relevance, as a selector for cortex."""

from cortexlearn import Selector, hookimpl


@hookimpl
def cortex_selectors():
    summary = "Minimum redundancy, maximum relevance"
    return [Selector("mrmr", "cortex_mrmr.ranking:mrmr", summary=summary, thread_safe=True)]
