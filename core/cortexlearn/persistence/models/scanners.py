"""Tells whether a batch of scans is from the training scanner, and adapts one that is not.

Both rest on one linear model of every measure, by group, site, sex, side and age.
"""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats, Ints
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.dataset.dataset import FEWEST_SHOWN, Dataset
from cortexlearn.persistence.models.cohort_rules import common_levels, texts_of
from cortexlearn.persistence.models.signatures import winsorised

_FACTORS = ("label", "site", "sex", "side")
_CLIP, _SAMPLE = 4.0, 500
# A batch differs if a shift is beyond chance and also this large. Smaller ones are what another
# disease or population gives on the same scanner.
_OVERALL_SHIFT = 1.0  # of a measure's mean over regions, in the SD of that mean between people
_REGIONAL_SHIFT = 0.3  # the root mean square over regions, in their SDs


class Correction(Stored):
    """Takes one new scanner's measures to the training scanners'.

    `gain` and `offset` move the controls' means to `centre`. Where regions scatter more among
    the controls than in training, each family's `damping` then takes that noise back.
    """

    baseline: str  # the `key` of the baseline that it leads to
    site: str  # "" where the new subjects have none
    controls: int
    gain: StoredArray
    offset: StoredArray
    centre: StoredArray
    damping: StoredArray


class Adaptation(Stored):
    """The corrections of one command, which can be kept for later scans from the same scanners."""

    corrections: list[Correction]


class Baseline(Stored):
    """The measures that people of each kind have on the training scanners.

    The design has a constant, a centred column for each level of `shares`, and then the
    standardised age and its square.
    """

    shares: dict[str, dict[str, float]]  # by role and level
    age: tuple[float, float] | None  # the mean and SD
    coefficients: StoredArray  # (design, measures)
    covariance: StoredArray  # of the coefficients, in units of a measure's variance
    spread: StoredArray  # of the residuals; infinite where a measure is constant
    family: StoredArray  # a code for the kind of each measure, such as thickness
    overall_sd: StoredArray  # of a person's mean residual over each family
    scatter: dict[str, StoredArray]  # of the regional residuals by family, in each group and in ""
    pair_sd: float  # of the mean product of two people's regional residuals

    @classmethod
    def fit(cls, X: Floats, family: Ints, roles: Mapping[str, Array], person: Ints) -> Self | None:
        """From every scan of a study, in a target or not. None if they are too few."""
        used = np.ones(len(X), bool)
        for role in roles.keys() & _FACTORS:  # a rare level's coefficients would be somebody's
            used &= np.isin(roles[role], [*common_levels(roles[role], person), ""])
        if used.sum() < 4 * FEWEST_SHOWN:
            return None
        shares = {
            role: {level: float(np.mean(roles[role][used] == level)) for level in levels}
            for role in _FACTORS
            if role in roles and (levels := common_levels(roles[role][used], person[used]))
        }
        ages = roles["age"][used & ~np.isnan(roles["age"])] if "age" in roles else np.empty(0)
        age = (float(ages.mean()), float(ages.std())) if len(np.unique(ages)) > 2 else None
        design = _design(shares, age, roles, len(X))[used]
        alone = (design * np.linalg.pinv(design).T).sum(axis=1) > 0.5  # so would these rows'
        design, values = design[~alone], winsorised(X[used][~alone])
        if (freedom := len(design) - np.linalg.matrix_rank(design)) < 2 * FEWEST_SHOWN:
            return None
        covariance = np.linalg.pinv(design.T @ design, hermitian=True, rtol=1e-10)
        coefficients = covariance @ (design.T @ values)
        residuals = (values - design @ coefficients) * np.sqrt(len(design) / freedom)
        spread = np.where(np.ptp(values, axis=0) > 0, residuals.std(axis=0), np.inf)
        z = (residuals / np.maximum(spread, 1e-300)).clip(-_CLIP, _CLIP)
        overall, regional = _split(z, family)
        labels = roles.get("label", np.full(len(X), ""))[used][~alone]
        groups = {name: z[labels == name] for name in common_levels(labels, person[used][~alone])}
        sample = regional[:: len(regional) // _SAMPLE + 1]
        products = (sample @ sample.T)[np.triu_indices(len(sample), 1)] / X.shape[1]
        return cls(
            shares=shares,
            age=age,
            coefficients=coefficients,
            covariance=covariance,
            spread=np.where(spread > 0, spread, np.inf),
            family=family,
            overall_sd=overall.std(axis=0),
            scatter={name: _scatter(own, family) for name, own in (groups | {"": z}).items()},
            pair_sd=float(products.std()),
        )

    @property
    def key(self) -> str:
        """Tells this baseline from that of other measures or other training data."""
        return hashlib.sha256(self.coefficients.tobytes()).hexdigest()[:16]

    def differs(self, X: Floats, roles: Mapping[str, Array], added_variance: float = 0.0) -> bool:
        """Whether a batch lies further from the baseline than any mix of people explains.

        Labels are not used. The squared regional shift is estimated by the mean product of two
        different people's residuals, which has no bias and which no single outlier can raise.
        """
        if (n := len(X)) < 2:
            return False
        known = {role: values for role, values in roles.items() if role in ("site", "sex", "age")}
        design = _design(self.shares, self.age, known, n)
        effects = self.coefficients / self.spread
        residuals = X / self.spread - design @ effects
        mix = self._best_mix(np.nan_to_num(residuals).clip(-_CLIP, _CLIP).mean(axis=0), known, n)
        mean, residuals = design.mean(axis=0) + mix, residuals - mix @ effects
        overall, regional = _split(np.nan_to_num(residuals).clip(-_CLIP, _CLIP), self.family)
        error = float(mean @ self.covariance @ mean) + added_variance
        # A failed scan counts for no more than an unusual one.
        overall = overall.clip(-_CLIP * self.overall_sd, _CLIP * self.overall_sd)
        limit = max(_OVERALL_SHIFT, 4 * np.sqrt(1 / n + error))
        squared = (regional.mean(axis=0) ** 2 - regional.var(axis=0, ddof=1) / n).mean()
        noise = np.sqrt(2) * self.pair_sd * (1 / (n - 1) + error)
        return bool(
            (np.abs(overall.mean(axis=0)) > limit * self.overall_sd).any()
            or squared - error > max(_REGIONAL_SHIFT**2, 5 * noise)
        )

    def _best_mix(self, shift: Floats, known: Mapping[str, Array], n: int) -> Floats:
        """The change in the design's mean that best explains a shift, within what is unknown."""
        from scipy.optimize import lsq_linear

        room, factor = [(0.0, 0.0)], [""]
        for role, shares in self.shares.items():
            unknown = float(np.mean(~np.isin(known.get(role, np.full(n, "")), list(shares))))
            beyond = role == "label"  # patients may be twice as far from controls as in training
            room += [((-s - beyond) * unknown, (1 - s + beyond) * unknown) for s in shares.values()]
            factor += [role] * len(shares)
        if self.age:
            unknown = np.isnan(known["age"]).mean() if "age" in known else 1.0
            room += [(-2 * unknown, 2 * unknown), (-unknown, 3 * unknown)]
            factor += ["", ""]
        (low, high), mix = np.array(room).T, np.zeros(len(room))
        if (free := high > low).any():
            # Heavy extra equations keep each factor's shares adding up to one.
            sums = 1e3 * (np.array(_FACTORS)[:, None] == np.array(factor))
            system = np.vstack([(self.coefficients / self.spread).T, sums])[:, free]
            wanted = np.concatenate([shift, np.zeros(len(sums))])
            mix[free] = lsq_linear(system, wanted, (low[free], high[free]), method="bvls").x
        return mix

    def correction(
        self, X: Floats, roles: Mapping[str, Array], group: str, site: str, people: int
    ) -> Correction:
        """From local controls, to what `group` has at their ages on the average training site."""
        known = {role: values for role, values in roles.items() if role in ("sex", "age")}
        design = _design(self.shares, self.age, known | {"label": np.full(len(X), group)}, len(X))
        step = design[0] - _design(self.shares, self.age, known, len(X))[0]
        expected = design @ self.coefficients - self._chance_part(step)
        centre = expected.mean(axis=0)
        usable = np.isfinite(self.spread) & ((~np.isnan(X)).sum(axis=0) >= FEWEST_SHOWN)
        local = np.where(usable, winsorised(X).mean(axis=0), centre)
        local -= self._sampling_part(local - centre, people)
        # A size is scaled, and a measure that can be near zero is shifted.
        sized = usable & (np.minimum(centre, local) > 2 * self.spread)
        gain = np.divide(centre, local, out=np.ones_like(local), where=sized)
        offset = np.where(usable & ~sized, centre - local, 0.0)
        z = np.nan_to_num((X * gain + offset - expected) / self.spread).clip(-_CLIP, _CLIP)
        # Another healthy person also differs from the controls by the error of their mean.
        scatter = _scatter(z, self.family) * np.sqrt(1 + 1 / people)
        usual = self.scatter.get(group, self.scatter[""])
        damping = np.divide(usual, scatter, out=np.ones_like(usual), where=scatter > usual)
        return Correction(
            baseline=self.key,
            site=site,
            controls=people,
            gain=gain,
            offset=offset,
            centre=centre,
            damping=damping,
        )

    def _chance_part(self, step: Floats) -> Floats:
        """The part of a group's regional effects that is likely noise, by the non-negative garrote.

        The model has learnt that noise, so scans that were given it would all look too healthy.
        An effect is dropped where Akaike's criterion would drop it: below twice its variance.
        """
        effect = _split((step @ self.coefficients / self.spread)[None], self.family)[1][0]
        noise = 2 * (step @ self.covariance @ step) * self.scatter[""][self.family] ** 2
        share = np.minimum(noise / np.maximum(effect**2, 1e-300), 1)
        return np.asarray(share * effect * np.nan_to_num(self.spread, posinf=0))

    def _sampling_part(self, shift: Floats, people: int) -> Floats:
        """The part of a regional shift that is likely due to who the controls happen to be.

        It is James and Stein's shrinkage in each family, limited to one standard error so that a
        large shift in a few regions is still corrected.
        """
        regional = _split((shift / self.spread)[None], self.family)[1][0]
        error = self.scatter[""][self.family] / np.sqrt(people)
        seen = (np.bincount(self.family, regional**2) / np.bincount(self.family))[self.family]
        part = (regional * np.minimum(error**2 / np.maximum(seen, 1e-300), 1)).clip(-error, error)
        return np.asarray(part * np.nan_to_num(self.spread, posinf=0))

    def corrected(self, X: Floats, correction: Correction) -> Floats:
        """The rows as a training scanner would have measured them."""
        X = X * correction.gain + correction.offset
        regional = _split(np.nan_to_num((X - correction.centre) / self.spread), self.family)[1]
        excess = (1 - correction.damping)[self.family] * np.nan_to_num(self.spread, posinf=0)
        return np.asarray(X - regional * excess)


def sites_of(dataset: Dataset) -> Array:
    """Each scan's site, or "" if it has none."""
    people = dataset.participants
    return texts_of(people[dataset.site]) if dataset.site else np.full(len(people), "")


def role_values(dataset: Dataset, rows: Ints | Bools | slice = slice(None)) -> dict[str, Array]:
    """The columns that a baseline uses, by role."""
    people = dataset.participants.iloc[rows]
    found = {r: texts_of(people[name]) for r in _FACTORS if (name := getattr(dataset, r))}
    if dataset.age and people[dataset.age].dtype.kind == "f":
        found["age"] = people[dataset.age].to_numpy()
    return found


def _design(
    shares: Mapping[str, Mapping[str, float]],
    age: Sequence[float] | None,
    roles: Mapping[str, Array],
    n: int,
) -> Floats:
    """A value that is missing or was not seen counts as the average."""
    columns = [np.ones(n)]
    for role, levels in shares.items():
        values = roles.get(role, np.full(n, ""))
        known, total = np.isin(values, list(levels)), sum(levels.values())
        columns += [((values == level) - share / total) * known for level, share in levels.items()]
    if age:
        standard = (roles.get("age", np.full(n, np.nan)) - age[0]) / age[1]
        columns += [np.nan_to_num(standard), np.nan_to_num(standard**2 - 1)]
    return np.column_stack(columns)


def _split(z: Floats, family: Ints) -> tuple[Floats, Floats]:
    """Each row's mean over each family, and what is left of each measure."""
    members = family[:, None] == np.arange(family.max() + 1)
    overall = z @ (members / members.sum(axis=0))
    return overall, z - overall[:, family]


def _scatter(z: Floats, family: Ints) -> Floats:
    """The SD between rows of what is left of a measure, pooled over each family."""
    variances = _split(z, family)[1].var(axis=0, ddof=1)
    return np.asarray(np.sqrt(np.bincount(family, variances) / np.bincount(family)))
