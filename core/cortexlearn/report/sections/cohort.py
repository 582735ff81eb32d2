"""Who was studied and what was measured: Table 1, the subject flow and missing values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping

import pandas as pd

from cortexlearn import plotting
from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import ABSENT, fixed, number, p_value, series, stated_p
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.description.demographics import ANY_FEATURE, EVERYONE, PEOPLE
from cortexlearn.anatomy.labels import SIDES, measure_name, measure_order
from cortexlearn.plotting.lookup import Names, Row, questions, records, table_of
from cortexlearn.report import references
from cortexlearn.report.blocks import Block, Chapter, Fold, Item, Paragraph, Part, Picture, Table
from cortexlearn.results import Results
from cortexlearn.statistics.verdicts import ALPHA

UNFOLDED_ROWS = 40
ATLASES = {
    "aparc": ("Desikan-Killiany", references.DESIKAN),
    "aparc.pial": ("Desikan-Killiany", references.DESIKAN),
    "aparc.a2009s": ("Destrieux", references.DESTRIEUX),
    "aparc.DKTatlas": ("Desikan-Killiany-Tourville", references.DKT),
}


def contents(results: Results) -> Iterator[Item]:
    """The cohort's chapter, and the first paragraphs of the methods."""
    yield Part(Chapter.COHORT, "Participants", _participants(results))
    yield Paragraph("Participants", _who(results))
    yield Paragraph("Measures", _measures(results))


def _participants(results: Results) -> Iterator[Block]:
    table = records(table_of(results, "table_one"))
    sizes = {row["group"]: row["n"] for row in table if row["column"] == PEOPLE}
    described = [row for row in table if row["column"] != PEOPLE]
    yield _by_group("table 1", "Table 1. The cohort", described, "group", sizes)
    figure = plotting.plot_subject_flow(results)
    yield Picture("subject flow", "Subject flow", _flow(results), figure)
    yield _missing(results)
    narrower = [
        q
        for q in questions(results)
        if described and q.counts and {*q.counts, EVERYONE} != set(sizes)
    ]
    tables = (
        _by_group(
            f"{q.name} demographics",
            f"The classes of {q.name}",
            records(q.table("demographics")),
            "class",
            q.counts,
        )
        for q in narrower
    )
    yield Fold("The same, tested within each contrast", tables)


def _by_group(name: str, title: str, table: list[Row], by: str, sizes: Mapping[str, int]) -> Table:
    """A column for each group, and a row for each quantity or level of a category."""
    headings = {g: f"{'All' if g == EVERYONE else g}\n(n = {n:,.0f})" for g, n in sizes.items()}
    compared = len(sizes.keys() - {EVERYONE}) > 1
    people = {"Variable": "People"} | {headings[g]: f"{n:,.0f}" for g, n in sizes.items()}
    rows = {} if table else {(PEOPLE, ""): people}
    tests: dict[str, float] = {}
    for entry in table:
        column, level = entry["column"], "" if pd.isna(entry["level"]) else str(entry["level"])
        if (column, level) not in rows:
            test = f"\n{entry['test']}" if pd.notna(entry["test"]) else ""
            p = "" if column in tests else p_value(entry["p_value"]) + test
            tests[column] = entry["p_value"]
            row = {"Variable": f"{column}: {SIDES.get(level, level)}" if level else column}
            rows[column, level] = row | dict.fromkeys(headings.values(), ABSENT)
            rows[column, level] |= {"p": p} if compared else {}
        rows[column, level][headings[entry[by]]] = _described(entry)
    differing = [f"{column} ({stated_p(p)})" for column, p in tests.items() if p <= ALPHA]
    caption = f"The groups differ in {series(differing)}." if differing else ""
    caption = (caption or "No variable differs clearly between the groups.") * compared
    caption += " Cells give the mean ± SD, or a count and its share of the group."
    if not table:
        caption = "The participants have no age, sex or other column to describe."
    return Table(name, title, caption.strip(), [*rows.values()], folded=len(rows) > UNFOLDED_ROWS)


def _described(entry: Row) -> str:
    if pd.notna(entry["level"]):
        return f"{entry['count']:,.0f} ({fixed(entry['percent'], 0)}%)" if entry["n"] else ABSENT
    return ABSENT if pd.isna(entry["mean"]) else f"{number(entry['mean'])} ± {number(entry['sd'])}"


def _flow(results: Results) -> str:
    sizes = {step["stage"]: step["n"] for step in records(table_of(results, "subject_flow"))}
    found, kept = sizes["found"], sizes["cohort"]
    if found == kept:
        return f"All {counted(kept, 'scan')} that were found were analysed."
    return f"Of {counted(found, 'subject')} that were found, {kept:,} were analysed."


def _missing(results: Results) -> Table:
    names, rows, lacking = Names(results), dict[str, dict[str, str]](), Counter[str]()
    for entry in records(table_of(results, "missing_values")):
        column, group = entry["column"], entry["group"]
        label = "Any feature" if column == ANY_FEATURE else names.label(column)
        heading = f"{'All' if group == EVERYONE else group}\n(n = {entry['n']:,})"
        cell = f"{entry['missing']:,} ({fixed(entry['percent'], 0)}%)"
        rows.setdefault(label, {"Variable": label})[heading] = cell
        lacking[label] += entry["missing"]
    shown = (+lacking).most_common(UNFOLDED_ROWS)
    caption = "".join(
        f"Most often missing: {name}, in {counted(n, 'scan')}." for name, n in shown[:1]
    )
    caption += " The file tables/missing_values.csv lists every variable."
    return Table("missing", "Missing values", caption, [rows[n] for n, _ in shown], folded=True)


def _who(results: Results) -> Iterator[str]:
    run, steps = results.record.run, records(table_of(results, "subject_flow"))
    yield _flow(results)
    if reasons := [f"{s['reason']} (n = {s['n']:,})" for s in steps if s["stage"] == "excluded"]:
        yield f"The reasons for leaving out the others were: {'; '.join(reasons).replace('`', '')}."
    for about in run.contrasts.values():
        sizes = [
            f"{name} (n = {count:,}{f', pooling {series(pool)}' * (len(pool) > 1)})"
            for name, pool, count in zip(about.classes, about.groups, about.counts, strict=True)
        ]
        yield f"We compared {sizes[0]} with {series(sizes[1:])}."
    for target in run.targets.values():
        among = f" of {series(target.groups)}" if target.groups else ""
        yield f"We predicted {target.column} in {counted(target.count, 'scan')}{among}."


def _measures(results: Results) -> Iterator[str | Citation]:
    record = results.record
    measured, sets = record.features.features, record.run.feature_sets
    regional = [feature for feature in measured.values() if feature.role == "region"]
    if regional:
        yield from ("Regional measures were taken from FreeSurfer's output.", references.FREESURFER)
    used = {ATLASES[feature.atlas] for feature in regional if feature.atlas in ATLASES}
    for name, citation in sorted(used, key=lambda atlas: atlas[0]):
        yield from (f"The cortex was divided by the {name} atlas.", citation)
    for name in (name for name in sets if name not in record.run.study.stacks):
        listed = sorted(map(Names(results).feature, sets[name]), key=measure_order)
        columns = [c for c in record.run.columns.predictors if c in {f.measure for f in listed}]
        brain = [feature for feature in listed if feature.measure not in (None, *columns)]
        kinds = Counter(measure_name(feature) for feature in brain if not feature.derived)
        parts = [f"{count:,} of {kind}" for kind, count in kinds.items()]
        derived = sum(bool(feature.derived) for feature in listed)
        parts += [f"{derived:,} derived by the steps below"] * bool(derived)
        parts += [f"those of the variables {series(columns)}"] * bool(columns)
        detail = f": {series(parts)}" if parts else ""
        if list(kinds.values()) == [len(listed)]:
            detail = f" of {next(iter(kinds))}"
        yield f"The feature set “{name}” held {counted(len(listed), 'feature')}{detail}."
