"""Whether a headline can be believed: its permutation test, learning curve and leakage audit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from cortexlearn import plotting
from cortexlearn._utils.numbers import ABSENT, METRICS, estimate, number, score, stated_p
from cortexlearn._utils.phrases import counted
from cortexlearn.plotting.lookup import Question, records
from cortexlearn.record.cells import LEAKY, LEAKY_SHUFFLED, NESTED
from cortexlearn.report.blocks import Block, Picture, Table
from cortexlearn.report.sections.pipelines import metric_columns, picture, stated

PROTOCOLS = {
    NESTED: "Nested",
    LEAKY: "Leaky (optimistic)",
    LEAKY_SHUFFLED: "Leaky on shuffled labels",
}


def validity(question: Question, metrics: Sequence[str]) -> Iterator[Block]:
    """Those of the checks that the study asked for. `metrics` are the columns of their tables."""
    cell, metric = question.headline, question.metric
    if len(permuted := cell.table("permutations")):
        tested, p = cell.tested
        reached = int((permuted[tested] >= cell.row[tested]).sum())
        caption = (
            f"Of {counted(len(permuted), 'permutation')}, {reached or 'none'} reached the true"
            f" labels' {METRICS[tested]} of {score(tested, cell.row[tested])} ({stated_p(p)})."
        )
        yield picture(plotting.plot_permutations, cell, "Permutation test", caption)
    if points := sorted(records(cell.table("learning_curve")), key=lambda row: row["n_train"]):
        first, last = (
            f"{score(metric, row[metric])} with {row['n_train']:,.0f}"
            for row in (points[0], points[-1])
        )
        caption = f"The {METRICS[metric]} goes from {first} training scans to {last}."
        yield picture(plotting.plot_learning_curve, cell, "Learning curve", caption)
    yield from _audit(question)
    for row in records(question.table("covariates_only")):
        models = {"Headline": cell.row, f"{row['covariates']} alone": row}
        rows = [{"Model": name} | metric_columns(own, metrics) for name, own in models.items()]
        caption = (
            f"On the same folds, the covariates alone reach {stated(row, metric)}, against the"
            f" headline's {score(metric, cell.row[metric])}."
        )
        yield Table("covariates only", "Covariates alone", caption, rows, mark=cell.warning)


def _audit(question: Question) -> Iterator[Block]:
    cells, metric = [cell for cell in question.pipelines if cell.under(LEAKY)], question.metric
    if not cells:
        return
    nested, leaky, shuffled = (
        score(metric, max(cell.under(protocol).get(metric, 0) for cell in cells))
        for protocol in PROTOCOLS
    )
    caption = (
        f"A leaky protocol would claim up to {leaky}, and up to {shuffled} on shuffled labels,"
        f" where there is nothing to find. The best nested {METRICS[metric]} is {nested}. Only"
        " nested scores are results."
    )
    figure = plotting.plot_audit(question.results, contrast=question.name)
    yield Picture("audit", "What a leaky protocol would claim", caption, figure)
    rows = [
        {"Pipeline": cell.label}
        | {
            title: estimate(row, metric) if (row := cell.under(protocol)) else ABSENT
            for protocol, title in PROTOCOLS.items()
        }
        | {"Leaky features": number(cell.under(LEAKY)["n_features"])}
        for cell in cells
    ]
    yield Table("audit", "The audit's three scores", caption, rows, folded=True)
