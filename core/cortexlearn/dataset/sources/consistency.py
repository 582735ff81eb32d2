"""What can be decided only when all sources are seen together."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted, listing, suggest
from cortexlearn.anatomy.atlases import ASEG, find_atlas
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.spellings import looks_like_brain
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import id_key, select_ids
from cortexlearn.dataset.sources.merge import Named
from cortexlearn.dataset.sources.table import FeatureTable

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
    """Apply `exclude`, and decide which columns are features and which zeros are absent values."""
    table = _null_absent_indices(_demote_unknown(_exclude(table, exclude)))
    for name in table.named("other"):
        if name in table.faults:
            raise table.faults[name]
    if not len(table.frame) or not (table.features or table.folders):
        raise InputError(
            "the sources hold no scans with measures", "Check `sources` and `exclude`."
        )
    if len(atlases := cortical_atlases(table)) > 1:
        message = (
            f"The sources hold {len(atlases)} cortical atlases ({listing(atlases)}), and the "
            "columns of all are kept. To use one, name it as `atlas`."
        )
        table = _noting(table, Finding("atlas", message))
    return table


def _noting(table: FeatureTable, finding: Finding) -> FeatureTable:
    return replace(table, findings=tuple(dict.fromkeys((*table.findings, finding))))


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


def _demote_unknown(table: FeatureTable) -> FeatureTable:
    """Beside brain measures, a number of unknown meaning is likely a clinical score."""
    if not table.has_anatomy:
        return table
    unknown = [name for name in table.named("other") if table.features[name].measure is None]
    demoted = [n for n in unknown if not looks_like_brain(n) or _is_flag(table, n)]
    if not demoted:
        return table
    message = (
        f"Left out of the features: {counted(len(demoted), 'numeric column')} of no known anatomy, "
        f"which could give the label away ({listing(demoted)}). To use such a column, name it in "
        "[feature_sets]."
    )
    features = {**table.features, **{name: Feature(name, "covariate") for name in demoted}}
    return _noting(replace(table, features=features), Finding("columns", message))


def _is_flag(table: FeatureTable, name: str) -> bool:
    values = table.frame[name].to_numpy()
    return (
        values.dtype.kind == "f"
        and np.any(values == 1).item()
        and bool(((values == 0) | (values == 1) | np.isnan(values)).all())
    )


def _null_absent_indices(table: FeatureTable) -> FeatureTable:
    """A folding or curvature index can truly be 0, but not where the parcel itself is absent."""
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
    absent = (values == 0) & np.isnan(witness)
    if not absent.any():
        return table
    frame = table.frame.copy()
    for column in np.flatnonzero(absent.any(axis=0)):
        frame.loc[absent[:, column], list(pairs)[column]] = np.nan
    return replace(table, frame=frame)
