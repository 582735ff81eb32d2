"""Functions that compiled loops can run on several values at once, as the library ones cannot."""

import math

import numpy as np

from cortexlearn import Floats
from cortexlearn_plugins.kernels.jit import compiled, inlined, signed, span

_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ATANH_SERIES = tuple(1 / power for power in range(33, 0, -2))
_LOG_2 = math.log(2)
_PLACE_BITS = 2**20 - 1
_ALL_BUT_SIGN = 2**63 - 1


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
def argmax(values: Floats, count: int) -> int:
    """Among the first `count`. Values that agree to nine digits tie, and the later one wins."""
    bits, best = values.view(np.int64), -_ALL_BUT_SIGN
    for i in span(0, count):
        ordered = bits[i] ^ ((bits[i] >> 63) & _ALL_BUT_SIGN)  # integers in the floats' order
        best = max(best, (ordered & ~_PLACE_BITS) | signed(i))
    return best & _PLACE_BITS


@compiled
def copy(source: Floats, target: Floats) -> None:
    for i in span(0, len(source)):  # a slice assignment is slower, to compile and to run
        target[i] = source[i]
