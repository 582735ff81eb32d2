"""Transforms of the target that make a regressor's options independent of the target's unit."""

from __future__ import annotations

from typing import Any, NamedTuple, Self

import numpy as np

from cortexlearn import Floats

_POWERS = np.linspace(-2, 4, 61)  # symmetric about 1, so that a target's sign does not matter


def on_standard_target(regressor: Any) -> Any:
    """A scikit-learn regressor that is fitted to the z-scores of the target."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.preprocessing import StandardScaler

    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


class PowerScale(NamedTuple):
    """Yeo and Johnson's power transform of the target's z-scores. A power of 1 changes nothing.

    It is scikit-learn's `PowerTransformer`, whose import would take longer than a study's fits.
    """

    mean: float
    spread: float
    power: float = 1.0
    low: float = -1e300  # the range of the transformed values that `inverse` accepts
    high: float = 1e300

    @classmethod
    def fit(cls, y: Floats, weight: Floats) -> Self:
        """Take the power, in steps of 0.1, under which the target is most likely normal."""
        share, mean, spread = weight / weight.sum(), float(y.mean()), float(y.std()) or 1.0
        z = (y - mean) / spread
        tried = _yeo_johnson(z, _POWERS[:, None])
        variances = (tried - (tried @ share)[:, None]) ** 2 @ share
        stretch = share @ (np.sign(z) * np.log1p(np.abs(z)))
        best = np.argmax((_POWERS - 1) * stretch - np.log(variances + 1e-300) / 2)
        # Past the training range the inverse grows without bound, or does not exist. The range is
        # rounded outwards to a tenth of an SD, or a saved model would hold two people's values.
        ends = np.array([np.floor(10 * z.min()), np.ceil(10 * z.max())]) / 10
        power = float(_POWERS[best])
        return cls(mean, spread, power, *_yeo_johnson(ends, power).tolist())

    def forward(self, y: Floats) -> Floats:
        return _yeo_johnson((y - self.mean) / self.spread, self.power)

    def inverse(self, values: Floats) -> Floats:
        values = np.clip(values, self.low, self.high)
        power = _by_side(values, self.power)
        z = np.sign(values) * np.expm1(np.log1p(power * np.abs(values)) / power)
        return np.asarray(self.mean + self.spread * z)


def _yeo_johnson(z: Floats, power: Any) -> Floats:
    power = _by_side(z, power)
    return np.asarray(np.sign(z) * np.expm1(power * np.log1p(np.abs(z))) / power)


def _by_side(values: Floats, power: Any) -> Floats:
    """The exponent on each value's side of zero. A tiny one stands for 0, the logarithm."""
    exponent = np.where(values >= 0, power, 2 - power)
    return np.where(exponent == 0, 1e-30, exponent)
