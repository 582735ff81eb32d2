"""A condition on one column: a value, a list of values, or a table of `min`, `max` and `not`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import TypeAlias

import numpy as np

from cortexlearn._utils.arrays import Bools
from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.cohort.values import meanings

Value: TypeAlias = str | bool | int | float
_KEYS = ("min", "max", "not")


@dataclass(frozen=True)
class Condition:
    """Holds for one of `among` if there are any, none of `barred`, and `least` to `most`."""

    among: tuple[Value, ...] = ()
    barred: tuple[Value, ...] = ()
    least: float = -inf
    most: float = inf

    @classmethod
    def parse(cls, written: object) -> Condition:
        """The condition as a study file gives it. Raises `ValueError`, as pydantic expects."""
        if isinstance(written, Condition):
            return written
        if not isinstance(written, Mapping):
            return cls(among=_values(written))
        for key in written.keys() - _KEYS:
            raise ValueError(f"'{key}' is not a key here. {suggest(str(key), _KEYS).rstrip('.')}")
        least, most = written.get("min", -inf), written.get("max", inf)
        if not all(isinstance(end, Real) and not isinstance(end, bool) for end in (least, most)):
            raise ValueError("`min` and `max` are numbers, without quotes")
        if not written or not -1e300 < max(least, -1e299) <= min(most, 1e299) < 1e300:
            raise ValueError("Give `min`, `max` or `not`, with `min` no greater than `max`")
        return cls((), _values(written["not"]) if "not" in written else (), least, most)

    def as_written(self) -> list[Value] | dict[str, float | list[Value]]:
        """The inverse of `parse`."""
        ends = {"min": self.least, "max": self.most}
        table: dict[str, float | list[Value]] = {k: v for k, v in ends.items() if abs(v) != inf}
        return list(self.among) or table | ({"not": list(self.barred)} if self.barred else {})

    @property
    def is_bounded(self) -> bool:
        """Whether it compares numbers."""
        return self.least > -inf or self.most < inf

    def __str__(self) -> str:
        parts = [series(self.among, "or")] if self.among else []
        parts += [f"at least {self.least:g}"] if self.least > -inf else []
        parts += [f"at most {self.most:g}"] if self.most < inf else []
        return series(parts + ([f"not {series(self.barred, 'or')}"] if self.barred else []))

    def allows(self, texts: Sequence[str | None], role: str | None = None) -> Bools:
        """Which texts meet `among` and `barred`. A missing value is none of the values named."""
        allowed = ~is_among(texts, self.barred, role)
        return allowed & is_among(texts, self.among, role) if self.among else allowed


def is_among(texts: Sequence[str | None], values: Sequence[Value], role: str | None) -> Bools:
    """Which texts are one of the values, however either is spelt."""
    keys = meanings([*texts, *map(str, values)], role)
    wanted = {keys.get(str(value)) for value in values}
    return np.array([keys.get(text or "") in wanted for text in texts], bool)


def _values(written: object) -> tuple[Value, ...]:
    listed = written if isinstance(written, list | tuple) else [written]
    plain = (value.item() if isinstance(value, np.generic) else value for value in listed)
    values = tuple(value for value in plain if isinstance(value, str | int | float))
    if not values or len(values) < len(listed):
        raise ValueError("Give a value, a list of values, or a table of `min`, `max` and `not`")
    return values
