"""The contrasts of a study that names none."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import combinations

from cortexlearn._utils.names import controls_last


def default_contrasts(groups: Iterable[str]) -> dict[str, list[str]]:
    """Every pair of groups as `[positive, negative]`, with a control-like group second."""
    return {f"{a}_vs_{b}": [a, b] for a, b in combinations(controls_last(groups), 2)}
