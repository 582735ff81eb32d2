"""Regions are painted where an anatomist would look for them, judged on the pixels."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from cortexlearn import Feature
from cortexlearn.anatomy.labels import feature_name
from cortexlearn.plotting.atlas.geometry import desikan_killiany, geometry_for, places, subcortical
from cortexlearn.plotting.brain import Layer, Scale, brain_map
from cortexlearn.plotting.canvas import render, styled

AMOUNT = Scale("", "amount")
# A view that shows the region, and its centre there: from the brain's back (0) to its front (1),
# and from its bottom (0) to its top (1), or in the ventral view from the midline outwards.
EXPECTED = {
    "bankssts": ("lateral", 0.3, 0.4),
    "caudalanteriorcingulate": ("medial", 0.7, 0.6),
    "caudalmiddlefrontal": ("lateral", 0.7, 0.75),
    "cuneus": ("medial", 0.1, 0.55),
    "entorhinal": ("medial", 0.55, 0.1),
    "frontalpole": ("ventral", 0.95, 0.2),
    "fusiform": ("ventral", 0.3, 0.55),
    "inferiorparietal": ("lateral", 0.2, 0.6),
    "inferiortemporal": ("lateral", 0.4, 0.15),
    "insula": ("lateral", 0.65, 0.35),
    "isthmuscingulate": ("medial", 0.3, 0.5),
    "lateraloccipital": ("lateral", 0.1, 0.35),
    "lateralorbitofrontal": ("ventral", 0.75, 0.45),
    "lingual": ("medial", 0.2, 0.3),
    "medialorbitofrontal": ("medial", 0.85, 0.3),
    "middletemporal": ("lateral", 0.4, 0.25),
    "paracentral": ("medial", 0.45, 0.85),
    "parahippocampal": ("medial", 0.4, 0.2),
    "parsopercularis": ("lateral", 0.7, 0.5),
    "parsorbitalis": ("lateral", 0.9, 0.25),
    "parstriangularis": ("lateral", 0.8, 0.4),
    "pericalcarine": ("medial", 0.1, 0.4),
    "postcentral": ("lateral", 0.45, 0.7),
    "posteriorcingulate": ("medial", 0.5, 0.7),
    "precentral": ("lateral", 0.55, 0.7),
    "precuneus": ("medial", 0.25, 0.7),
    "rostralanteriorcingulate": ("medial", 0.8, 0.45),
    "rostralmiddlefrontal": ("lateral", 0.9, 0.5),
    "superiorfrontal": ("medial", 0.75, 0.75),
    "superiorparietal": ("lateral", 0.25, 0.8),
    "superiortemporal": ("lateral", 0.5, 0.3),
    "supramarginal": ("lateral", 0.4, 0.55),
    "temporalpole": ("medial", 0.65, 0.1),
    "transversetemporal": ("lateral", 0.5, 0.4),
}


def region(name, side="lh", atlas="aparc", measure="thickness", derived=None):
    return Feature(f"{side}_{name}", "region", side, name, atlas, measure, derived=derived)


def pixels(geometry, values, scale=AMOUNT):
    """The map without its key, as RGB."""
    figure = brain_map(geometry, [Layer("", values)], scale)
    figure.set_dpi(72)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[:-40, :, :3].astype(int)


def painted(geometry, feature):
    values = dict.fromkeys(geometry.names, 0.0) | dict.fromkeys(places(feature), 1.0)
    return np.abs(pixels(geometry, values) - AMOUNT.palette(1.0, bytes=True)[:3]).sum(-1) < 10


@pytest.mark.parametrize("side", ["lh", "rh"])
@pytest.mark.parametrize("name", EXPECTED)
def test_each_region_is_painted_in_its_place_and_hemisphere(name, side):
    view, forward, upward = EXPECTED[name]
    halves = np.array_split(painted(desikan_killiany(), region(name, side)), 2)
    own, other = halves if side == "lh" else halves[::-1]
    assert not other.any()
    cell = np.array_split(own, 3, axis=1)[["lateral", "medial", "ventral"].index(view)]
    rows, columns = np.nonzero(cell)
    assert len(rows) > 10
    across = columns.mean() / cell.shape[1]
    faces_right = (side == "lh") == (view == "medial")
    assert (across if faces_right else 1 - across) == pytest.approx(forward, abs=0.09)
    depth = (len(cell) - 16) * (0.55 if view == "ventral" else 1)
    height = 0.5 + ((len(cell) - 14) / 2 - rows.mean()) / depth
    assert height == pytest.approx(upward, abs=0.12)


def test_the_atlas_has_exactly_those_regions():
    assert set(desikan_killiany().names) == {(s, name) for s in ("lh", "rh") for name in EXPECTED}


@pytest.mark.parametrize("side", ["lh", "rh"])
def test_subcortical_structures_lie_on_their_side_and_in_order(side):
    centres = {}
    for name in "Thalamus Caudate Putamen Pallidum Accumbens-area Hippocampus Amygdala".split():  # noqa: SIM905
        mask = painted(subcortical(), region(name, side, "aseg", "subcortical"))
        rows, columns = np.nonzero(mask)
        outward = (columns * 3 / mask.shape[1] % 1 - 0.5) * (1 if side == "rh" else -1)
        assert len(rows) > 10
        assert outward.min() > -0.01
        centres[name] = outward.mean(), -rows.mean()
    assert centres["Putamen"][0] > centres["Pallidum"][0] > centres["Thalamus"][0]
    assert centres["Caudate"][1] > centres["Accumbens-area"][1] > centres["Amygdala"][1]
    assert centres["Thalamus"][1] > centres["Hippocampus"][1]


def test_an_asymmetry_is_painted_on_both_hemispheres():
    mask = painted(desikan_killiany(), region("insula", None, derived="asymmetry"))
    assert all(half.any() for half in np.array_split(mask, 2))


@pytest.mark.parametrize("kind", ["amount", "signed"])
def test_no_data_does_not_look_like_zero(kind):
    geometry, scale = desikan_killiany(), Scale("", kind)
    zeros = dict.fromkeys(geometry.names, 0.0)
    blank = pixels(geometry, zeros | {("lh", "insula"): np.nan}, scale)
    change = np.abs(blank - pixels(geometry, zeros, scale)).sum(-1)
    assert (change[painted(geometry, region("insula"))] > 60).mean() > 0.15


def test_a_signed_scale_is_centred_on_zero():
    assert Scale("", "signed").limits(np.array([-0.2, 3.0, np.nan])) == (-3, 3)


def test_one_wild_mean_does_not_flatten_the_scale():
    assert Scale("", "level").limits(np.array([*range(5, 60), 3000.0])) == (5, 59)


def test_tips_name_the_region_and_its_value():
    with styled():
        figure = brain_map(desikan_killiany(), [Layer("", {("lh", "temporalpole"): 2.5})], AMOUNT)
        svg, _ = render(figure, "salt")
    assert "<title>Left temporal pole: 2.50</title>" in svg
    assert "<title>Right temporal pole: no data</title>" in svg


@pytest.mark.parametrize("atlas", ["aparc.DKTatlas", "aparc.a2009s"])
def test_another_atlas_is_not_drawn_on_borders_that_are_not_its_own(atlas):
    assert geometry_for([region("insula", atlas=atlas)], None) is None
    assert geometry_for([region("insula")], None) is desikan_killiany()


@pytest.mark.parametrize(
    ("feature", "name"),
    [
        (region("temporalpole"), "Left temporal pole, thickness"),
        (region("parsorbitalis", "rh", measure="foldind"), "Right pars orbitalis, folding index"),
        (region("Inf-Lat-Vent", measure="subcortical"), "Left inferior lateral ventricle, volume"),
        (region("G&S_subcentral"), "Left subcentral gyrus and sulcus, thickness"),
        (region("insula", None, derived="asymmetry"), "Insula, thickness asymmetry"),
        (Feature("il6_Serum"), "il6_Serum"),
    ],
)
def test_features_have_readable_names(feature, name):
    assert feature_name(feature) == name
