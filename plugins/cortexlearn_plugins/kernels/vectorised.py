"""Functions that compiled loops can run on several values at once, as the library ones cannot.

exp and log1p are Taylor series on a reduced range. Invariant: they agree with libm to 13 digits.
"""

import math

import numpy as np

from cortexlearn import Floats
from cortexlearn_plugins.kernels.jit import compiled, inlined, signed, span

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(33, 0, -2))
_LOG_2 = math.log(2)
_ALL_BUT_SIGN = 2**63 - 1
PLACE_BITS, LOWEST = 2**20 - 1, -_ALL_BUT_SIGN


@inlined
def decay(x: float) -> float:
    """exp(−|x|), as a power of two times a short series. It stops falling at 1e-304."""
    x = min(abs(x), 700.0)
    halvings = np.rint(x * (1 / _LOG_2))
    rest, total = halvings * _LOG_2 - x, 0.0
    for coefficient in _EXP_SERIES:
        total = total * rest + coefficient
    return total * float(np.int64((1023 - np.int32(halvings)) << 52).view(np.float64))


@inlined
def log1p(x: float) -> float:
    """log(1 + x) for x from 0 to 1, as 2·atanh(x / (2 + x))."""
    z, total = x / (2 + x), 0.0
    for coefficient in _ATANH_SERIES:
        total = total * (z * z) + coefficient
    return 2 * z * total


@inlined
def tanh(x: float) -> float:
    small = decay(2 * x)
    return math.copysign((1 - small) / (1 + small), x)


@inlined
def tagged(value: float, place: int) -> int:
    """An integer in the order of the values, whose `PLACE_BITS` hold `place`.

    The maximum of these is an argmax that vectorises. Values that agree to nine digits tie, and
    the later place wins.
    """
    bits = np.float64(value).view(np.int64)
    return int(((bits ^ ((bits >> 63) & _ALL_BUT_SIGN)) & ~PLACE_BITS) | signed(place))


@compiled
def argmax(values: Floats, count: int) -> int:
    """Among the first `count`, with ties as in `tagged`."""
    best = LOWEST
    for i in span(0, count):
        best = max(best, tagged(values[i], i))
    return best & PLACE_BITS


@compiled
def copy(source: Floats, target: Floats) -> None:
    for i in span(0, len(source)):  # a slice assignment is slower, to compile and to run
        target[i] = source[i]
