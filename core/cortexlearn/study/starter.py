"""A commented study file that fits the user's data and runs as it stands."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import control_likeness
from cortexlearn._utils.phrases import listing, suggest
from cortexlearn.anatomy.feature import MEASURES
from cortexlearn.dataset.cohort.settings import DataSettings
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.targets.classes.default_contrasts import (
    controls_last,
    default_contrasts,
)

_FOLDS = 5
_SMALLEST_GROUP = 4


@dataclass(frozen=True)
class Design:
    """What of a template depends on the data. Its methods are in `templates/`."""

    measures: tuple[str, ...] = ()
    each_measure_alone: bool = False
    pools_patients: bool = False


DESIGNS = {
    "epilepsy": Design(("thickness", "area", "volume", "meancurv"), each_measure_alone=True),
    "migraine": Design(("thickness", "area", "volume", "gauscurv", "foldind"), pools_patients=True),
}


def template_name(typed: str) -> str:
    """The key of `DESIGNS` that the user means."""
    name = typed.strip().lower()
    if name not in DESIGNS:
        raise InputError(f"there is no template '{typed}'", suggest(typed, DESIGNS))
    return name


def draft_study(
    cohort: Dataset, settings: DataSettings, folder: Path, template: str | None = None
) -> tuple[str, list[str]]:
    """The text of a study file that will be in `folder`, and where it departs from the design."""
    design = DESIGNS[template] if template else Design()
    features = [cohort.table.features[name] for name in cohort.table.named("region", "other")]
    if not features:
        raise InputError("the sources hold no features", "Add the tables of regional measures.")
    measures = [m for m in MEASURES if any(feature.measure == m for feature in features)]
    sizes = _group_sizes(cohort)
    usable = {group: size for group, size in sizes.items() if size >= _SMALLEST_GROUP}
    counts = listing((f"{group} ({size})" for group, size in sizes.items()), 20)
    if len(usable) < 2:
        raise InputError(
            f"'{cohort.label}' does not have two groups of {_SMALLEST_GROUP} or more: {counts}",
            "Name the column of groups with `--label`.",
        )
    smallest = min(usable.values())
    folds = min(_FOLDS, smallest)
    notes = _notes(design, measures, [group for group in sizes if group not in usable])
    text = (
        _environment()
        .get_template(f"{template or 'study'}.toml.j2")
        .render(
            scans=len(cohort.participants),
            features=len(features),
            data=_data(cohort, settings, folder),
            groups=counts,
            contrasts=_contrasts(list(usable), design),
            feature_sets=_feature_sets(design, measures),
            measures=measures,
            notes=notes,
            confounds=[n for n in (cohort.age, cohort.sex, "eTIV") if n and _has(cohort, n)],
            breakdown=cohort.site or cohort.sex or "column",
            folds=folds,
            # One to spare, since folds of whole people are uneven.
            inner=min(_FOLDS, max(smallest * (folds - 1) // folds - bool(cohort.person), 2)),
        )
    )
    return text, notes


def _has(cohort: Dataset, column: str) -> bool:
    return column in cohort.participants or column in cohort.table.features


def _group_sizes(cohort: Dataset) -> dict[str, int]:
    """In people, where scans are tied."""
    groups = cohort.participants.groupby(cohort.label)
    sizes = groups[cohort.person].nunique() if cohort.person else groups.size()
    return {group: int(sizes[group]) for group in controls_last(sizes.index)}


def _notes(design: Design, measures: list[str], small: list[str]) -> list[str]:
    notes = []
    if absent := [measure for measure in design.measures if measure not in measures]:
        instead = "it is left out" if len(absent) == 1 else "they are left out"
        if len(absent) == len(design.measures):
            instead = "all features are used instead"
        notes.append(f"The design uses {listing(absent)}, absent from these data, so {instead}.")
    if small:
        notes.append(f"Groups too small for a contrast are left out: {listing(small)}.")
    return notes


def _data(cohort: Dataset, settings: DataSettings, folder: Path) -> dict[str, Any]:
    def relative(source: object) -> str:
        path = Path(str(source)).expanduser()
        path = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
        try:
            return Path(os.path.relpath(path, folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return path.as_posix()

    data = {
        "sources": [relative(source) for source in settings.sources],
        "participants": [relative(source) for source in settings.participants],
        "id": settings.id,
        "label": cohort.label,
        "person": settings.person,
        "atlas": settings.atlas,
        "exclude": list(settings.exclude),
    }
    return {key: value for key, value in data.items() if value}


def _contrasts(groups: list[str], design: Design) -> dict[str, Any]:
    *patients, last = groups
    has_control = control_likeness(last) > control_likeness(patients[-1])
    if design.pools_patients and has_control and len(patients) > 1:
        return {"patients": [patients, last], **default_contrasts(patients)}
    return default_contrasts(groups)


def _feature_sets(design: Design, measures: list[str]) -> dict[str, list[str]]:
    present = [measure for measure in design.measures if measure in measures]
    sets = {measure: [measure] for measure in present if design.each_measure_alone}
    return sets | {"combined": present} if len(present) > len(sets) or len(sets) > 1 else sets


def _toml(value: str | list[Any]) -> str:
    """JSON's strings and arrays are TOML's too, but for one control character."""
    one_a_line = len(str(value)) > 80 and all(isinstance(item, str) for item in value)
    text = json.dumps(value, ensure_ascii=False, indent=4 if one_a_line else None)
    return text.replace("\x7f", "\\u007f")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cortexlearn.study"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "toml": _toml,
        "key": lambda name: name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name),
        "comment": lambda text: re.sub(r"[\x00-\x1f\x7f]", " ", text),
    }
    return environment
