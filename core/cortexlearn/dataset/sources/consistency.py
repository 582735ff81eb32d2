"""Checks across sources: atlases, spellings of ids, exclusions and absent values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cortexlearn._utils.arrays import Bools
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.atlases import ASEG, find_atlas
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import id_key, select_ids
from cortexlearn.dataset.sources.merge import Named
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.dataset.sources.units import cannot_be_zero

EXCLUDED = "named in `exclude`"


def keep_atlas(tables: Named, asked: str | None) -> Named:
    """The tables without the columns of other cortical atlases than the one `asked` for."""
    found = sorted({name for _, table in tables for name in cortical_atlases(table)})
    if asked is None or not found:
        return tables
    atlas = find_atlas(asked, found)
    if found == [atlas]:
        return tables
    if atlas is None:
        raise InputError(
            f"the sources hold the atlas {listing(found)}, not {asked}",
            "Give sources of that atlas or, if no saved model needs it, name one they hold.",
            tables[0][0],
        )
    kept = []
    for source, table in tables:
        features = {n: f for n, f in table.features.items() if f.atlas in (None, ASEG, atlas)}
        kept.append((source, replace(table, frame=table.frame[list(features)], features=features)))
    return kept


def cortical_atlases(table: FeatureTable) -> list[str]:
    """The atlases of a table's cortical columns."""
    return sorted({f.atlas for f in table.features.values() if f.atlas and f.atlas != ASEG})


def check_joined(tables: Named, merged: FeatureTable) -> None:
    """Refuse sources that write ids differently, which would split each scan into two rows."""
    if len(tables) < 2:
        return
    mend = "Write each scan's id alike in all sources."
    present = merged.frame[merged.named("region", "other")].notna().to_numpy()
    subjects = merged.frame.index.tolist()
    first_row: dict[str, int] = {}
    for row, subject in enumerate(subjects):
        other = first_row.setdefault(id_key(subject), row)
        if other != row and not (present[row] & present[other]).any():
            cause = f"'{subjects[other]}' in one source seems to be '{subject}' in another"
            raise InputError(cause, mend)
    measured = [(name, t) for name, t in tables if t.named("region", "other")]
    holders = Counter(s for _, table in measured for s in table.frame.index.tolist())
    columns = Counter(n for _, table in measured for n in table.named("region", "other"))
    if len(measured) > 1 and max(holders.values()) == max(columns.values()) == 1:
        ids = (f"{name} has {listing(table.frame.index, 2)}" for name, table in measured[:2])
        raise InputError(f"the sources share no id and no measure: {'; '.join(ids)}", mend)


def apply_exclusions(table: FeatureTable, exclude: Collection[str]) -> FeatureTable:
    """Leave out the scans in `exclude`, and null the zeros that stand for absent values."""
    table = _null_absent_indices(_null_absent_volumes(_exclude(table, exclude)))
    if not len(table.frame) or not (table.features or table.folders):
        raise InputError(
            "the sources hold no scans with measures", "Check `sources` and `exclude`."
        )
    if len(atlases := cortical_atlases(table)) > 1:
        message = (
            f"The sources hold {len(atlases)} cortical atlases ({listing(atlases)}), and the "
            "columns of all are kept. To use one, name it as `atlas`."
        )
        table = table.noting(Finding("atlas", message))
    return table


def _exclude(table: FeatureTable, exclude: Collection[str]) -> FeatureTable:
    if not exclude:
        return table
    known = [*table.frame.index, *(exclusion.subject for exclusion in table.exclusions)]
    selected = select_ids(exclude, known)
    for pattern, subjects in selected.items():
        if not subjects:
            raise InputError(
                f"`exclude` names '{pattern}', which is no scan", suggest(pattern, known)
            )
    dropped = table.frame.index.isin({s for subjects in selected.values() for s in subjects})
    added = [Exclusion(subject, EXCLUDED) for subject in table.frame.index[dropped]]
    return replace(table, frame=table.frame[~dropped], exclusions=(*table.exclusions, *added))


def _null_absent_volumes(table: FeatureTable) -> FeatureTable:
    """Null volumes of 0 that no brain has, such as the sTIV that FreeSurfer 8.0.0 writes."""
    names = [n for n, f in table.features.items() if f.unit == "mm^3" and cannot_be_zero(f)]
    values = table.frame[names].to_numpy(float)
    absent = (values == 0) & ~(values < 0).any(axis=0)
    return _nulled(table, names, absent)


def _null_absent_indices(table: FeatureTable) -> FeatureTable:
    """Null a folding or curvature index of 0 where the parcel's other measures are absent."""
    regions = [f for f in table.features.values() if f.role == "region"]
    indices = [f for f in regions if f.measure in ("foldind", "curvind")]
    witnesses = {
        (f.hemisphere, f.region): f.name
        for f in regions
        if f.measure in ("thickness", "area", "volume", "meancurv", "gauscurv")
    }
    pairs = {
        f.name: witnesses[key] for f in indices if (key := (f.hemisphere, f.region)) in witnesses
    }
    if not pairs:
        return table
    values, witness = (table.frame[list(names)].to_numpy() for names in (pairs, pairs.values()))
    return _nulled(table, list(pairs), (values == 0) & np.isnan(witness))


def _nulled(table: FeatureTable, names: list[str], absent: Bools) -> FeatureTable:
    if not absent.any():
        return table
    frame = table.frame.copy()
    for column in np.flatnonzero(absent.any(axis=0)):
        frame.loc[absent[:, column], names[column]] = np.nan
    return replace(table, frame=frame)
