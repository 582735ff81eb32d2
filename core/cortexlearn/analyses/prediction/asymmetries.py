"""Credits the importance of an asymmetry to the hemisphere that differs."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Floats
from cortexlearn.anatomy.hemispheres import pair_hemispheres
from cortexlearn.record.cells import headline_keys, rows_by_cell
from cortexlearn.record.record import Record
from cortexlearn.targets import TARGET_KINDS


def left_shares(record: Record) -> dict[str, dict[str, float]]:
    """By target and asymmetry, the left side's share of what its two sides explain of the target.

    With a `side` it is the ipsilateral share, since figures draw that side on the left.
    """
    shares: dict[str, dict[str, float]] = defaultdict(dict)
    asymmetries = [f for f in record.run.derived_features if "asymmetry" in str(f.derived)]
    measured = list(record.features.features.values())
    pairs = {
        (measured[a].region, measured[a].atlas, measured[a].measure): (a, b)
        for a, b in pair_hemispheres(measured)
    }
    twins = {
        f.name: pair for f in asymmetries if (pair := pairs.get((f.region, f.atlas, f.measure)))
    }
    if not twins:
        return shares
    names = [[measured[place].name for place in side] for side in zip(*twins.values(), strict=True)]
    for kind in TARGET_KINDS:
        predictions = record.frame(f"{kind.prefix}predictions")
        cells = rows_by_cell(predictions)
        for key in headline_keys(cells):
            scans = predictions.iloc[cells[key]].drop_duplicates("subject").set_index("subject")
            frame = record.features.frame.loc[scans.index]
            left, right = (_standard(frame[side].to_numpy(float)) for side in names)
            if side := record.run.columns.side:  # people with no side are alike on both
                flip = record.participants.loc[scans.index, [side]].isin(["rh"]).to_numpy()
                left, right = np.where(flip, right, left), np.where(flip, left, right)
            truth = _standard(pd.get_dummies(scans[["truth"]]).to_numpy(float))
            own, other = (((truth.T @ values) ** 2).sum(axis=0) + 1e-12 for values in (left, right))
            shares[key.contrast] = dict(zip(twins, own / (own + other), strict=True))
    return shares


def _standard(X: Floats) -> Floats:
    """Columns with mean 0 and length 1. A missing value is 0."""
    known = ~np.isnan(X)
    centred = np.nan_to_num(X - np.nansum(X, axis=0) / np.maximum(known.sum(axis=0), 1))
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-300))


def by_side(table: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    """The importance table with each asymmetry once for each side, and each row's share."""
    sides = ("ipsi", "contra") if (table["hemisphere"] == "ipsi").any() else ("lh", "rh")
    split, left = table["left_share"].notna(), table["left_share"].to_numpy(float)
    parts = [table[~split], *(table[split].assign(hemisphere=side) for side in sides)]
    return pd.concat(parts), np.concatenate([np.ones((~split).sum()), left[split], 1 - left[split]])
