"""What a conformance rule is."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cortexlearn._utils.arrays import Array


class Broken(Exception):
    """The component breaks the rule."""


class NotChecked(Exception):
    """The rule cannot be tried on this component."""


@dataclass(frozen=True)
class Rule:
    """`check` raises if the rule is broken. Later rules are not tried once a `basic` one fails."""

    name: str
    check: Callable[[Any], None]
    mend: str
    basic: bool = False
    only_classes: bool = False


def require(holds: object, otherwise: str) -> None:
    """Break the rule, saying `otherwise`, unless `holds`."""
    if not holds:
        raise Broken(otherwise)


def alike(first: Array, second: Array, tolerance: float = 1e-7) -> bool:
    """Whether two answers are equal, to a share of their largest finite value."""
    scale = np.abs(first[np.isfinite(first)]).max(initial=0)
    return first.shape == second.shape and np.allclose(
        first, second, rtol=0, atol=tolerance * scale + 1e-12, equal_nan=True
    )
