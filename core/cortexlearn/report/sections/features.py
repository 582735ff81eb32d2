"""Which features the models used, and where in the brain they are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cortexlearn._utils.numbers import fixed, number, percent
from cortexlearn.anatomy.labels import SIDES, capitalised, measure_name, region_name
from cortexlearn.plotting import rows
from cortexlearn.plotting.atlas.geometry import places
from cortexlearn.plotting.brain import Scale
from cortexlearn.record.cells import KEYS
from cortexlearn.report.blocks import Block, Note, Picture, Table
from cortexlearn.report.reading import Contrast, matching, records
from cortexlearn.report.sections.maps import by_measure, maps

TOP, TOP_REGIONS, TOP_OF_CLASSIFIER = 15, 20, 10


def features(contrast: Contrast) -> Iterator[Block]:
    """Everything on importance, each piece marked if the model does not beat chance."""
    if contrast.importance.empty:
        return
    if not contrast.beats_chance:
        yield Note(
            "This contrast does not beat chance, so the features below are not findings. A model"
            " fitted to noise also prefers some features; these are shown for completeness.",
            caution=True,
        )
    for part in (_top, _on_the_brain, _sums, _by_classifier):
        for block in part(contrast):
            mark = "" if contrast.beats_chance else " (not a finding)"
            yield replace(block, title=block.title + mark)


def _linear(contrast: Contrast) -> bool:
    """Whether all folds have weights. Those of just the linear ones would misdescribe `auto`."""
    chosen = [row for row in records(contrast.table("choices")) if row["folds"]]
    table = contrast.study.results.importance
    weighted = table[(table["protocol"] == contrast.headline["protocol"]) & table["weight"].notna()]
    return all(len(matching(weighted, row, KEYS[:-1])) for row in chosen or [contrast.headline])


def _amounts(contrast: Contrast) -> tuple[pd.DataFrame, str]:
    """The headline's features with an `amount` of importance, and what that is."""
    table = contrast.importance
    if table["importance"].notna().any():
        return table.assign(amount=table["importance"]), "Importance (all features sum to 100)"
    # Correlations do not add up, so each is scaled for a region's sum to be their mean.
    about = [contrast.study.feature(name) for name in table["feature"]]
    spots = [[(feature.atlas, place) for place in places(feature)] for feature in about]
    load: defaultdict[object, float] = defaultdict(float)
    for own in spots:
        for spot in own:
            load[spot] += 1 / len(own)
    shared_with = [load[own[0]] if own else 1 for own in spots]
    return table.assign(amount=table["pattern"].abs() / shared_with), "Mean absolute pattern"


def _top(contrast: Contrast) -> Iterator[Picture | Table]:
    top = contrast.importance.head(TOP)
    top = top if _linear(contrast) else top.drop(columns="weight")
    labels = [contrast.study.label(name) for name in top["feature"]]
    caption = (
        "Frequency is the share of outer folds whose model used the feature. The pattern is its"
        " correlation with the model's score, which is safer to interpret than a weight; positive"
        f" values point to {next(iter(contrast.counts))}."
    )
    yield Picture("top features", "Top features", caption, rows.top_features(labels, top))
    table = [
        {"Rank": str(row["rank"]), "Feature": label, "Frequency": percent(row["frequency"], 0)}
        | {"Mean rank": fixed(row["mean_rank"], 1)}
        | ({"Importance": fixed(row["importance"], 1)} if top["importance"].notna().any() else {})
        | ({"Weight": number(row["weight"])} if "weight" in row else {})
        | {"Pattern": fixed(row["pattern"])}
        for label, row in zip(labels, records(top), strict=True)
    ]
    yield Table("top features", "Top features", _stability(contrast), table, 2)


def _stability(contrast: Contrast) -> str:
    kinds = {"stability": "the features used", "stability_top10": "the ten best ranked"}
    found = [
        f"{fixed(row[name])} for {words}"
        for row in records(contrast.headline_table("stability"))
        for name, words in kinds.items()
        if pd.notna(row[name])
    ]
    if not found:
        return "Stability is not defined, because every fold used every feature."
    return f"Stability over folds (0 by chance, 1 if all agree) is {' and '.join(found)}."


def _on_the_brain(contrast: Contrast) -> Iterator[Picture | Table]:
    study, (table, label) = contrast.study, _amounts(contrast)
    yield from maps(
        study,
        table.assign(layer="", value=table["amount"]),
        Scale(label, "amount"),
        name="importance",
        title="Importance",
        caption="Over outer folds and all of a region's measures.",
        summed=True,
    )
    placed = table[table["region"].notna()]
    if len(placed) and _linear(contrast):
        yield from maps(
            study,
            by_measure(study, placed, "weight"),
            Scale(f"Mean weight, positive towards {next(iter(contrast.counts))}", "signed"),
            name="weights",
            title="Weights",
            caption="On the preprocessed scale, counting 0 in folds that did not use a feature.",
        )


def _sums(contrast: Contrast) -> Iterator[Picture | Table]:
    """Weights, or else importances, stacked by measure in each region and each hemisphere."""
    study, (table, label), what = contrast.study, _amounts(contrast), "Importance"
    if _linear(contrast):
        table, label = table.assign(amount=table["weight"].abs()), "Absolute mean weight"
        what = "Weights"
    table = by_measure(study, table[table["region"].notna()], "amount")
    if not table["value"].sum() > 0:
        return
    shares = pd.DataFrame(
        {
            "Region": region_name(side, about.region or ""),
            "Hemisphere": SIDES.get(side, "Midline"),
            "measure": capitalised(measure_name(replace(about, derived=None))),
            "value": value / len(places(about)),
        }
        for about, value in zip(map(study.feature, table["feature"]), table["value"], strict=True)
        for side, _ in places(about)
    )
    measures = shares["measure"].unique()
    regions, hemispheres = (
        shares.pivot_table("value", key, "measure", "sum", fill_value=0)[measures]
        for key in ("Region", "Hemisphere")
    )
    totals = regions.sum(axis=1)
    regions = regions.loc[totals[totals > 0].nlargest(TOP_REGIONS).index]
    halved = " An asymmetry gives half to each side." * (len(shares) > len(table))
    for sums, caption, axis in (
        (regions, "The leading regions.", label),
        (hemispheres, "All regions.", f"{label}, summed over regions"),
    ):
        key = sums.index.name
        name, title = f"{what} by {key}", f"{what} by {key.lower()} and measure"
        yield Picture(name, title, caption + halved, rows.bars(sums, axis, stacked=True))
        numbers = sums.assign(Total=sums.sum(axis=1)).map(number)
        yield Table(name, title, f"{axis}.", records(numbers.reset_index()), folded=True)


def _by_classifier(contrast: Contrast) -> Iterator[Picture | Table]:
    study, best = contrast.study, contrast.best_first[0]
    table = matching(contrast.table("importance_by_classifier"), best, ["feature_set", "selector"])
    own = matching(table, best, ["classifier"])
    if own.empty or own["importance"].isna().all():
        return
    top = own.sort_values("rank").head(TOP_OF_CLASSIFIER)
    labels = [study.label(name) for name in top["feature"]]
    wide = table.pivot(index="feature", columns="classifier", values="importance")
    wide = wide.loc[top["feature"], table["classifier"].unique()].set_axis(labels)
    caption = f"The top features of the best-scoring pipeline, {contrast.label(best)}."
    name, title = "importance by classifier", "Importance by classifier"
    yield Picture(name, title, caption, rows.grid(wide, "Importance under each classifier"))
    beside = [
        {
            "Feature": label,
            f"Importance\n{best['classifier']}": fixed(row["importance"], 1),
            f"Frequency\n{best['classifier']}": percent(row["frequency"], 0),
            "Mean\nall classifiers": fixed(row["importance_mean"], 1),
            "SD\nall classifiers": fixed(row["importance_sd"], 1),
        }
        for label, row in zip(labels, records(top), strict=True)
    ]
    yield Table(name, title, caption, beside)
    placed = own[[study.feature(name).region is not None for name in own["feature"]]]
    among = placed["feature"].isin(top["feature"])
    yield from maps(
        study,
        placed.assign(layer="", value=placed["importance"].where(among, 0)),
        Scale(f"Importance under {best['classifier']}", "amount"),
        name="best classifier",
        title="Regions of the best classifier's top features",
        caption=caption,
        summed=True,
    )
