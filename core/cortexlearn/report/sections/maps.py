"""Values by feature, shown on the brain where it can be drawn and as bars where it cannot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from cortexlearn.data.feature import Feature
from cortexlearn.report.atlas.geometry import Geometry, Place, geometry_for, places
from cortexlearn.report.blocks import Picture
from cortexlearn.report.figures import rows
from cortexlearn.report.figures.brain import Layer, Scale, brain_map
from cortexlearn.report.names import capitalised, measure_name, region_name
from cortexlearn.report.reading import Study
from cortexlearn.report.wording import counted

BARS = 20
NO_ANATOMY, SUBCORTICAL, CORTEX = "other features", "subcortical structures", "cortex"


def maps(
    study: Study,
    values: pd.DataFrame,
    scale: Scale,
    *,
    name: str,
    title: str,
    caption: str,
    summed: bool = False,
) -> Iterator[Picture]:
    """A picture for each atlas among `values`, whose columns are `feature`, `layer` and `value`.

    Where `summed`, a region adds up its features and an asymmetry gives half to each hemisphere.
    """
    values = values.assign(about=[study.feature(feature) for feature in values["feature"]])
    parts = dict(list(values.groupby(values["about"].map(_part).to_numpy())))
    for part, table in sorted(parts.items(), key=lambda item: item[0] in (NO_ANATOMY, SUBCORTICAL)):
        features = list(table["about"])
        geometry = geometry_for(features, study.own_atlas) if part != NO_ANATOMY else None
        if geometry:
            layers = [
                Layer(str(layer), _painting(layer_rows, summed))
                for layer, layer_rows in table.groupby("layer", sort=False)
            ]
            figure, remark = brain_map(geometry, layers, scale), _unseen(geometry, features)
        else:
            figure, remark = rows.bars(_largest(table), scale.label), _why_bars(part)
        named = len(parts) > 1 or part != CORTEX
        yield Picture(
            f"{name} {part}" if named else name,
            f"{title}: {part}" if named else title,
            f"{caption} {remark}".strip(),
            figure,
        )


def by_measure(study: Study, table: pd.DataFrame, column: str) -> pd.DataFrame:
    """A column of a table of features, as `maps` takes it, with a layer for each measure."""
    layers = [capitalised(measure_name(study.feature(name))) for name in table["feature"]]
    values = pd.DataFrame({"feature": table["feature"], "layer": layers, "value": table[column]})
    return values.sort_values("layer", kind="stable")


def where(feature: Feature) -> str:
    """The feature's region, or its own name if it has none."""
    if not feature.region:
        return feature.name
    both = " (both sides)" if len(places(feature)) > 1 else ""
    return region_name(feature.hemisphere, feature.region) + both


def _part(feature: Feature) -> str:
    if not feature.region:
        return NO_ANATOMY
    if feature.measure == "subcortical":
        return SUBCORTICAL
    return CORTEX if feature.atlas in ("aparc", None) else f"atlas {feature.atlas}"


def _painting(table: pd.DataFrame, summed: bool) -> dict[Place, float]:
    painting: dict[Place, float] = defaultdict(float)
    for feature, value in zip(table["about"], table["value"], strict=True):
        for place in (spots := places(feature)):
            painting[place] = painting[place] + value / len(spots) if summed else value
    return dict(painting)


def _unseen(geometry: Geometry, features: list[Feature]) -> str:
    hidden = {where(f) for f in features if not any(at in geometry.names for at in places(f))}
    remark = f"These views leave out {counted(len(hidden), 'region')}; the tables have them."
    return remark if hidden else ""


def _largest(table: pd.DataFrame) -> pd.DataFrame:
    """Regions down and layers across, for the regions with the largest values."""
    wide = table.groupby([table["about"].map(where), "layer"], sort=False)["value"].sum().unstack()
    wide = wide.loc[wide.abs().max(axis=1).nlargest(BARS).index]
    return wide if wide.shape[1] > 1 else wide.set_axis([""], axis=1)


def _why_bars(part: str) -> str:
    cause = {
        NO_ANATOMY: "these features have no known place in the brain",
        SUBCORTICAL: "the sections show none of these structures",
    }.get(
        part,
        "there are no outlines for this atlas; name its annotation and surface files under"
        " [report] in the study file for brain maps",
    )
    return f"The largest values are shown as bars, because {cause}."
