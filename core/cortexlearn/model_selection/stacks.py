"""Stacks: feature sets that are fitted apart, and whose scores are then combined.

The weights are fitted by non-negative least squares to the members' inner held-out scores
(Breiman, 1996), so a stack costs no fit beyond its members' own.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.stored import Stored, StoredArray
from cortexlearn.model_selection.outcomes import InnerScores, Outcome, Selection
from cortexlearn.model_selection.scorers import TIE_DIGITS
from cortexlearn.targets.base import Target

_PRICE = 4  # of a member: Akaike's 2, doubled since cross-validated scores vary twice as much


class Member(NamedTuple):
    """A member's outcome in one fold, and which scans of the dataset have any of its values."""

    outcome: Outcome
    measured: Bools


class Blend(Stored):
    """A stack's fitted model: `offset` plus the members' scores, less `centres`, by `weights`."""

    centres: StoredArray
    weights: StoredArray
    offset: StoredArray

    def scores(self, member_scores: Floats) -> Floats:
        """Combine scores of shape (members, rows, ...). A score that is NaN counts as average."""
        centred = np.nan_to_num(member_scores - self.centres[:, None])
        return np.asarray(self.offset + np.tensordot(self.weights, centred, 1))


def fit_blend(
    target: Target, member_scores: Floats, y: Array, balancing: Floats | None = None, base: int = 0
) -> Blend:
    """Fit the weights to held-out scores of shape (members, rows, ...), which may be NaN.

    `balancing` weights the rows, so that a member earns nothing by knowing their nuisances. The
    member at `base` is always kept, and each of the others only if it improves the fit enough.
    """
    response, weight = target.response(y)
    weight = weight if balancing is None else balancing  # which also balances the classes
    share = (weight / weight.sum()).reshape(-1, *[1] * (response.ndim - 1))
    known = np.maximum((share * ~np.isnan(member_scores)).sum(axis=1), 1e-300)
    centres = np.nansum(share * member_scores, axis=1) / known
    offset = np.asarray((share * response).sum(axis=0))
    design = np.nan_to_num((member_scores - centres[:, None]) * np.sqrt(share))
    design = design.reshape(len(member_scores), -1).T
    spread = np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    wanted = ((response - offset) * np.sqrt(share)).ravel()
    weights = _sparse_weights(design / spread, wanted, 1 / np.sum(share**2), base)
    # Members with no weight still rank the people whom the others cannot, the base first.
    floor = np.where(np.arange(len(spread)) == base, 1e-5, 1e-7) * np.linalg.norm(wanted)
    weights = np.maximum(weights, floor * (spread > 1e-100)) / spread
    return Blend(centres=centres, weights=weights, offset=offset)


def _sparse_weights(design: Floats, wanted: Floats, n: float, base: int) -> Floats:
    """Non-negative least squares, less each member that does not pay its way among `n` people."""
    from scipy.optimize import nnls

    places = np.arange(design.shape[1])
    kept = np.ones(len(places), bool)
    while kept.sum() > 1:
        fewer = [kept & (places != place) for place in places[kept & (places != base)]]
        errors = [nnls(design * members, wanted)[1] ** 2 for members in (kept, *fewer)]
        if min(errors[1:]) > errors[0] * (1 + _PRICE / n):
            break
        kept = fewer[int(np.argmin(errors[1:]))]
    return np.asarray(nnls(design * kept, wanted)[0])


def skill(target: Target, member: Member) -> float:
    """The correlation of a member's inner held-out scores with the target.

    A member's pipelines are compared by it, since it is what a stack gains from, and is less noisy
    than a count of right answers.
    """
    inner = _inner(member)
    response, weight = target.response(inner.truth)
    share = (weight if inner.weights is None else inner.weights) * member.measured[inner.rows]
    share = share / (share.sum() or 1.0)
    centred = (np.reshape(v - share @ v, (len(share), -1)) for v in (inner.scores, response))
    scores, wanted = (v * np.sqrt(share)[:, None] for v in centred)
    return float(np.vdot(scores, wanted) / (np.linalg.norm(scores) * np.linalg.norm(wanted) or 1))


def member_scores(members: Sequence[Member]) -> tuple[Floats, Floats]:
    """The members' inner and outer held-out scores, NaN for a person who lacks a member."""

    def masked(scores: Floats, measured: Bools) -> Floats:
        return np.where(measured.reshape(-1, *[1] * (scores.ndim - 1)), scores, np.nan)

    inner = [masked(_inner(m).scores, m.measured[_inner(m).rows]) for m in members]
    outer = [masked(m.outcome.scores, m.measured[m.outcome.rows]) for m in members]
    return np.array(inner), np.array(outer)


def _inner(member: Member) -> InnerScores:
    assert member.outcome.inner is not None, "a stack's members keep their inner scores"
    return member.outcome.inner


def blend_of(target: Target, members: Sequence[Member]) -> Blend:
    """The stack of these members, as fitted to their inner held-out scores."""
    inner = _inner(members[0])
    smallest = int(np.argmin([member.outcome.n_features for member in members]))
    return fit_blend(target, member_scores(members)[0], inner.truth, inner.weights, smallest)


def stack_outcomes(target: Target, members: Mapping[str, Member]) -> Outcome:
    """The outcome of a stack in one fold."""
    parts = list(members.values())
    first, inner = parts[0].outcome, _inner(parts[0])
    inner_scores, outer_scores = member_scores(parts)
    blend = blend_of(target, parts)
    fitted, scores = blend.scores(inner_scores), blend.scores(outer_scores)
    influence = blend.weights * np.nan_to_num(inner_scores - blend.centres[:, None]).reshape(
        len(parts), -1
    ).std(axis=1)
    shares = influence / (influence.sum() or 1.0)
    return Outcome(
        repeat=first.repeat,
        fold=first.fold,
        rows=first.rows,
        truth=first.truth,
        predicted=target.decide(scores, inner.truth),
        scores=scores,
        standard_scores=target.standardise(fitted, inner.truth, scores),
        inner_score=round(inner.model_copy(update={"scores": fitted}).score(target), TIE_DIGITS),
        n_train=first.n_train,
        n_features=sum(part.outcome.n_features for part in parts),
        params=json.dumps(dict(zip(members, shares.round(3).tolist(), strict=True))),
        calibration=target.calibrate(fitted, inner.truth) if first.calibration else None,
        selection=_merged([part.outcome.selection for part in parts], shares),
    )


def _merged(selections: Sequence[Selection | None], shares: Floats) -> Selection | None:
    """The members' features in one ranking, each counting by its member's share of the stack."""
    parts = [part for part in selections if part is not None]
    if not parts:
        return None
    share = np.repeat(shares, [len(part.feature) for part in parts])
    names = np.concatenate([np.array(part.feature, dtype=object) for part in parts])
    selected, importance, pattern = (
        np.concatenate([getattr(part, key) for part in parts])
        for key in ("selected", "importance", "pattern")
    )
    order = np.lexsort((-share * np.abs(pattern), ~selected))
    order = order[np.sort(np.unique(names[order], return_index=True)[1])]  # members may overlap
    whole = all(not np.isnan(part.importance).all() for part in parts)
    return Selection(
        feature=names[order].tolist(),
        selected=selected[order],
        rank=np.arange(1, len(order) + 1),
        importance=(importance * (share if whole else np.nan))[order],
        weight=np.full(len(order), np.nan),
        pattern=(share * pattern)[order],
    )
