"""How every kernel is compiled.

A first run waits for the compiler, and numba optimises a function again inside each of its callers.
So kernels take their memory from Python where they can, and calls among them are kept shallow.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract"},  # lets sums vectorise, and keeps NaN and infinity
}


def kernel(function: F) -> F:
    """Compile a function that Python calls, and that makes no array.

    It then need not count references to arrays, which would treble the time of a tree and add a
    fifth to the SVM's compilation. numba has only the unlisted option `_nrt` for that.
    """
    return allocating_kernel(function, _nrt=False)


def allocating_kernel(function: F, **options: Any) -> F:
    """Compile a function that Python calls. The result is kept on disk if that is possible."""
    options |= {**_OPTIONS, "nogil": True, "no_cfunc_wrapper": True}
    in_memory = current = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder is writable
        current = numba.njit(cache=True, **options)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal current
        try:
            return current(*arguments)
        except (OSError, EOFError, UnpicklingError):  # kernels use no files, so it is the cache
            with suppress(OSError, EOFError, UnpicklingError):
                return current(*arguments)  # if only the saving failed, the code is now in memory
            current = in_memory
            return current(*arguments)

    return cast(F, call)


def compiled(function: F) -> F:
    """Compile a function that only kernels call."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: F) -> F:
    """Compile into each caller, where a call would cost as much as the work."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


@compiled
def span(start: Any, stop: Any) -> range:
    """An unsigned range. Checks for negative indices would keep a loop from vectorising."""
    return range(np.uint64(start), np.uint64(stop))


@intrinsic
def _trailing_zeros(typing_context: Any, pattern: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return pattern(pattern), generate


trailing_zeros: Callable[[Any], int] = _trailing_zeros  # type: ignore[assignment]
