"""Regions are painted where an anatomist would look for them, judged on the pixels."""

import re

import numpy as np
import pandas as pd
import pytest
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg

from cortexlearn import REGIONS, Feature, InputError
from cortexlearn.anatomy.labels import feature_name
from cortexlearn.plotting import plot_regions
from cortexlearn.plotting.atlas.geometry import by_geometry, shipped
from cortexlearn.plotting.brain import KEY, Scale
from cortexlearn.plotting.export import Svg

STRUCTURES = "Thalamus Caudate Putamen Pallidum Accumbens-area Hippocampus Amygdala".split()  # noqa: SIM905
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


def pixels(values, kind="amount"):
    """The map of values by feature, without its key, as RGB at two pixels a point."""
    features = {str(number): feature for number, feature in enumerate(values)}
    by_name = dict(zip(features, values.values(), strict=True))
    figure = plot_regions(by_name, kind=kind, summed=True, features=features)
    figure.set_dpi(144)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[: -2 * KEY, :, :3].astype(int)


def painted(*features):
    """For each feature, the pixels that have its colour, when each has another."""
    levels = np.linspace(1, 0.3, len(features))
    image = pixels(dict(zip(features, levels, strict=True)))
    return [
        (image == colour).all(-1) for colour in np.rint(255 * colormaps["YlOrRd"](levels))[:, :3]
    ]


def centre(mask, side, view):
    """A region's place in a view, as EXPECTED gives it. Nothing may be in the other hemisphere."""
    own, other = np.array_split(mask, 2)[:: 1 if side == "lh" else -1]
    cell = np.array_split(own, 3, axis=1)[["lateral", "medial", "ventral"].index(view)]
    rows, columns = np.nonzero(cell)
    assert len(rows) > 5 and other.sum() < 5
    across = columns.mean() / cell.shape[1]
    depth = (len(cell) - 28) * (0.55 if view == "ventral" else 1)
    faces_right = (side == "lh") == (view == "medial")
    return across if faces_right else 1 - across, 0.5 + (len(cell) / 2 - 10 - rows.mean()) / depth


@pytest.mark.parametrize("side", ["lh", "rh"])
@pytest.mark.parametrize("atlas", ["aparc", "aparc.DKTatlas"])
def test_each_region_is_painted_in_its_place_and_hemisphere(atlas, side):
    names = REGIONS[atlas]
    slack = 0 if atlas == "aparc" else 0.06  # DKT shares three regions among their neighbours
    for name, mask in zip(names, painted(*(region(n, side, atlas) for n in names)), strict=True):
        view, *expected = EXPECTED[name]
        assert centre(mask, side, view) == pytest.approx(expected, abs=0.12 + slack), name


@pytest.mark.parametrize("side", ["lh", "rh"])
def test_destrieux_gyri_lie_where_desikan_killiany_has_them(side):
    alike = {
        "G_precentral": "precentral",
        "G_cuneus": "cuneus",
        "G&S_paracentral": "paracentral",
        "G_temporal_middle": "middletemporal",
        "G_front_inf-Opercular": "parsopercularis",
    }
    masks = painted(*(region(name, side, "aparc.a2009s") for name in alike))
    for name, mask in zip(alike.values(), masks, strict=True):
        view, *expected = EXPECTED[name]
        assert centre(mask, side, view) == pytest.approx(expected, abs=0.12), name


@pytest.mark.parametrize(
    ("atlas", "outlines"),
    [("aparc", "desikan-killiany"), ("aparc.DKTatlas", "dkt"), ("aparc.a2009s", "destrieux")],
)
def test_an_atlas_has_its_own_outlines_with_exactly_its_regions(atlas, outlines):
    features = [region(name, side, atlas) for side in ("lh", "rh") for name in REGIONS[atlas]]
    assert by_geometry(features, None) == {shipped(outlines): list(range(len(features)))}
    assert len(shipped(outlines).names) == len(features)


@pytest.mark.parametrize("side", ["lh", "rh"])
def test_subcortical_structures_lie_on_their_side_and_in_order(side):
    centres = {}
    masks = painted(*(region(name, side, "aseg", "subcortical") for name in STRUCTURES))
    for name, mask in zip(STRUCTURES, masks, strict=True):
        rows, columns = np.nonzero(mask)
        outward = (columns * 3 / mask.shape[1] % 1 - 0.5) * (1 if side == "rh" else -1)
        assert len(rows) > 10
        assert outward.min() > -0.01
        centres[name] = outward.mean(), -rows.mean()
    assert centres["Putamen"][0] > centres["Pallidum"][0] > centres["Thalamus"][0]
    assert centres["Caudate"][1] > centres["Accumbens-area"][1] > centres["Amygdala"][1]
    assert centres["Thalamus"][1] > centres["Hippocampus"][1]


def test_an_asymmetry_with_no_side_is_painted_on_both_hemispheres():
    [mask] = painted(region("insula", None, derived="asymmetry"))
    assert all(half.any() for half in np.array_split(mask, 2))


@pytest.mark.parametrize("kind", ["amount", "signed"])
def test_no_data_does_not_look_like_zero(kind):
    zeros = {region(name): 0.0 for name in EXPECTED}
    change = np.abs(pixels(zeros | {region("insula"): np.nan}, kind) - pixels(zeros, kind)).sum(-1)
    assert (change[painted(region("insula"))[0]] > 60).mean() > 0.1


def test_a_signed_scale_is_centred_and_one_wild_mean_does_not_flatten_a_level():
    assert Scale.of(np.array([-0.2, 3.0]), "signed") == Scale("RdBu_r", -3, 3)
    assert Scale.of(np.array([*range(5, 60), 3000.0]), "level") == Scale("viridis", 5, 59)


def tips(values, **options):
    return set(re.findall("<title>([^<]*)", Svg(plot_regions(values, **options), "").inline()))


def test_tips_give_the_side_region_measure_value_and_unit():
    values = pd.DataFrame({"control": {"lh_temporalpole_thickness": 2.5, "Right-Amygdala": 1500}})
    assert tips(values) > {
        "Left temporal pole, thickness: 2.50 mm (control)",
        "Right amygdala, volume: 1,500 mm³ (control)",
        "Right temporal pole: no data",
    }
    assert "Right insula: 3" in tips({"rh_insula": 3})
    both = {"lh_insula_thickness": 1, "lh_insula_area": 2}
    assert "Left insula, thickness and area: 3 of 100" in tips(both, summed=True, unit="of 100")


def test_the_ipsilateral_side_is_drawn_on_the_left_and_named():
    ipsi = region("insula", "ipsi")
    assert (painted(ipsi)[0] == painted(region("insula"))[0]).all()
    shown = tips({"f": 1}, features={"f": ipsi})
    assert {"Ipsilateral insula, thickness: 1", "Contralateral insula: no data"} < shown


def test_an_unknown_atlas_is_not_drawn_on_borders_that_are_not_its_own():
    with pytest.raises(InputError, match="no outlines for f"):
        plot_regions({"f": 1}, features={"f": region("insula", atlas="lab")})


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
