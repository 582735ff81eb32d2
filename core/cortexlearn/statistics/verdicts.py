"""The verdict on a held-out score, once nuisances are allowed for."""

from __future__ import annotations

import math
from enum import StrEnum
from typing import NamedTuple

from cortexlearn.statistics.significance import Estimate

ALPHA = 0.05


class Verdict(StrEnum):
    """What a score shows. docs/statistics.md gives the rules."""

    ABOVE_CHANCE = "above_chance"
    CONFOUNDED = "confounded"
    INCONCLUSIVE = "inconclusive"
    AT_CHANCE = "at_chance"

    @property
    def meaning(self) -> str:
        """The verdict in words, to follow a colon."""
        return {
            Verdict.ABOVE_CHANCE: "the adjusted score is above chance",
            Verdict.CONFOUNDED: "the plain score is above chance, but nuisances can explain it",
            Verdict.INCONCLUSIVE: "neither chance nor a useful score can be ruled out",
            Verdict.AT_CHANCE: "a useful score is ruled out",
        }[self]


class Yardstick(NamedTuple):
    """The metric that a verdict rests on, with its value by chance and its least useful value."""

    metric: str
    chance: float
    useful: float

    def judge(self, plain: Estimate, adjusted: Estimate, p_value: float = math.nan) -> Verdict:
        """By the permutation test of the adjusted score, or by its interval if there is none."""
        if adjusted.low > self.chance if math.isnan(p_value) else p_value <= ALPHA:
            return Verdict.ABOVE_CHANCE
        # The scores share their people, so the gap's variance is the difference of theirs.
        own, widened = plain.value - plain.low, adjusted.high - adjusted.value
        noise = math.sqrt(max(widened**2 - own**2, own**2 / 4))
        if plain.low > self.chance and plain.value - adjusted.value > noise:
            return Verdict.CONFOUNDED
        return Verdict.AT_CHANCE if adjusted.high < self.useful else Verdict.INCONCLUSIVE
