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
from cortexlearn.report.blocks import Block, Chapter, Fold, Item, Note, Part, Picture, Table
from cortexlearn.report.sections.pipelines import chooser, picture
from cortexlearn.results import Results


def contents(results: Results) -> Iterator[Item]:
    """For each contrast and target, a menu of its pipelines' features."""
    for question in questions(results):
        yield Part(Chapter.DRIVERS, question.title, [chooser(question, _view)], question.name)


def _view(cell: Cell) -> Iterator[Block]:
    top = top_features(cell)
    if top.empty:
        yield Note("This model ranks no features itself. For a stack, choose one of its members.")
        return
    if cell.warning:
        yield Note(
            f"{cell.warning}. A model that is fitted to noise also prefers some features, so these"
            " are shown only for completeness.",
            caution=True,
        )
    labels = [cell.question.names.label(name) for name in top["feature"]]
    # The page takes too long to draw if every pipeline has a figure of what its tables say.
    in_full = cell is cell.question.headline or cell is cell.question.pipelines[0]
    leader = (
        f"Of {counted(len(cell.importance), 'feature')}, the best ranked is “{labels[0]}”, with a"
        f" pattern of {fixed(top['pattern'].iloc[0])}."
    )
    if in_full:
        yield picture(plotting.plot_top_features, cell, "Top features", leader)
    regions = anatomy_sums(cell, "region")
    sums: list[Block] = []
    if len(regions):
        yield from _weight_map(cell) if cell.linear else importance_map(cell, "Importance")
        sums = list(_sums(cell, regions, in_full))
    if not in_full:
        yield from sums
    yield _top_table(cell, top, labels, leader, folded=in_full)
    if in_full:
        yield Fold("By region, hemisphere and measure", sums)
    yield Fold("Under each classifier", _by_classifier(cell, in_full))


def _in_a_sentence(region: str) -> str:
    return region if region[:2].isupper() else region[0].lower() + region[1:]


def _on_the_brain(cell: Cell) -> bool:
    return bool(by_geometry(cell.features, cell.question.results.record.outlines))


def importance_map(cell: Cell, title: str) -> Iterator[Picture]:
    """The brain with each region's importance, if the features can be drawn on it."""
    if not _on_the_brain(cell):
        return
    features, values, name, _ = amounts(cell, weights=False)
    regions = [region_name(f.hemisphere, f.region) if f.region else None for f in features]
    totals = pd.Series(values).groupby(pd.Series(regions)).sum().nlargest(2)
    leading = series(f"the {_in_a_sentence(r)} ({number(v)})" for r, v in totals.items())
    caption = f"The {name} is greatest in {leading}."
    yield picture(plotting.plot_importance_map, cell, title, caption)


def _weight_map(cell: Cell) -> Iterator[Picture]:
    if _on_the_brain(cell):
        table = cell.importance
        largest = table.iloc[table["weight"].abs().argmax()]
        caption = (
            f"The largest weight, {number(largest['weight'])}, is that of"
            f" “{cell.question.names.label(largest['feature'])}”. Weights are means over folds,"
            " with 0 where a fold did not use a feature."
        )
        yield picture(plotting.plot_weight_map, cell, "Weights", caption)


def _sums(cell: Cell, regions: pd.DataFrame, in_full: bool) -> Iterator[Block]:
    name, hemispheres = amounts(cell, weights=True).name, anatomy_sums(cell, "hemisphere")

    def leader(sums: pd.DataFrame, noun: str = "") -> str:
        totals, first = sums.to_numpy().sum(axis=1), _in_a_sentence(sums.index[0])
        return (
            f"The {first}{noun} has the greatest share of the {name}:"
            f" {percent(totals[0] / totals.sum(), 0)}."
        )

    plot = plotting.plot_anatomy_sums
    yield picture(plot, cell, "By region and measure", leader(regions), by="region")
    title, caption = "By hemisphere and measure", leader(hemispheres, " side")
    if in_full:
        yield picture(plot, cell, title, caption, by="hemisphere")
    rows = [
        {"Side": side, **{m: number(value) for m, value in row.items()}}
        | {"Total": number(sum(row.values()))}
        for side, row in zip(hemispheres.index, records(hemispheres), strict=True)
    ]
    yield Table(title, f"{title}, in numbers", caption, rows, mark=cell.warning)


def _top_table(
    cell: Cell, top: pd.DataFrame, labels: list[str], leader: str, folded: bool
) -> Table:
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
    return Table("top features", title, f"{leader} {caption}", rows, 2, folded, mark=cell.warning)


def _by_classifier(cell: Cell, in_full: bool) -> Iterator[Block]:
    own = cell.question.pipelines[0] if cell.key.auto else cell
    if (table := by_classifier(own)).empty:
        return
    names, mean, sd = own.question.names, table.mean(axis=1), table.std(axis=1)
    first, classifier = table.index[0], own.key.classifier
    caption = (
        f"The best ranked feature of {own.label} is “{names.label(first)}”, with an importance of"
        f" {fixed(table.at[first, classifier], 1)}, against a mean of {fixed(mean[first], 1)} over"
        f" all {table.shape[1]} {cell.question.kind.estimators}."
    )
    title = "Importance by classifier"
    if in_full:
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
    yield Table(title, f"{title}, in numbers", caption, rows, mark=own.warning)
