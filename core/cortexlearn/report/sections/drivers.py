"""Which features the models used, and where in the brain they are."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.numbers import fixed, number, percent, series
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.labels import region_name
from cortexlearn.plotting.atlas.geometry import by_geometry
from cortexlearn.plotting.importance import amounts, anatomy_sums, by_classifier, top_features
from cortexlearn.plotting.lookup import Cell, questions, records
from cortexlearn.report.blocks import Block, Chapter, Item, Note, Part, Picture, Table
from cortexlearn.report.sections.pipelines import chooser, picture
from cortexlearn.results import Results


def contents(results: Results) -> Iterator[Item]:
    """For each contrast and target, a menu of its pipelines' features."""
    for question in questions(results):
        yield Part(Chapter.DRIVERS, question.title, [chooser(question, _view)], question.name)


def _view(cell: Cell) -> Iterator[Block]:
    top = top_features(cell)
    if top.empty:
        yield Note("A stack has no features of its own. Choose one of its members to see theirs.")
        return
    if cell.warning:
        yield Note(
            f"{cell.warning}. For this score, {cell.verdict.meaning}. A model that is fitted to"
            " noise also prefers some features, so these are shown only for completeness.",
            caution=True,
        )
    labels = [cell.question.names.label(name) for name in top["feature"]]
    leader = (
        f"Of {counted(len(cell.importance), 'feature')}, the best ranked is {labels[0]}, with a"
        f" pattern of {fixed(top['pattern'].iloc[0])}."
    )
    yield picture(plotting.plot_top_features, cell, "Top features", leader)
    sums = anatomy_sums(cell, "region")
    if len(sums):
        yield from _weight_map(cell) if cell.linear else importance_map(cell, "Importance")
        yield from _sums(cell, sums)
    yield from _by_classifier(cell)
    yield _top_table(cell, top, labels)


def _on_the_brain(cell: Cell) -> bool:
    return bool(by_geometry(cell.features, cell.question.results.record.outlines))


def importance_map(cell: Cell, title: str) -> Iterator[Picture]:
    """The brain with each region's importance, if the features can be drawn on it."""
    if not _on_the_brain(cell):
        return
    features, values, name, _ = amounts(cell, weights=False)
    regions = [region_name(f.hemisphere, f.region) if f.region else None for f in features]
    totals = pd.Series(values).groupby(pd.Series(regions)).sum().nlargest(2)
    leading = series(f"the {r[0].lower()}{r[1:]} ({number(v)})" for r, v in totals.items())
    caption = f"The {name} is greatest in {leading}."
    yield picture(plotting.plot_importance_map, cell, title, caption)


def _weight_map(cell: Cell) -> Iterator[Picture]:
    if _on_the_brain(cell):
        table = cell.importance
        largest = table.iloc[table["weight"].abs().argmax()]
        caption = (
            f"The largest weight, {number(largest['weight'])}, is that of"
            f" {cell.question.names.label(largest['feature'])}. Weights are means over folds, with"
            " 0 where a fold did not use a feature."
        )
        yield picture(plotting.plot_weight_map, cell, "Weights", caption)


def _sums(cell: Cell, regions: pd.DataFrame) -> Iterator[Block]:
    name = amounts(cell, weights=True).name
    for by, sums in (("region", regions), ("hemisphere", anatomy_sums(cell, "hemisphere"))):
        totals = sums.to_numpy().sum(axis=1)
        caption = (
            f"Of the summed {name}, the greatest share is {percent(totals[0] / totals.sum(), 0)}:"
            f" {sums.index[0].lower()}."
        )
        yield picture(plotting.plot_anatomy_sums, cell, f"By {by} and measure", caption, by=by)


def _top_table(cell: Cell, top: pd.DataFrame, labels: list[str]) -> Table:
    by_chance = float(top["frequency_chance"].iloc[0])
    selects, ranks = by_chance < 1, top["importance"].notna().any()
    rows = [
        {"Rank": str(row["rank"]), "Feature": label}
        | ({"Used in\nfolds": percent(row["frequency"], 0)} if selects else {})
        | ({"Importance": fixed(row["importance"], 1)} if ranks else {})
        | ({"Weight": number(row["weight"])} if cell.linear else {})
        | {"Pattern": fixed(row["pattern"])}
        for label, row in zip(labels, records(top), strict=True)
    ]
    caption = "Every fold used every feature, so they are ranked by their weight or pattern."
    if selects:
        caption = f"A feature picked at random is used in {percent(by_chance, 0)} of folds."
    kinds = {"stability": "the features used", "stability_top10": "the ten best"}
    for row in records(cell.table("stability")):
        for key, which in kinds.items():
            if pd.notna(row[key]) and pd.notna(noise := row[f"{key}_chance"]):
                caption += (
                    f" The folds' agreement on {which} is {fixed(row[key])}, where noise gives"
                    f" {fixed(noise)} and 1 is complete."
                )
    title = "Top features in numbers"
    return Table("top features", title, caption, rows, 2, True, mark=cell.warning)


def _by_classifier(cell: Cell) -> Iterator[Block]:
    own = cell.question.pipelines[0] if cell.key.auto else cell
    if (table := by_classifier(own)).empty:
        return
    names, mean, sd = own.question.names, table.mean(axis=1), table.std(axis=1)
    first, classifier = table.index[0], own.key.classifier
    caption = (
        f"The best ranked feature of {own.label} is {names.label(first)}, with an importance of"
        f" {fixed(table.at[first, classifier], 1)}, against a mean of {fixed(mean[first], 1)} over"
        f" all {table.shape[1]} classifiers or regressors."
    )
    title = "Importance by classifier"
    yield picture(plotting.plot_importance_by_classifier, own, title, caption)
    rows = [
        {
            "Feature": names.label(name),
            f"Importance\n{classifier}": fixed(value, 1),
            "Mean\nof all": fixed(mean[name], 1),
            "SD\nof all": fixed(sd[name], 1),
        }
        for name, value in table[classifier].items()
    ]
    yield Table(title, f"{title}, in numbers", caption, rows, 1, True, mark=own.warning)
