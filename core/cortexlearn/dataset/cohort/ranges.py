"""Numbers given as ranges, such as `20 to 24` or `Over 55`, and one set of bins for all of them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import inf, isinf
from statistics import median
from typing import NamedTuple

from cortexlearn._utils.arrays import Bools

_NUMBER = r"(\d{1,9}(?:[.,]\d+)?)"
_UNIT = re.compile(r"(?<=[\d+ ])(?:years?|yrs?|y)(?: old)?\b|^aged? ")
_EXACT = re.compile(rf"-?{_NUMBER}(?:e-\d\d?)?")
_BETWEEN = re.compile(
    rf"{_NUMBER} ?(?:[-–—~]+|to|through|bis) ?(?:<|under)? ?{_NUMBER}|"
    r"[\[(](\d+\.?\d*) ?[,;] ?(\d+\.?\d*)[\])]"
)
_BELOW = re.compile(
    rf"(?:<=?|≤|under|below|up to|(?:less|younger|fewer) than) ?{_NUMBER}|"
    rf"{_NUMBER} (?:and|or|&) (?:under|below|less|younger|fewer)"
)
_ABOVE = re.compile(
    rf"(?:>=?|≥|over|above|at least|(?:more|older|greater) than) ?{_NUMBER}|"
    rf"{_NUMBER} ?(?:\+|plus|(?:and|or|&) (?:over|above|more|older|up))"
)
_DECADE = re.compile(r"(\d0)'?s")


class Range(NamedTuple):
    """The ends of a range. An open end is infinite, and an exact number has equal ends."""

    low: float
    high: float

    @property
    def is_open(self) -> bool:
        """Whether it has only one end."""
        return isinf(self.high - self.low)

    def middle(self, margin: float = 0) -> float:
        """The midpoint. Of an open range, the point `margin` inside its end."""
        if isinf(self.low):
            return max(self.high - margin, self.high / 2)
        return self.low + margin if isinf(self.high) else (self.low + self.high) / 2


@lru_cache(maxsize=2**14)
def read_range(text: str) -> Range | None:
    """The range or exact number that a text means, or None if it is neither."""
    text = " ".join(_UNIT.sub("", text.casefold().replace("_", " ")).split())
    if _EXACT.fullmatch(text):
        return Range(*[float(text.replace(",", "."))] * 2)
    for pattern in (_BETWEEN, _BELOW, _ABOVE, _DECADE):
        if found := pattern.fullmatch(text):
            first, *rest = (float(n.replace(",", ".")) for n in found.groups() if n)
            if rest:
                return Range(first, rest[0]) if first < rest[0] else None
            if pattern is _DECADE:
                return Range(first, first + 9)
            return Range(-inf, first) if pattern is _BELOW else Range(first, inf)
    return None


def read_ranges(texts: Iterable[str | None]) -> dict[str, Range]:
    """The range of each distinct text that is one."""
    return {text: found for text in dict.fromkeys(texts) if text and (found := read_range(text))}


def common_bins(texts: Sequence[str | None], subsets: Iterable[Bools]) -> dict[str, float]:
    """The bins into which all values can be put, each with the number that stands for it.

    If patients are `55 to 59` or exactly 57 where controls are `Over 55`, the value tells the
    group. So each range gives way to the widest one that holds its middle. There are no bins
    unless ranges are the custom in one of the `subsets` of rows, such as a file or a group.
    """
    ranges = read_ranges(texts)
    wide = {text: span for text, span in ranges.items() if span.low < span.high}
    if not wide or not any(_is_binned(texts, rows, wide) for rows in subsets):
        return {}
    counts = Counter(ranges[text] for text in texts if text in ranges)

    def precedence(text: str) -> tuple[bool, float, float, str]:
        low, high = wide[text]  # one person's odd range must not swallow everyone else's bins
        return counts[wide[text]] == 1, max(low, -1e9) - min(high, 1e9), low, text

    bins: dict[str, Range] = {}
    for text in sorted(wide, key=precedence):
        if not any(low <= wide[text].middle(0.5) <= high for low, high in bins.values()):
            bins[text] = wide[text]
    margin = median([(s.high - s.low) / 2 for s in wide.values() if not s.is_open] or [0])
    closed = [span.middle() for span in counts.elements() if not span.is_open]

    def value(span: Range) -> float:
        inside = [middle for middle in closed if span.is_open and span.low <= middle <= span.high]
        return median(inside) if inside else span.middle(margin)

    return {text: value(span) for text, span in sorted(bins.items(), key=lambda pair: pair[1])}


def _is_binned(texts: Sequence[str | None], rows: Bools, wide: Mapping[str, Range]) -> bool:
    known = [text for text, chosen in zip(texts, rows.tolist(), strict=True) if chosen and text]
    count = sum(text in wide for text in known)
    return count > len(known) / 2 or count >= max(10, len(known) / 10)


def assign_bins(ranges: Mapping[str, Range], bins: Iterable[str]) -> dict[str, str]:
    """The bin of each of the `ranges` that lies in one."""
    spans = read_ranges(bins)
    assigned = {}
    for text, span in ranges.items():
        point = span.middle(0.5)
        inside = [name for name, (low, high) in spans.items() if low <= point < high]
        # `20 to 24` also holds those who are 24.5 years old.
        at_end = [name for name, (_, high) in spans.items() if high in (point, point // 1)]
        if names := inside or at_end:
            assigned[text] = text if text in spans else names[0]
    return assigned
