"""The contrasts of a study that names none."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import combinations

from cortexlearn.data.names import words

_CONTROL_WORD = re.compile(
    r"controls?|ctrls?|ctl|con|hcs?|hv|cn|nc|td|tdc|healthy|normal|typical|neurotypical|"
    r"unaffected|negative|none|no|non|false|reference|baseline|placebo"
)


def is_control(group: str) -> bool:
    """Whether a group's name says that it is the one to compare against."""
    return group == "0" or any(_CONTROL_WORD.fullmatch(word) for word in words(group))


def controls_last(groups: Iterable[str]) -> list[str]:
    """The distinct groups in alphabetical order, with control-like ones at the end."""
    return sorted(set(groups), key=lambda group: (is_control(group), group.casefold(), group))


def default_contrasts(groups: Iterable[str]) -> dict[str, list[str]]:
    """Every pair of groups as `[positive, negative]`, with a control-like group second."""
    return {f"{a}_vs_{b}": [a, b] for a, b in combinations(controls_last(groups), 2)}
