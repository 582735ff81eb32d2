"""A study's group maps, and its models' patterns on the surface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import pandas as pd

from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import fixed, number, p_value, series
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.maps.stored import (
    MapSummary,
    covariates_in,
    map_summaries,
    stored_surfaces,
)
from cortexlearn.anatomy.labels import SIDES, capitalised, feature_name, measure_name, region_name
from cortexlearn.dataset.surfaces.surface import Surface
from cortexlearn.plotting.atlas.geometry import by_geometry
from cortexlearn.plotting.lookup import Cell, Row, questions, records
from cortexlearn.plotting.surfaces import (
    plot_cluster_values,
    plot_group_map,
    plot_region_map,
    plot_surface_pattern,
    surface_patterns,
)
from cortexlearn.report.blocks import (
    Answer,
    Block,
    Chapter,
    Item,
    Note,
    Paragraph,
    Part,
    Picture,
    Table,
)
from cortexlearn.report.references import FALSE_DISCOVERY_RATE
from cortexlearn.results import Results
from cortexlearn.study.maps import Correction

_MOST_ROWS, _MOST_PLOTTED = 20, 2
_FREEDMAN_LANE = Citation(
    "Freedman, David and Lane, David",
    1983,
    "A nonstochastic interpretation of reported significance levels",
    "Journal of Business & Economic Statistics",
    "10.1080/07350015.1983.10509354",
)
_SOURCES = {
    Correction.FDR: FALSE_DISCOVERY_RATE,
    Correction.TFCE: Citation(
        "Smith, S. M. and Nichols, T. E.",
        2009,
        "Threshold-free cluster enhancement: addressing problems of smoothing, threshold "
        "dependence and localisation in cluster inference",
        "NeuroImage",
        "10.1016/j.neuroimage.2008.03.061",
    ),
    Correction.CLUSTER: Citation(
        "Bullmore, E. T. and Suckling, J. and Overmeyer, S. and others",
        1999,
        "Global, voxel, and cluster tests, by theory and permutation, for a difference between "
        "two groups of structural MR images of the brain",
        "IEEE Transactions on Medical Imaging",
        "10.1109/42.750253",
    ),
}


def contents(results: Results) -> Iterator[Item]:
    """A part for each map, a card for each corrected one, and the methods."""
    summaries = map_summaries(results.record)
    for name in dict.fromkeys(summary.map for summary in summaries):
        own, prefix = [summary for summary in summaries if summary.map == name], f"map-{name}"
        if own[0].correction is not Correction.NONE or all(
            s.correction is Correction.NONE for s in summaries
        ):
            yield _answer(results, own, prefix)
        yield Part(Chapter.RESULTS, f"Group map: {name}", _map(results, own), prefix)
    surfaces = stored_surfaces(results.record)
    for question in questions(results) if surfaces else ():
        cells = (cell for cell in question.nested if surface_patterns(cell))
        if cell := next(cells, None):
            title = f"{question.name}: on the surface"
            yield Part(Chapter.DRIVERS, title, _patterns(results, cell), f"surface-{question.name}")
    if surfaces:
        yield Paragraph("Surfaces", map(_preparation, surfaces.values()))
    if summaries:
        yield Paragraph("Group maps", _methods(summaries))


def _answer(results: Results, own: Sequence[MapSummary], prefix: str) -> Answer:
    passing, corrected = [s for s in own if s.significant], own[0].correction is not Correction.NONE
    first = (passing or own)[0]
    several = any(summary.map != first.map for summary in map_summaries(results.record))
    named = f" (map “{first.map}”)" * several
    verdict = "Found" if passing else "Nothing found"
    return Answer(
        f"Where does the brain {'show' if first.slope else 'differ,'} {first.question}?{named}",
        " ".join(
            f"{capitalised(s.surface or 'regions')}: {_finding(results, s)}"
            for s in passing or own[:1]
        ),
        "Not tested" if not any(s.tested for s in own) else verdict if corrected else "Uncorrected",
        positive=bool(passing) and corrected,
        picture=replace(_map_picture(results, first), name="summary")
        if first.surface and passing
        else None,
        prefix=prefix,
    )


def _finding(results: Results, summary: MapSummary) -> str:
    """How much passes, and where the clearest of it is."""
    if not (found := records(summary.found(results.record))):
        return summary.outcome()
    if summary.surface:
        area, place = found[0]["area"], _place(found[0]["hemisphere"], found[0]["region"]).lower()
        return (
            f"{summary.outcome()} They form {counted(len(found), 'cluster')}. The clearest covers "
            f"{area:,.0f} mm², and peaks in the {place}."
        )
    clearest = feature_name(results.record.known_features[found[0]["feature"]])
    return f"{summary.outcome()} The clearest is: {clearest}."


def _place(hemisphere: str, region: str | None) -> str:
    named = isinstance(region, str) and region != "unknown"
    return region_name(hemisphere, str(region)) if named else f"{SIDES[hemisphere]} hemisphere"


def _map(results: Results, own: Sequence[MapSummary]) -> Iterator[Block]:
    for note in dict.fromkeys(summary.notes for summary in own if summary.notes):
        yield Note(note, caution=True)
    if own[0].correction is Correction.NONE:
        yield Note(
            "These maps are not corrected, so even noise would colour parts of them.", caution=True
        )
    tested = [summary for summary in own if summary.tested]
    surfaces = [summary for summary in tested if summary.surface]
    # Several blank brains would only make the page larger.
    drawn = [summary for summary in surfaces if summary.significant] or surfaces[:1]
    yield from (_map_picture(results, summary) for summary in drawn)
    yield from (Note(f"{_title(s)}. {s.outcome()}") for s in surfaces if s not in drawn)
    for summary in tested:
        yield from _clusters(results, summary) if summary.surface else _regions(results, summary)


def _map_picture(results: Results, summary: MapSummary) -> Picture:
    figure = plot_group_map(results, name=summary.map, surface=summary.surface)
    adjusted = capitalised(_adjustment(summary))
    caption = f"{_finding(results, summary)} {adjusted}; n = {summary.n:,}."
    return Picture(str(summary.surface), _title(summary), caption, figure)


def _adjustment(summary: MapSummary) -> str:
    covariates = covariates_in(summary.adjusted_for)
    return f"adjusted for {series(covariates)}" if covariates else "unadjusted"


def _title(summary: MapSummary) -> str:
    return capitalised(summary.title) + ", uncorrected" * (summary.correction is Correction.NONE)


def _corrected(summary: MapSummary, row: Row) -> dict[str, str]:
    uncorrected = summary.correction is Correction.NONE
    return {} if uncorrected else {"Corrected p": p_value(row["p_corrected"])}


def _clusters(results: Results, summary: MapSummary) -> Iterator[Block]:
    listed = summary.rows_of(results.record.frame("clusters"))
    found, corrected = summary.found(results.record), summary.correction is not Correction.NONE
    values = summary.rows_of(results.record.frame("cluster_values"))
    for row in records(found.head(_MOST_PLOTTED * corrected)):
        own = values[values["cluster"] == row["cluster"]]
        place = _place(row["hemisphere"], row["region"])
        yield Picture(
            f"{summary.surface}-cluster-{row['cluster']}",
            f"{capitalised(str(summary.surface))}, cluster {row['cluster']}: {place.lower()}",
            f"{_values_sentence(summary, own)} Each dot is a person, not adjusted. The cluster was "
            "chosen for its effect, so the effect looks larger here than it is.",
            plot_cluster_values(
                results, name=summary.map, surface=summary.surface, cluster=row["cluster"]
            ),
        )
    rows = [
        {
            "Cluster": f"{row['cluster']}. {_place(row['hemisphere'], row['region'])}",
            f"Peak {summary.statistic}": fixed(row["peak_t"]),
            "x, y, z": ", ".join(fixed(row[axis], 1) for axis in "xyz"),
            "Area (mm²)": number(row["area"]),
            **_corrected(summary, row),
        }
        for row in records(listed.head(_MOST_ROWS))
    ]
    yield Table(
        f"{summary.surface}-clusters",
        f"Clusters of {summary.surface}",
        f"Of {counted(len(listed), 'cluster')}, {len(found):,} reach {summary.criterion}."
        + f" The first {_MOST_ROWS} are shown." * (len(listed) > _MOST_ROWS),
        rows,
        folded=not (corrected and len(found)),
        mark="" if corrected else summary.criterion,
    )


def _values_sentence(summary: MapSummary, rows: pd.DataFrame) -> str:
    groups = rows.groupby("group", sort=False)
    if summary.slope:
        slopes = {name: own["value"].cov(own["slope"]) / own["slope"].var() for name, own in groups}
        parts = (f"{number(slope)} in {name}" for name, slope in slopes.items())
        return f"The change for each unit of {summary.slope} is {series(parts)}."
    means = groups["value"].mean().items()
    return f"The mean is {series(f'{number(mean)} in {name}' for name, mean in means)}."


def _regions(results: Results, summary: MapSummary) -> Iterator[Block]:
    if (found := summary.found(results.record)).empty:
        yield Note(f"{_title(summary)}. {summary.outcome()}")
        return
    features = results.record.known_features
    for measure, own in found.groupby("measure", sort=False):
        about = [features[name] for name in own["feature"]]
        if by_geometry(about, results.record.outlines):
            yield Picture(
                f"regions-{measure}",
                _title(summary).replace("Regions", f"Regional {measure_name(about[0])}", 1),
                f"{counted(len(own), 'region')} at {summary.criterion}; the clearest is: "
                f"{feature_name(about[0])}. The others are white.",
                plot_region_map(results, name=summary.map, measure=measure),
            )
    rows = [
        {
            "Feature": feature_name(features[row["feature"]]),
            "Effect": number(row["effect"]),
            summary.statistic: fixed(row["t"]),
            "p": p_value(row["p_value"]),
            **_corrected(summary, row),
        }
        for row in records(found.head(_MOST_ROWS))
    ]
    mark = summary.criterion if summary.correction is Correction.NONE else ""
    yield Table("regions", _title(summary), _finding(results, summary), rows, mark=mark)


def _patterns(results: Results, cell: Cell) -> Iterator[Block]:
    for name, pattern in surface_patterns(cell).items():
        side, vertex = peak = pattern.abs().idxmax()
        region = stored_surfaces(results.record)[name].meshes[side].region(vertex)
        yield Picture(
            name,
            f"Pattern of {name}" + f" ({cell.label})" * (cell is not cell.question.headline),
            f"The pattern is strongest in the {_place(side, region).lower()} (r = "
            f"{fixed(pattern[peak])}). Patches with less than half of that are grey. It describes "
            "the model, and is not a test of where groups differ.",
            plot_surface_pattern(
                results, contrast=cell.question.name, pipeline=cell.key[1:4], surface=name
            ),
        )


def _preparation(surface: Surface) -> str:
    mesh = surface.template or "a mesh of the study's own"
    smoothing = (
        f"smoothed to {surface.fwhm:g} mm FWHM" if surface.fwhm else "given no further smoothing"
    )
    moved = "resampled through the registered sphere to" if surface.route else "analysed on"
    return f"Maps of {surface.measure} were {moved} {mesh} and {smoothing}."


def _methods(summaries: Sequence[MapSummary]) -> Iterator[str | Citation]:
    yield (
        "A linear model was fitted at each vertex or region, to the mean of each person's scans. "
        "Tests were two-sided. Each surface was corrected over all its vertices in both "
        "hemispheres, and a map's regions together; different surfaces and maps were not "
        "corrected for each other."
    )
    alike: dict[tuple[str, str, str], list[MapSummary]] = {}
    for s in filter(lambda summary: summary.tested, summaries):
        alike.setdefault((s.map, s.adjusted_for, s.criterion), []).append(s)
    for own in alike.values():
        s, tested = own[0], series(summary.surface or "regions" for summary in own)
        forming = f" of clusters formed at p < {s.threshold:g}" * (
            s.correction is Correction.CLUSTER
        )
        runs = f", with {s.permutations:,} permutations" * bool(s.permutations)
        yield (
            f"The map '{s.map}' tested {s.question} in {tested}, "
            f"{_adjustment(s)}, at {s.criterion}{forming}{runs}."
        )
        yield from filter(None, [_SOURCES.get(s.correction)])
    if any(summary.permutations for summary in summaries):
        yield "Permutations exchanged the covariates' residuals within each site."
        yield _FREEDMAN_LANE
