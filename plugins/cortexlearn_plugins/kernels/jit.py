"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},  # lets sums vectorise, and keeps NaN and infinity
}


def compiled(function: F) -> F:
    """Compile on first use, and keep the result on disk where some folder is writable."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile into each caller, where a call would cost as much as the work."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@inlined
def span(start: int, stop: int) -> range:
    """An unsigned range. Checks for negative indices would keep a loop from vectorising."""
    return range(np.uint64(start), np.uint64(stop))
