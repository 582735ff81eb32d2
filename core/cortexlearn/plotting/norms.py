"""Figures of a study's norms. None shows a single person."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import suggest
from cortexlearn.analyses.norms.centiles import CENTILES
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.analyses.norms.norms import EXTREME, Norms
from cortexlearn.analyses.norms.tables import age_bands, stored_norms
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import unit_name
from cortexlearn.plotting.atlas.geometry import by_geometry
from cortexlearn.plotting.brain import plot_regions
from cortexlearn.plotting.canvas import COLOURS, GREY, axes_for, figure_of, fit, legend, styled
from cortexlearn.plotting.lookup import table_of
from cortexlearn.results import Results

MOST_MEASURES = 4


def drawable(results: Results) -> dict[str, Feature]:
    """The norms' features that the brain's outlines show, by name, without the asymmetries."""
    measured = [feature for feature in _norms(results).features if not feature.derived]
    drawn = by_geometry(measured, results.record.outlines).values()
    return {measured[row].name: measured[row] for rows in drawn for row in rows}


def ranked_shares(results: Results) -> pd.DataFrame:
    """The table `extreme_shares`, the largest share first, and the reference's rows last."""
    shares, reference = table_of(results, "extreme_shares"), _norms(results).reference
    shares = shares.assign(
        share=shares[["below", "above"]].max(axis=1), reference=shares["group"].isin(reference)
    )
    return shares.sort_values(["reference", "share"], ascending=[True, False], kind="stable")


@styled
def plot_centiles(
    results: Results, *, feature: str | None = None, ax: Axes | None = None
) -> Figure:
    """Plot a feature's centiles by age, with each group's mean in bands of age.

    The curves are for the reference group's average sex, site and head size, and the groups' means
    are brought to those too. Without ages, the groups stand side by side.

    Parameters
    ----------
    %(results)s
    feature : str, optional
        A column of the deviations. The default is the one that is most often extreme in a group.
    %(ax)s

    Returns
    -------
    %(figure)s

    See Also
    --------
    plot_extreme_shares : Where on the brain a group's values are extreme.
    """
    norms, known = _norms(results), ranked_shares(results)["feature"].unique().tolist()
    if (name := known[0] if feature is None else match_name(feature, known)) is None:
        raise InputError(f"there is no norm for '{feature}'", suggest(str(feature), known))
    column = norms.names.index(name)
    centiles, about = norms.centiles.take(np.array([column])), norms.features[column]
    span = centiles.design.ages
    ages = np.linspace(*(span or (0.0, 1.0)), num=60)
    expected = centiles.expected(Covariates.of(len(ages), age=ages), average=True)
    curves = [centiles.values(z, expected)[:, 0] for z in CENTILES]
    axes = axes_for(ax, 2.6, left=48)
    handles: dict[str, object] = {
        f"{share}% of the reference": axes.fill_between(
            ages, curves[n], curves[-1 - n], color=colour, linewidth=0
        )
        for n, (share, colour) in enumerate([(95, "#e6e9ec"), (50, "#c5ccd4")])
    }
    axes.plot(ages, curves[2], color=GREY, linewidth=0.9)
    groups = list(age_bands(results.record, name).items())[: len(COLOURS)]
    for place, ((group, bands), colour) in enumerate(zip(groups, COLOURS, strict=False), 1):
        x = bands["age"].to_numpy() if span else np.array([place / (len(groups) + 1)])
        there = centiles.expected(Covariates.of(len(x), age=x), average=True)
        y = centiles.values(bands[["z"]].to_numpy(), there)[:, 0]
        [handles[f"Mean of {group}"]] = axes.plot(x, y, "o-", color=colour, lw=0.7, ms=3)
    unit = f" ({unit_name(about.unit)})" if about.unit else ""
    axes.set(xlim=(ages[0], ages[-1]), xlabel="Age", ylabel=fit(norms.labels[column] + unit, 44, 2))
    axes.xaxis.set_visible(bool(span))
    legend(axes, handles)
    return figure_of(axes)


@styled
def plot_extreme_shares(
    results: Results,
    *,
    group: str | None = None,
    above: bool = False,
    ax: Axes | None = None,
) -> Figure:
    """Paint each region with the share of a group whose value there is extreme.

    Of more than four measures, the four with the largest shares are drawn.

    Parameters
    ----------
    %(results)s
    group : str, optional
        A label. The default is the group that has the largest share.
    above : bool, default False
        Whether to count z-scores above 1.96, and not those below -1.96. Chance gives 2.5 in 100.
    %(ax)s

    Returns
    -------
    %(figure)s

    See Also
    --------
    plot_centiles : One feature's centile curves.
    """
    shares = ranked_shares(results)
    groups = shares["group"].unique().tolist()
    if (name := groups[0] if group is None else match_name(group, groups)) is None:
        raise InputError(f"there are no shares of the group '{group}'", suggest(str(group), groups))
    own = shares[shares["group"] == name].set_index("feature")["above" if above else "below"]
    measured = drawable(results)
    kinds = pd.Series({key: feature.measure or "" for key, feature in measured.items()}, dtype=str)
    own = own.reindex(kinds.index)
    shown = own.groupby(kinds).max().nlargest(MOST_MEASURES).index
    limit = f"above {EXTREME}" if above else f"below −{EXTREME}"
    return plot_regions(
        100 * own[kinds.isin(shown)],
        label=f"Per cent of {fit(name, 30)} with z {limit}",
        unit="%",
        kind="amount",
        at_least=50,  # or the shares that chance gives would be painted as findings
        features=measured,
        outlines=results.record.outlines,
        ax=ax,
    )


def _norms(results: Results) -> Norms:
    if (norms := stored_norms(results.record)) is None:
        raise InputError("these results have no norms", "Add [norms] to the study.")
    return norms
