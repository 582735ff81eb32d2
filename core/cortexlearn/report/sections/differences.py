"""How the groups differ, region by region, before any model is fitted."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import fixed, number, p_value, series, signed_estimate
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.maps.stored import covariates_in
from cortexlearn.anatomy.labels import capitalised, measure_name, unit_name
from cortexlearn.plotting.atlas.geometry import by_geometry
from cortexlearn.plotting.groups import CLEAREST, differences, group_means
from cortexlearn.plotting.lookup import Names, Question, questions, records
from cortexlearn.report import references
from cortexlearn.report.blocks import (
    Block,
    Chapter,
    Fold,
    Item,
    Note,
    Paragraph,
    Part,
    Picture,
    Table,
)
from cortexlearn.results import Results
from cortexlearn.statistics.verdicts import ALPHA

MOST_PAIRS, MEASURES_A_MAP = 6, 4


def contents(results: Results) -> Iterator[Item]:
    """Each group's means, each contrast's differences, and their methods."""
    means = Fold("Each group's mean of each measure, on the brain", _means(results))
    yield Part(Chapter.COHORT, "Group means", [means])
    compared = {q: pairs for q in questions(results) if (pairs := differences(results, q.name))}
    for question, pairs in compared.items():
        title = f"Group differences, {question.title}"
        yield Part(Chapter.DRIVERS, title, _contrast(question, pairs), question.name)
    if compared:
        tables = pd.concat([table for pairs in compared.values() for table in pairs.values()])
        yield Paragraph("Group differences", _methods(tables))


def _drawable(results: Results, features: pd.Index | pd.Series) -> bool:
    return bool(by_geometry([*map(Names(results).feature, features)], results.record.outlines))


def _means(results: Results) -> Iterator[Picture]:
    for measure, table in group_means(results).items():
        if _drawable(results, table.index):
            first = Names(results).feature(table.index[0])
            unit = f" {unit_name(first.unit)}" if first.unit else ""
            means = series(f"{number(v)}{unit} in {group}" for group, v in table.mean().items())
            caption = f"Over {counted(len(table), 'region')}, the unadjusted mean is {means}."
            figure = plotting.plot_group_means(results, measure=measure)
            title = f"{capitalised(measure_name(first))} by group"
            yield Picture(f"means {measure}", title, caption, figure)


def _contrast(question: Question, pairs: dict[tuple[str, str], pd.DataFrame]) -> Iterator[Block]:
    if len(pairs) > MOST_PAIRS:
        yield Note(f"The first {MOST_PAIRS} of {len(pairs)} pairs of classes are shown.")
    for (a, b), table in islice(pairs.items(), MOST_PAIRS):
        which = f", {a} and {b}" * (len(pairs) > 1)
        if untested := int(table["p_value"].isna().sum()):
            yield Note(
                f"Between {a} and {b}, {untested:,} of {counted(len(table), 'feature')} could not"
                " be tested: they do not vary, or a covariate cannot be told from the group. That"
                " does not show that the groups are alike.",
                caution=untested == len(table),
            )
        if (table := table[table["p_value"].notna()]).empty:
            continue
        blocks = _pair(question, table, (a, b), which)
        yield from [Fold(f"{a} against {b}", blocks)] if which else blocks


def _pair(
    question: Question, table: pd.DataFrame, classes: tuple[str, str], which: str
) -> Iterator[Block]:
    results, names, first = question.results, question.names, table.iloc[0]
    clearest = (
        f"The clearest difference is in “{names.label(first['feature'])}”, which is"
        f" {'lower' if first['t'] < 0 else 'higher'} in {classes[0]}, with an effect size of"
        f" {signed_estimate(first, 'effect_size', between=' ')}. {_adjustment(table)}"
    )
    figure = plotting.plot_differences(results, contrast=question.name, classes=classes)
    title = f"The clearest differences{which}"
    yield Picture(f"clearest differences{which}", title, clearest, figure)
    by_measure = table.groupby("measure", sort=False)["feature"]  # the clearest first
    measures = [name for name, features in by_measure if _drawable(results, features)]

    def on_the_brain(start: int) -> Picture:
        some = measures[start : start + MEASURES_A_MAP]
        caption = _passing(table[table["measure"].isin(some)])
        caption += " The map shows every effect size, whether or not it passes."
        figure = plotting.plot_difference_map(
            results, contrast=question.name, classes=classes, measures=some
        )
        return Picture(f"differences{which}", f"Differences on the brain{which}", caption, figure)

    maps = map(on_the_brain, range(0, len(measures), MEASURES_A_MAP))
    yield from islice(maps, 1)
    yield Fold(f"The other measures on the brain{which}", maps)
    rows = _rows(names, table.head(CLEAREST))
    yield Table(f"differences{which}", f"{title}, in numbers", clearest, rows, 2, True)
    deep = table[table["measure"] == "subcortical"]
    caption, rows = f"{_passing(deep)} {_adjustment(deep)}", _rows(names, deep)
    yield Table(f"subcortical{which}", f"Subcortical volumes{which}", caption, rows, 2, True)


def _passing(table: pd.DataFrame) -> str:
    return (
        f"A false discovery rate of {ALPHA:.0%} is passed by"
        f" {(table['p_fdr'] <= ALPHA).sum() or 'none'} of {counted(len(table), 'feature')}."
    )


def _covariates(table: pd.DataFrame) -> str:
    """Such as "age and sex, and where it applies for eTIV"; empty if there are none."""
    sets = [names for names in map(covariates_in, table["adjusted_for"].unique()) if names]
    every = list(dict.fromkeys(name for names in sets for name in names))
    always = [name for name in every if all(name in names for names in sets)]
    some = series(name for name in every if name not in always)
    return ", and for ".join(filter(None, [series(always), some and f"{some} where it applies"]))


def _adjustment(table: pd.DataFrame) -> str:
    return f"Adjusted for {names}." if (names := _covariates(table)) else "Unadjusted."


def _rows(names: Names, table: pd.DataFrame) -> list[dict[str, str]]:
    return [
        {
            "Feature": names.label(row["feature"]),
            "Unit": unit_name(row["unit"]) if pd.notna(row["unit"]) else "",
            f"Mean\n{row['class_a']}": number(row["mean_a"]),
            f"Mean\n{row['class_b']}": number(row["mean_b"]),
            "Adjusted\ndifference": number(row["difference"]),
            "Effect size": signed_estimate(row, "effect_size"),
            "t": fixed(row["t"]),
            "p": p_value(row["p_value"]),
            "p\n(FDR)": p_value(row["p_fdr"]),
        }
        for row in records(table)
    ]


def _methods(table: pd.DataFrame) -> Iterator[str | Citation]:
    adjusted = f", adjusted for {names}" if (names := _covariates(table)) else ""
    yield (
        f"Apart from the prediction, each regional measure was compared between groups by a linear"
        f" model{adjusted}, with Hedges' g as the effect size."
    )
    yield (
        "The false discovery rate was controlled within each pair of groups, for cortical and for"
        " subcortical measures separately."
    )
    yield references.FALSE_DISCOVERY_RATE
