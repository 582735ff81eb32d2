"""Who was studied, and how the groups differ before any model is fitted."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from cortexlearn._utils.numbers import ABSENT, fixed, number, p_value, signed_estimate
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.labels import unit_name
from cortexlearn.plotting.brain import Scale
from cortexlearn.report.blocks import Block, Note, Table
from cortexlearn.report.reading import ALPHA, Contrast, Row, Study, records
from cortexlearn.report.sections.maps import by_measure, maps

CLEAREST, MOST_PAIRS, UNFOLDED_ROWS = 10, 6, 16
STAGES = {"found": "Found", "excluded": "Left out", "cohort": "In the cohort"}


def flow(study: Study) -> Iterator[Block]:
    """From the scans found to those in each contrast."""
    rows = []
    for step in records(study.table("subject_flow")):
        stage = STAGES.get(step["stage"]) or f"Analysed in {step['contrast']}"
        detail = next((step[key] for key in ("reason", "class") if pd.notna(step[key])), "")
        rows.append({"Stage": stage, "Reason or group": str(detail), "n": f"{step['n']:,.0f}"})
    yield Table("subject flow", "Subject flow", "", rows, 2, folded=len(rows) > 2 * UNFOLDED_ROWS)


def demographics(contrast: Contrast) -> Iterator[Block]:
    """The participants' columns by class, with a test of each."""
    rows: dict[tuple[str, str], dict[str, str]] = {}
    headings = {name: f"{name}\n(n = {count:,})" for name, count in contrast.counts.items()}
    (table, more), seen = _main_columns(contrast), set()
    for entry in records(table):
        column, level = entry["column"], "" if pd.isna(entry["level"]) else str(entry["level"])
        if (column, level) not in rows:
            first = column not in seen
            seen.add(column)
            rows[column, level] = {
                "Variable": column if first else "",
                "Level": level,
                **dict.fromkeys(headings.values(), ABSENT),
                "Test": entry["test"] if first and pd.notna(entry["test"]) else "",
                "p": p_value(entry["p_value"]) if first else "",
            }
        rows[column, level][headings[entry["class"]]] = _described(entry)
    caption = "Mean ± SD, or count and share of the class."
    if more:
        caption += f" tables/demographics.csv describes {counted(more, 'more column')}."
    folded = len(rows) > 2 * UNFOLDED_ROWS
    yield Table("demographics", "Demographics", caption, list(rows.values()), 2, folded)


def _main_columns(contrast: Contrast) -> tuple[pd.DataFrame, int]:
    """Of a long clinical sheet, only the columns that the study uses; and how many are left."""
    table, run = contrast.table("demographics"), contrast.study.run
    if table.empty:
        return table, 0
    roles, asked = run["columns"], run["study"]["report"]["breakdowns"]
    used = [roles["age"], roles["sex"], roles["site"], *roles["covariates"], *asked]
    others = table[~table["column"].isin(used)]
    if len(others) <= UNFOLDED_ROWS * len(contrast.counts):
        return table, 0
    return table.drop(others.index), others["column"].nunique()


def _described(entry: Row) -> str:
    if pd.isna(entry["level"]):
        return f"{number(entry['mean'])} ± {number(entry['sd'])}" if entry["n"] else ABSENT
    return f"{entry['count']:,.0f} ({fixed(entry['percent'], 0)}%)" if entry["n"] else ABSENT


def group_means(study: Study) -> Iterator[Block]:
    """A map for each measure, with a row for each group."""
    table = study.table("group_means")
    if table.empty:
        return
    placed = by_measure(study, table[table["region"].notna()], "mean")
    for layer, rows in placed.groupby("layer", sort=False):
        unit = rows["unit"].iloc[0]
        unit = f" ({unit_name(unit)})" if pd.notna(unit) else ""
        signed = rows["mean"].min() < 0 < rows["mean"].max()
        yield from maps(
            study,
            rows.assign(layer=rows["group"]),
            Scale(f"{layer}{unit}", "signed" if signed else "level"),
            name=f"means {layer}",
            title=f"{layer} by group",
            caption="Each group's mean, unadjusted.",
        )


def differences(contrast: Contrast) -> Iterator[Block]:
    """Adjusted differences between each pair of classes, on the brain and in tables."""
    cortical = contrast.table("group_differences")
    deep = contrast.table("subcortical_differences")
    both = [table for table in (cortical, deep) if len(table)]
    if not both:
        return
    pairs = list(pd.concat(both, ignore_index=True).groupby(["class_a", "class_b"], sort=False))
    if len(pairs) > MOST_PAIRS:
        yield Note(f"The first {MOST_PAIRS} of {len(pairs)} pairs of classes are drawn.")
    for (a, b), table in pairs[:MOST_PAIRS]:
        passing = (table["p_fdr"] <= ALPHA).sum()
        yield from maps(
            contrast.study,
            by_measure(contrast.study, table, "effect_size"),
            Scale(f"Effect size, {a} minus {b}", "signed"),
            name="differences" if len(pairs) == 1 else f"differences {a} {b}",
            title="Group differences" if len(pairs) == 1 else f"Differences of {a} from {b}",
            caption=f"{_adjustment(table)} Values are not thresholded. A false discovery rate of"
            f" {ALPHA:.0%} is passed by {passing or 'none'} of {counted(len(table), 'feature')}.",
        )
    if len(cortical):
        clearest = cortical.sort_values("p_value", kind="stable").head(CLEAREST)
        folded = not (clearest["p_fdr"] <= ALPHA).any()
        yield _table(contrast, clearest, "differences", "The clearest differences", folded)
    if len(deep):
        folded = len(deep) > UNFOLDED_ROWS
        yield _table(contrast, deep, "subcortical", "Subcortical volumes", folded)


def _adjustment(table: pd.DataFrame) -> str:
    return f"Adjusted for {table['adjusted_for'].iloc[0]}.".replace(
        "Adjusted for nothing", "Unadjusted"
    )


def _table(contrast: Contrast, table: pd.DataFrame, name: str, title: str, folded: bool) -> Table:
    binary = len(contrast.counts) == 2
    rows = [
        {
            "Feature": contrast.study.label(row["feature"]),
            **({} if binary else {"a against b": f"{row['class_a']} against {row['class_b']}"}),
            f"Mean\n{row['class_a'] if binary else 'a'}": number(row["mean_a"]),
            f"Mean\n{row['class_b'] if binary else 'b'}": number(row["mean_b"]),
            "Difference": number(row["difference"]),
            "Effect size": signed_estimate(row, "effect_size"),
            "t": fixed(row["t"]),
            "p": p_value(row["p_value"]),
            "p\n(FDR)": p_value(row["p_fdr"]),
        }
        for row in records(table)
    ]
    caption = f"{_adjustment(table)} Means are as measured; effect sizes have 95% intervals."
    return Table(name, title, caption, rows, 1 if binary else 2, folded)
