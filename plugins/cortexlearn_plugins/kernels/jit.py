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


def allocating(function: F, **options: Any) -> F:
    """Compile on first use, and keep the result on disk where some folder is writable."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS, **options)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS, **options)(function))


def compiled(function: F) -> F:
    """The same, for a function that makes no array and so need not count references to any."""
    return allocating(function, _nrt=False)


def inlined(function: F) -> F:
    """Compile into each caller, where a call would cost as much as the work."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@inlined
def span(start: Any, stop: Any) -> range:
    """An unsigned range. Checks for negative indices would keep a loop from vectorising."""
    return range(np.uint64(start), np.uint64(stop))
