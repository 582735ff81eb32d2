"""An rbf model that needs no training row: a few centres that each blend many people.

This is a reduced set method. The model Σ aᵢ·exp(−‖x − zᵢ‖²) is exp(−‖x‖²) times a power series in
x. Its constant and linear terms are kept whole, and so is the quadratic term if rows far outnumber
columns. The small rest, Σ bᵢ·ρ(x·zᵢ) with ρ the tail of exp's series, is refitted on fewer centres,
by least squares over normal x with the spread of the training rows. That loss has a closed form, in
the same ρ.

Invariants: there is one centre at most for every `PEOPLE` rows, so most of what the rows say is
lost; no row gives more than one part in `PEOPLE` of a centre's sum of squares; and the quadratic
term is kept only if no row has half of the sum of squares along any direction.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from cortexlearn import Floats

PEOPLE = 5
TOLERANCE = 0.05  # for models that may decline: the error, as a share of the model's SD
_MOST_CENTRES = 150
_STEPS, _WORK = (60, 150), 1.5e9  # the search takes as many steps as this many products allow
_STEPS_AFTER_QUADRATIC = 30  # little is then left to fit


def reduced_set(
    rows: Floats, coefficients: Floats, tolerance: float = np.inf
) -> dict[str, Floats] | None:
    """Parameters for `reduced_scores`, from centred rows and (rows, outputs) coefficients.

    None if the error is expected to pass `tolerance`, as a share of the model's SD.
    """
    left, singular, axes = np.linalg.svd(rows, full_matrices=False)
    kept = singular > 1e-8 * singular[0]
    left, singular, axes = left[:, kept], singular[kept], axes[kept]
    # New subjects vary more than the training rows do along the least of their axes.
    variances = (1.2 * singular**2 + 0.6 * np.mean(singular**2)) / len(rows)
    stretch = 2 * np.sqrt(variances / (1 + 4 * variances))  # makes x standard normal
    points, lengths = left * singular * stretch, np.linalg.norm(rows, axis=1) + 1e-150
    weights = coefficients * np.exp((points**2).sum(axis=1) / 2 - lengths**2)[:, None]
    # A row of high leverage, such as the only one of a category, could be read off that term.
    rest = _Rest(points, weights, quadratic=(left**2).sum(axis=1).max() < 0.5)
    to_blends = left.T * lengths / (stretch * singular)[:, None]  # each row's part in a centre
    centres = _capped(rest.best_centres(to_blends) @ to_blends) / lengths @ points
    own, error, _ = rest.fit(centres)
    if error > tolerance**2 * rest.variance:
        return None
    to_columns = 2 * axes / stretch[:, None]
    both, difference = np.vstack([points, centres]), np.vstack([weights, -own])
    parameters = {
        "centres": centres @ to_columns,
        "coefficients": own * np.exp(-(centres**2).sum(axis=1) / 2)[:, None],
        "slopes": difference.T @ both @ to_columns,
        "constants": difference.sum(axis=0),
    }
    if rest.quadratic:
        halves = (difference.T[:, None] * both.T) @ both / 2
        parameters["curvatures"] = to_columns.T @ halves @ to_columns
        parameters["constants"] -= halves.trace(axis1=1, axis2=2)
    return parameters


def reduced_scores(parameters: dict[str, Any], rows: Floats) -> Floats:
    """The outputs, of shape (rows, outputs), at rows that are centred and scaled as before."""
    squares = np.einsum("ij,ij->i", rows, rows)[:, None]
    whole = rows @ parameters["slopes"].T + parameters["constants"]
    if "curvatures" in parameters:
        whole += np.einsum("kij,ij->ik", rows @ parameters["curvatures"], rows)
    curved = np.exp(rows @ parameters["centres"].T - squares) @ parameters["coefficients"]
    return np.asarray(np.exp(-squares) * whole + curved)


class _Rest:
    """The part of the model that is not kept whole, Σ weightᵢ·ρ(x·pointᵢ)."""

    def __init__(self, points: Floats, weights: Floats, *, quadratic: bool) -> None:
        self.points, self.weights, self.quadratic = points, weights, quadratic
        products = points @ points.T
        among, _ = self._tail(products)
        self.size = float((weights * (among @ weights)).sum()) + 1e-300
        self.variance = float((weights * (np.expm1(products) @ weights)).sum()) + 1e-300
        self.ridge = 1e-4 * among.trace() / len(among) + 1e-300

    def _tail(self, products: Floats) -> tuple[Floats, Floats]:
        """ρ and its derivative."""
        slope = np.expm1(products)
        tail = slope - products
        return (tail - products**2 / 2, tail) if self.quadratic else (tail, slope)

    def fit(self, centres: Floats) -> tuple[Floats, float, Floats]:
        """The best weights of these centres, the squared error left, and its gradient."""
        among, among_slope = self._tail(centres @ centres.T)
        between, between_slope = self._tail(centres @ self.points.T)
        right = between @ self.weights
        own = np.linalg.solve(among + self.ridge * np.eye(len(among)), right)
        gradient = (among_slope * (own @ own.T)) @ centres
        gradient -= (between_slope * (own @ self.weights.T)) @ self.points
        return own, max(self.size - float((own * right).sum()), 1e-9 * self.size), 2 * gradient

    def best_centres(self, to_blends: Floats) -> Floats:
        """L-BFGS, from the means of groups of rows whose weights are alike.

        A centre that leans on one row is penalised, so that capping it afterwards changes little.
        """
        from scipy.optimize import minimize

        count = np.clip(len(self.points) // PEOPLE, 1, _MOST_CENTRES)
        groups = np.array_split(np.argsort(self.weights[:, -1]), count)
        start = np.array([1.5 * self.points[group].mean(axis=0) for group in groups])
        unit = np.sqrt((self.points**2).sum(axis=1).mean())

        def loss(flat: Floats) -> tuple[float, Floats]:
            _, error, gradient = self.fit(unit * flat.reshape(start.shape))
            crowding, slope = _crowding(flat.reshape(start.shape) @ to_blends)
            gradient = gradient * (unit / error) + slope @ to_blends.T
            return np.log(error) + crowding, gradient.ravel()

        steps = int(np.clip(_WORK / (count * self.points.size), *_STEPS))
        options = {"maxiter": _STEPS_AFTER_QUADRATIC if self.quadratic else steps, "maxcor": 5}
        with np.errstate(over="ignore", invalid="ignore"):  # a trial step may be far too long
            found = minimize(
                loss, start.ravel() / unit, jac=True, method="L-BFGS-B", options=options
            )
        return np.asarray(unit * found.x.reshape(start.shape))


def _crowding(blends: Floats) -> tuple[float, Floats]:
    """A penalty on shares of a row's sum of squares that near 1 / `PEOPLE`, and its gradient."""
    totals = (blends**2).sum(axis=1, keepdims=True) + 1e-300
    shares = blends**2 / totals
    excess = np.maximum(shares - 0.95 / PEOPLE, 0)
    slope = 20 * blends / totals * (excess - (excess * shares).sum(axis=1, keepdims=True))
    return 5 * float((excess**2).sum()), slope


def _capped(blends: Floats) -> Floats:
    """Clip each row's largest entries, so that none has over 1 / `PEOPLE` of its sum of squares."""
    squares = -np.sort(-(blends**2), axis=1)
    # With the largest k clipped to a limit, the limit is the others' sum over PEOPLE − k.
    others = np.cumsum(squares[:, ::-1], axis=1)[:, ::-1][:, :PEOPLE]
    limit = np.sqrt((others / (PEOPLE - np.arange(others.shape[1]))).min(axis=1, keepdims=True))
    return np.asarray(np.clip(blends, -limit, limit))
