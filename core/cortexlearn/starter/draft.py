"""Drafts the text of a study file from the data and a template."""

from __future__ import annotations

import json
import os
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import control_likeness, controls_last
from cortexlearn._utils.phrases import counted, duration, listing, suggest
from cortexlearn.anatomy.feature import MEASURES
from cortexlearn.api.preparation import prepare
from cortexlearn.dataset.cohort.assembly import load_dataset
from cortexlearn.dataset.cohort.settings import CohortSettings, DataSettings
from cortexlearn.dataset.cohort.values import is_continuous
from cortexlearn.dataset.dataset import Dataset
from cortexlearn.dataset.findings import Finding
from cortexlearn.execution.workers import count_jobs
from cortexlearn.plugin.catalogue import Plugin, load_catalogue
from cortexlearn.starter import proposals
from cortexlearn.targets.classes.default_contrasts import default_contrasts

_PERMUTATIONS = 999
_FOLDS = 5
_SMALLEST_GROUP = 4


@dataclass(frozen=True)
class Design:
    """The parts of a template that depend on the data. Its methods are in `templates/`."""

    measures: tuple[str, ...] = ()
    each_measure_alone: bool = False
    pools_patients: bool = False
    surfaces: tuple[str, ...] = ()


DESIGNS = {
    "epilepsy": Design(
        ("thickness", "area", "volume", "meancurv"),
        each_measure_alone=True,
        surfaces=("thickness", "area", "volume", "curv"),
    ),
    "migraine": Design(("thickness", "area", "volume", "gauscurv", "foldind"), pools_patients=True),
}


def template_name(typed: str) -> str:
    """The key of `DESIGNS` that the user means."""
    name = typed.strip().lower()
    if name not in DESIGNS:
        raise InputError(f"there is no template '{typed}'", suggest(typed, DESIGNS))
    return name


class Draft(NamedTuple):
    """A study file's text, what its reader should be told, and the files that were read."""

    text: str
    findings: Sequence[Finding]
    paths: Sequence[Path]


def draft_study(
    settings: DataSettings, folder: Path, template: str | None, plugins: Sequence[Plugin]
) -> Draft:
    """Read the data, and draft a study file that will be in `folder`."""
    design = DESIGNS[template] if template else Design()
    cohort, groups = _load(settings, plugins)
    features = [cohort.table.features[name] for name in cohort.table.named("region", "other")]
    if not features:
        raise InputError("the sources hold no features", "Add the tables of regional measures.")
    measures = [m for m in MEASURES if any(feature.measure == m for feature in features)]
    continuous = is_continuous(cohort.participants[cohort.label])
    if continuous and template:
        cause = f"the {template} design compares groups, and '{cohort.label}' is a number"
        raise InputError(cause, "Leave out --template, or name the column of groups.")
    sizes = {} if continuous else _group_sizes(cohort)
    usable = {group: size for group, size in sizes.items() if size >= _SMALLEST_GROUP}
    counts = listing((f"{group} ({size})" for group, size in sizes.items()), 20)
    if len(usable) < 2 and not continuous:
        raise InputError(
            f"'{cohort.label}' does not have two groups of {_SMALLEST_GROUP} or more: {counts}",
            "Name the column of groups with `--label`.",
        )
    smallest = min(usable.values(), default=len(cohort.participants))
    folds = min(_FOLDS, smallest)
    notes = _notes(design, measures, [group for group in sizes if group not in usable])
    if groups:
        notes.append("No column gives everyone's group, so [groups] takes it from their file.")
    two_sided = {"lh", "rh"} <= {feature.hemisphere for feature in features}
    others = [name for name in (cohort.age, cohort.sex, "eTIV") if name != cohort.label]
    context = {
        "scans": len(cohort.participants),
        "features": len(features),
        "data": _data(cohort, settings, folder, labelled=not (groups or continuous)),
        "mirror": proposals.mirror_images(list(usable)) if two_sided else [],
        "where": proposals.quality_filter(cohort),
        "side": proposals.side_column(cohort) if two_sided else None,
        "groups": groups,
        "label": cohort.label,
        "coded": bool(sizes) and all(map(str.isdigit, sizes)),
        "sizes": sizes,
        "counts": counts,
        "contrasts": {} if continuous else _contrasts(list(usable), design),
        "feature_sets": _feature_sets(design, measures),
        "measures": measures,
        "surfaces": _surfaces(cohort, design),
        "notes": notes,
        "confounds": [name for name in others if name and _has(cohort, name)],
        "breakdown": cohort.site or cohort.sex or "column",
        "describe": proposals.describable_columns(cohort),
        "permutations": _PERMUTATIONS,
        "folds": folds,
        # One to spare, since folds of whole people are uneven.
        "inner": min(_FOLDS, max(smallest * (folds - 1) // folds - bool(cohort.person), 2)),
    }
    page = _environment().get_template(f"{template or 'study'}.toml.j2")
    findings = [*cohort.findings, *(Finding("study", note) for note in notes)]
    try:
        cost = _cost_with_permutations(page.render(context, cost=None), cohort, settings, plugins)
    except InputError as error:  # the file is still worth having, to mend it in
        cost = None
        findings.append(Finding("study", f"The study cannot run yet: {error}"))
    return Draft(page.render(context, cost=cost), findings, cohort.paths)


def _load(
    settings: DataSettings, plugins: Sequence[Plugin]
) -> tuple[Dataset, dict[str, dict[str, str]]]:
    """The labelled cohort, and the `[groups]` that label it if no one column does."""
    catalogue, groups = load_catalogue(plugins), {}
    if len(settings.participants) > 1 or any("*" in str(s) for s in settings.participants):
        everyone = load_dataset(
            CohortSettings(data=settings), base=Path(), catalogue=catalogue, needs_label=False
        )
        if not (everyone.label and is_continuous(everyone.participants[everyone.label].dropna())):
            groups = proposals.groups_by_file(everyone)
    data = settings.model_copy(update={"label": None}) if groups else settings
    cohort = CohortSettings.model_validate({"data": data, "groups": groups})
    return load_dataset(cohort, base=Path(), catalogue=catalogue), groups


def _cost_with_permutations(
    text: str, cohort: Dataset, settings: DataSettings, plugins: Sequence[Plugin]
) -> str:
    """How long the drafted prediction would take with a permutation test, in words."""
    study = {key: v for key, v in tomllib.loads(text).items() if key not in ("surfaces", "maps")}
    study["validation"]["permutations"] = _PERMUTATIONS
    data = {"sources": [cohort.table], "participants": settings.participants, "exclude": ()}
    analyses, jobs = prepare(study, plugins, data).analyses, count_jobs(None)
    seconds = sum(analysis.seconds(task) for analysis in analyses for task in analysis.tasks())
    return f"roughly {duration(1 + seconds / jobs)} on {counted(jobs, 'core')}"


def _surfaces(cohort: Dataset, design: Design) -> dict[str, str]:
    """The design's vertex-wise measures that the subjects have, with their names as features."""
    if not (design.surfaces and cohort.table.folders):
        return {}
    from cortexlearn.dataset.surfaces.assembly import has_maps  # it imports nibabel

    return {m: f"surfaces.{m}" for m in design.surfaces if has_maps(cohort.table, m)}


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


def _data(cohort: Dataset, settings: DataSettings, folder: Path, labelled: bool) -> dict[str, Any]:
    def relative(source: object) -> str:
        path = Path(str(source)).expanduser()
        path = path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
        try:
            return Path(os.path.relpath(path, folder.resolve())).as_posix()
        except ValueError:  # on another drive
            return path.as_posix()

    participants = [relative(source) for source in settings.participants]
    # A role is written out where it was guessed from a column with another name.
    roles = {"age": cohort.age, "sex": cohort.sex, "site": cohort.site}
    data = {
        "sources": [relative(source) for source in settings.sources],
        "participants": participants[0] if len(participants) == 1 else participants,
        "id": settings.id,
        "label": labelled and cohort.label,
        "person": settings.person,
        **{role: name for role, name in roles.items() if name and name.casefold() != role},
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


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _toml(name)


def _toml(value: str | list[Any] | dict[str, Any], wrap: bool = False) -> str:
    """JSON's strings and arrays are TOML's too, but for one control character."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_toml(own)}' for key, own in value.items())} }}"
    one_a_line = wrap and len(str(value)) > 80 and all(isinstance(item, str) for item in value)
    text = json.dumps(value, ensure_ascii=False, indent=4 if one_a_line else None)
    return text.replace("\x7f", "\\u007f")


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("cortexlearn.starter"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {
        "toml": _toml,
        "key": _key,
        "folder": lambda name: re.sub(r"[^A-Za-z0-9_+.-]", "_", name),
        "comment": lambda text: re.sub(r"[\x00-\x1f\x7f]", " ", text),
    }
    return environment
