"""The contrasts of a study that names none."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import combinations

from cortexlearn._utils.names import words

_CONTROL_WORD = re.compile(
    r"controls?|ctrls?|ctl|con|hcs?|hv|cn|nc|td|tdc|healthy|normal|(neuro)?typical|unaffected"
)
_ABSENCE_WORD = re.compile(r"negative|neg|none|no|non|without|false|reference|baseline|placebo")


def control_likeness(group: str) -> int:
    """2 for a name such as `healthy`, 1 for one such as `no_aura` or `0`, and else 0."""
    if any(map(_CONTROL_WORD.fullmatch, words(group))):
        return 2
    return int(group == "0" or any(map(_ABSENCE_WORD.fullmatch, words(group))))


def controls_last(groups: Iterable[str]) -> list[str]:
    """The distinct groups in alphabetical order, with control-like ones at the end."""
    return sorted(set(groups), key=lambda group: (control_likeness(group), group.casefold(), group))


def default_contrasts(groups: Iterable[str]) -> dict[str, list[str]]:
    """Every pair of groups as `[positive, negative]`, with a control-like group second."""
    return {f"{a}_vs_{b}": [a, b] for a, b in combinations(controls_last(groups), 2)}
