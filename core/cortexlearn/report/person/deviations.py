"""What a page says of one person against the norms."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.numbers import fixed, number, series
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.norms.centiles import CENTILES, Expected
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.analyses.norms.norms import EXTREME, Norms
from cortexlearn.analyses.norms.saved import Assessment
from cortexlearn.anatomy.labels import unit_name
from cortexlearn.persistence.models.status import Status
from cortexlearn.plotting.atlas.geometry import Place
from cortexlearn.report.person import drawings

CHARTS, LISTED = 4, 8


class Unusual(NamedTuple):
    """One feature of one person. It is `beyond_chance` if few healthy people have any such."""

    name: str
    value: str
    z: str
    centile: str
    beyond_chance: bool
    chart: drawings.Chart | None


@dataclass(frozen=True)
class Described:
    """`maps` and `unusual` are empty if the z-scores are withheld."""

    summary: str
    detail: str
    caution: bool
    basis: str = ""
    maps: Sequence[tuple[drawings.Strip, dict[Place, str]]] = ()
    unusual: Sequence[Unusual] = ()
    key: Sequence[str] = (*drawings.FILLS, drawings.NO_DATA)
    steps: Sequence[str] = tuple(map(number, drawings.STEPS))


class Deviations:
    """Describes each scan of an assessment."""

    def __init__(self, norms: Norms, found: Assessment) -> None:
        self._norms, self._found = norms, found
        self._strips = drawings.strips(norms.features)

    def of(self, scan: int) -> Described:
        z, chance = self._found.z[scan], self._norms.chance
        if (status := Status(self._found.status[scan])) is not Status.OK:
            ages = self._norms.ages if status is Status.AGE else None
            covered = "The norms cover ages {:g} to {:g}. ".format(*ages) if ages else ""
            return Described(f"No z-scores ({status}).", covered + status.advice, True)
        if not (count := int((~np.isnan(z)).sum())):
            return Described("No z-scores.", "The scan has none of the norms' features.", True)
        low, high = int((z < -EXTREME).sum()), int((z > EXTREME).sum())
        usual, peaks = round(chance.usual_share * count), int((abs(z) > chance.usual_peak).sum())
        many = low + high > usual
        summary = (
            f"Extreme values: {low + high:,} of {count:,} ({low:,} low, {high:,} high), "
            f"{'more than is usual' if many else 'as is usual'} in healthy people. "
            f"{counted(peaks, 'value') if peaks else 'No single value'} "
            f"{'stand' if peaks > 1 else 'stands'} out{' (◆)' * bool(peaks)}."
        )
        detail = (
            f"By chance, a healthy person has about {chance.mean_share * count:,.0f} z-scores"
            f" beyond ±{EXTREME}. One in 20 has over {usual:,}, and one in 20 has any beyond"
            f" ±{chance.usual_peak:.1f}."
        )
        order = np.argsort(-np.abs(z), kind="stable")[: min(CHARTS + LISTED, count)]
        return Described(
            summary,
            detail,
            many or bool(peaks),
            self._basis(scan),
            [(strip, drawings.fills(strip, z)) for strip in self._strips],
            [self._unusual(scan, column, rank < CHARTS) for rank, column in enumerate(order)],
        )

    def _basis(self, scan: int) -> str:
        norms, controls = self._norms, self._found.controls[scan]
        design = norms.centiles.design
        unknown = design.unknown(self._found.covariates.take(np.array([scan])))[0]
        pairs = zip(design.words, unknown, strict=True)
        lacking = [word for word, gone in pairs if gone and not (word == "site" and controls)]
        known = series(word for word in design.words if word not in lacking)
        return (
            f"Compared with {norms.people:,} people"
            + f" ({series(norms.reference)})" * bool(norms.reference)
            + f", allowing for {known}" * bool(known)
            + f", and adapted to this scanner by {controls:,} local controls" * bool(controls)
            + f". Not known, and so not allowed for: {series(lacking)}" * bool(lacking)
            + "."
        )

    def _unusual(self, scan: int, column: int, charted: bool) -> Unusual:
        feature, z = self._norms.features[column], self._found.z[scan, column]
        value, share = self._found.values[scan, column], 100 * NormalDist().cdf(z)
        shown = f"{number(value)} {unit_name(feature.unit or '')}"
        if feature.derived and abs(value) < 2:  # a ratio does not blame either side
            shown = f"{fixed(value)} (L/R {fixed((2 + value) / (2 - value))})"
        return Unusual(
            self._norms.labels[column],
            shown.strip(),
            "+" * bool(z > 0) + fixed(z, 1),
            "<0.1" if share < 0.1 else ">99.9" if share > 99.9 else fixed(share, 1),
            bool(abs(z) > self._norms.chance.usual_peak),
            self._chart(scan, column) if charted else None,
        )

    def _chart(self, scan: int, column: int) -> drawings.Chart:
        """The centiles of people like this one in all but age, on this one's scanner."""
        found, centiles = self._found, self._norms.centiles.take(np.array([column]))
        own, span = found.covariates.take(np.array([scan])), centiles.design.ages
        age, alike = float(own.age[0]), own._asdict()
        ages = np.linspace(*span, 30) if span and span[0] <= age <= span[1] else None
        others = Covariates.of(30, **alike | ({} if ages is None else {"age": ages}))
        mean, spread = centiles.expected(
            others, centiles.design.at_site(found.controls[[scan]] > 0)
        )
        local = Expected(mean + found.shift[scan, column], spread * found.stretch[scan, column])
        curves = np.array([centiles.values(z, local)[:, 0] for z in CENTILES])
        return drawings.chart(ages, curves, age, found.values[scan, column])
