"""Keeps the columns that a study does not use out of its record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from cortexlearn._utils.names import plain
from cortexlearn.dataset.ids import INDIVIDUAL
from cortexlearn.record.categories import described_columns
from cortexlearn.record.record import Record


def without_unused_columns(record: Record) -> Record:
    """The record with only those facts about people that have a role, or that the study names."""
    run, table = record.run, record.features
    conditions = [run.study.data.where, *run.study.groups.values()]
    named = {*_texts(run.study.model_dump()), *(name for own in conditions for name in own)}
    named |= {run.columns.label or "", run.columns.person or "", INDIVIDUAL, *run.columns.scanners}
    used = set(map(plain, [*named, *described_columns(record), *_texts(run.feature_sets)]))
    unused = {name for name in table.named("covariate") if plain(name) not in used}
    features = {name: feature for name, feature in table.features.items() if name not in unused}
    return replace(
        record,
        features=replace(table, frame=table.frame.drop(columns=list(unused)), features=features),
        participants=record.participants[[n for n in record.participants if plain(n) in used]],
    )


def _texts(value: object) -> Iterator[str]:
    """Every text among nested settings, whichever analysis they are for."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(inner)
