"""From a study's `[data]` to a cohort."""

from __future__ import annotations

from collections import Counter
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import column_name, evident, match_name, plain, spelling_key
from cortexlearn._utils.phrases import counted, listing, suggest
from cortexlearn.anatomy.feature import Feature
from cortexlearn.dataset.cohort.matches import Attached, attach
from cortexlearn.dataset.cohort.participants import read_participants
from cortexlearn.dataset.cohort.settings import CohortSettings, DataSettings
from cortexlearn.dataset.cohort.values import read_sides
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.ids import PERSON, person_of, select_ids, tie, visit_of
from cortexlearn.dataset.sources.columns import find_id_column
from cortexlearn.dataset.sources.reader import matching_paths, read_sources, reading
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.cells import to_numbers
from cortexlearn.io.sheet import TEXT, as_text
from cortexlearn.plugin.catalogue import Catalogue

_SEXES = {"m": "male", "f": "female"}


@dataclass
class _People:
    """What is known of each scan's person, in the table's order, and what that took."""

    columns: dict[str, Array]
    kinds: dict[str, str] = field(default_factory=dict)
    exclusions: list[Exclusion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    faults: dict[str, InputError] = field(default_factory=dict)
    id_column: str = ""

    def find(self, typed: str) -> str | None:
        return match_name(typed, self.columns) or match_name(
            column_name(plain(typed)), self.columns
        )


def load_dataset(
    cohort: CohortSettings, *, base: Path, catalogue: Catalogue, needs_label: bool = True
) -> Dataset:
    """Read the sources and participants, and keep the scans that have a label and measures."""
    settings = cohort.data
    path = _participants_path(settings, base)
    table = (
        _scans_of_participants(settings, path)
        if not settings.sources
        else read_sources(
            settings.sources,
            catalogue=catalogue,
            base=base,
            atlas=settings.atlas,
            id=settings.id,
            exclude=settings.exclude,
            covariates=list(settings.columns.values()),
            skip=[path] if path else [],
        )
    )
    people = _gather(table, settings, path)
    with reading(path) if path else nullcontext():
        _check_named(table, settings, people)
        if needs_label and "label" not in people.kinds:
            mend = f"Name it with `label` or `--label`: one of {listing(people.columns, 20)}."
            mend = mend if people.columns else "Give a `participants` file that holds it."
            raise InputError("no column evidently holds each subject's group", mend)
        keep = _usable(table, people, needs_label)
    demoted = {name for name in people.kinds.values() if name in table.named("other")}
    features = {**table.features, **{name: Feature(name, "covariate") for name in demoted}}
    frame = table.frame if keep.all() else table.frame[keep]
    return Dataset(
        replace(table, frame=frame, features=features, faults=people.faults),
        pd.DataFrame({name: values[keep] for name, values in people.columns.items()}, frame.index),
        exclusions=(*table.exclusions, *people.exclusions),
        findings=(*table.findings, *people.findings),
        person_stated=settings.person is not None,
        label=people.kinds.get("label"),
        person=people.kinds.get("person"),
        age=people.kinds.get("age"),
        sex=people.kinds.get("sex"),
        site=people.kinds.get("site"),
        side=people.kinds.get("side"),
        scanner_columns=tuple(filter(None, [people.kinds.get("site")])),
        paths=(*filter(None, [path]), *getattr(table, "paths", ())),
    )


def _scans_of_participants(settings: DataSettings, path: Path | None) -> FeatureTable:
    """A table with no columns, and a row for each participant."""
    if settings.participants is None:
        raise InputError("[data] names no `sources` and no `participants`", "Add them.")
    with reading(path) if path else nullcontext():
        records = read_participants(path or settings.participants)
        ids = sorted(set(filter(None, records.text(find_id_column(records, settings.id)))))
    excluded: set[str] = set()
    for pattern, named in select_ids(settings.exclude, ids).items():
        if not named:
            raise InputError(f"`exclude` names '{pattern}', which is no one", suggest(pattern, ids))
        excluded.update(named)
    frame = pd.DataFrame(index=pd.Index([s for s in ids if s not in excluded], name="subject"))
    exclusions = tuple(Exclusion(subject, "named in `exclude`") for subject in sorted(excluded))
    return FeatureTable(frame, {}, exclusions=exclusions)


def attach_participants(table: FeatureTable, settings: DataSettings, *, base: Path) -> pd.DataFrame:
    """What is known of each scan's person, indexed like the table. No label is needed.

    A scan that matches no participant has missing values. `settings.sources` is not read.
    """
    people = _gather(table, settings, _participants_path(settings, base))
    return pd.DataFrame(people.columns, table.frame.index)


def _participants_path(settings: DataSettings, base: Path) -> Path | None:
    if not isinstance(settings.participants, str | Path):
        return None
    paths = matching_paths(settings.participants, base)
    if len(paths) > 1:
        raise InputError(f"`participants` matches {listing(paths)}", "Name one file.")
    return paths[0]


def _gather(table: FeatureTable, settings: DataSettings, path: Path | None) -> _People:
    own = table.named("covariate")
    named = filter(None, (match_name(n, table.named("other")) for n in settings.columns.values()))
    people = _People({name: _array(table.frame[name]) for name in [*own, *named]})
    people.faults |= table.faults
    subjects = table.frame.index.tolist()
    visits = _visits(subjects, people.columns.get(PERSON))
    with reading(path) if path else nullcontext():
        if settings.participants is not None:
            records = read_participants(path or settings.participants)
            left_out = {exclusion.subject for exclusion in table.exclusions}
            _join(people, subjects, attach(visits, records, settings.id, left_out), path)
        _find_kinds(people, settings)
    _tie_people(people, visits)
    if "person" in people.kinds and settings.person is None:
        count = len(set(people.columns[people.kinds["person"]]))
        message = (
            f"The ids or columns show repeat visits, so the scans are tied to {count} people: "
            "no person's scans straddle a split."
        )
        people.findings.append(Finding("person", message, "note"))
    return people


def _array(column: pd.Series) -> Array:
    values: Array = (
        column.to_numpy() if column.dtype.kind == "f" else column.to_numpy(object, na_value=None)
    )
    return values


def _texts(values: Array) -> list[str | None]:
    return [None if v is None or v != v else as_text(v) for v in values.tolist()]


def _visits(subjects: list[str], stated: Array | None) -> dict[str, str]:
    """Each scan's person, as its loader or its id tells."""
    bases = {visit_of(s): person_of(s) for s in subjects if visit_of(s) != s}
    names = [None] * len(subjects) if stated is None else _texts(stated)
    return {
        s: name or bases.get(s) or person_of(s) for s, name in zip(subjects, names, strict=True)
    }


def _join(people: _People, subjects: list[str], attached: Attached, path: Path | None) -> None:
    """Add the participants' columns. Where the sources have the same, the participants' hold."""
    people.exclusions += attached.exclusions
    people.findings += attached.findings
    people.id_column = attached.records.names[attached.id_column]
    rows = pd.Index(subjects).get_indexer(attached.subjects)
    added = {}
    for name, values, fault in attached.columns():
        people.faults.pop(name, None)
        people.faults |= {name: fault.at(path)} if fault else {}
        added[name] = np.full(len(subjects), None if values.dtype == object else np.nan)
        added[name][rows] = values
        if (twin := match_name(name, people.columns)) is not None:
            pairs = zip(
                subjects, _texts(people.columns.pop(twin)), _texts(added[name]), strict=True
            )
            if differ := tuple(
                s for s, old, new in pairs if old and new and plain(old) != plain(new)
            ):
                message = (
                    f"The sources and the participants differ in '{name}' for "
                    f"{counted(len(differ), 'scan')}. The participants' values are used."
                )
                people.findings.append(Finding("participants", message, subjects=differ))
    people.columns = added | people.columns


def _find_kinds(people: _People, settings: DataSettings) -> None:
    """Find the label and the usual covariates, and give each value one spelling."""
    for kind in ("label", "person", "age", "sex", "site"):
        typed = settings.columns.get(kind)
        names = [people.find(typed)] if typed else evident(kind, people.columns)
        for name in filter(None, names):
            values = people.columns[name]
            if kind == "person" and not typed and not _ties_rows(_texts(values)):
                continue
            if kind == "age" and name in people.faults:
                values = people.columns[name] = _capped_ages(values, people.faults.pop(name))
            if kind == "age" and values.dtype == object:  # bins, such as `20 to 24`
                continue
            if kind in ("label", "person", "site") or values.dtype == object:
                people.columns[name] = _one_spelling(name, kind, _texts(values), people.findings)
            people.kinds[kind] = name
            break
    if settings.side and (side := people.find(settings.side)):
        people.columns[side] = read_sides(side, _texts(people.columns[side]))
        people.kinds["side"] = side


def _ties_rows(texts: list[str | None]) -> bool:
    known = list(filter(None, texts))
    return 1 < len(set(known)) < len(known)


def _capped_ages(texts: Array, fault: InputError) -> Array:
    """BIDS once wrote high ages as `89+`. Any other text among ages is the `fault`."""
    cells = np.array([(text or "").removesuffix("+") for text in texts.tolist()], TEXT)
    values, bad = to_numbers(cells, ".")
    if bad.any():
        raise fault
    return values


def _one_spelling(name: str, kind: str, texts: list[str | None], findings: list[Finding]) -> Array:
    """Values that differ only in case or spaces take the commonest of their spellings."""
    counts = Counter(filter(None, texts))
    chosen: dict[str, str] = {}
    spelling: dict[str | None, str] = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        key = spelling_key(text)
        spelling[text] = chosen.setdefault(_SEXES.get(key, key) if kind == "sex" else key, text)
    changed = [f"'{old}' as '{new}'" for old, new in spelling.items() if old != new]
    if changed and kind != "person":
        findings.append(Finding("spelling", f"In '{name}', read {listing(changed)}.", "note"))
    return np.array([spelling.get(text) for text in texts], object)


def _tie_people(people: _People, visits: dict[str, str]) -> None:
    """Join what the person column says with what the ids say. A blank ties nothing."""
    name, implied = people.kinds.get("person"), list(visits.values())
    if name is None and len(set(implied)) == len(implied):
        return
    stated = _texts(people.columns[name]) if name else implied
    people.kinds["person"] = name = name or PERSON
    people.columns[name] = np.array(tie(list(visits), stated, implied), object)


def _check_named(table: FeatureTable, settings: DataSettings, people: _People) -> None:
    """Refuse settings that name no column, and a cohort with no label."""
    id_columns = [*filter(None, (people.id_column, *table.id_columns))]
    if settings.id and id_columns and not any(match_name(settings.id, [n]) for n in id_columns):
        hint = suggest(settings.id, [*id_columns, *people.columns])
        raise InputError(f"`id` names '{settings.id}', and there is no such column", hint)
    for kind, typed in settings.columns.items():
        if kind == "person" and any(match_name(typed, [n]) for n in id_columns):
            continue  # each id is a person, which is what happens anyway
        if people.find(typed) is None:
            cause = f"`{kind}` names '{typed}', and there is no such column"
            raise InputError(
                cause,
                suggest(typed, people.columns)
                if people.columns
                else "Give a `participants` file that has it.",
            )
        if kind not in people.kinds:
            raise InputError(f"the `age` column '{typed}' is not numeric", "Give ages in years.")


def _usable(table: FeatureTable, people: _People, needs_label: bool) -> Array:
    """Which scans have a label and at least one measure. The rest are recorded."""
    label, index = people.kinds.get("label", ""), table.frame.index
    keep: Array = ~index.isin({e.subject for e in people.exclusions if e.reason != "no scan"})
    measures = table.frame[table.named("region", "other") or list(table.features)]
    for faulty, reason in (
        (pd.isna(people.columns[label]) if needs_label else False, f"no value of '{label}'"),
        (measures.isna().to_numpy().all(axis=1) & bool(table.features), "no measures"),
    ):
        if subjects := tuple(index[keep & faulty]):
            people.exclusions += [Exclusion(subject, reason) for subject in subjects]
            message = f"Left out {counted(len(subjects), 'scan')} with {reason}."
            people.findings.append(Finding("exclusions", message, subjects=subjects))
            keep &= ~faulty
        if not keep.any():
            raise InputError(f"every scan has {reason}", "Check the sources and `label`.")
    return keep
