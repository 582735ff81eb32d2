import re
import shutil

import nibabel
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy.stats import false_discovery_control
from typer.testing import CliRunner

from cortexlearn import InputError, load_results, plotting
from cortexlearn.anatomy.surfaces.projection import project
from cortexlearn.anatomy.surfaces.templates import fsaverage5
from cortexlearn.cli.app import app
from cortexlearn.dataset.surfaces import subjects_dir
from cortexlearn.simulate.surfaces import planted_patch
from made_surfaces import ball, write_subject

STUDY = """
[data]
sources = ["subjects"]
participants = "people.csv"
[contrasts]
ill = ["patient", "control"]
[surfaces.thickness]
template = "ball"
[maps.corrected]
permutations = 99
[maps.plain]
correction = "none"
[validation]
outer = { folds = 2, repeats = 1 }
inner = 2
"""


def cortex(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def write_subjects(folder, count, seed):
    """Each has a mesh of their own. Even numbers are patients, with a thin cap on the left."""
    random = np.random.default_rng(seed)
    for number in range(count):
        for side in ("lh", "rh"):
            mesh = ball(500 + number % 5, seed=number % 5)
            thin = (mesh.points[:, 0] < -25) * (side == "lh" and number % 2 == 0)
            values = random.normal(2.5, 0.3, len(mesh)) - thin
            write_subject(
                folder / f"s{seed}{number:02}", {side: mesh}, thickness=lambda _, v=values: v
            )
    groups = np.resize(["patient", "control"], count)
    return pd.DataFrame({"subject": [f"s{seed}{n:02}" for n in range(count)], "group": groups})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surfaces")
    write_subjects(folder / "subjects", 30, seed=1).to_csv(folder / "people.csv", index=False)
    write_subject(folder / "ball", {"lh": ball(200, seed=7), "rh": ball(200, seed=8)})
    (folder / "study.toml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subjects_dir, "link_spheres", None)  # checking must not resample
        assert "smoothed by 10 mm" in cortex("check", folder / "study.toml")
    cortex("run", folder / "study.toml", "--out", folder / "out", "--jobs", 1, "--no-report")
    for source in ("subjects", "ball"):  # all that follows needs only the results
        shutil.rmtree(folder / source)
    return folder


def test_a_saved_model_predicts_from_a_new_subjects_dir(folder):
    truth = write_subjects(folder / "new", 8, seed=2)
    cortex("predict", folder / "out", folder / "new", "--out", folder / "new.csv")
    assert pd.read_csv(folder / "new.csv")["predicted"].tolist() == truth["group"].tolist()


def test_the_report_is_drawn_from_the_results_alone(folder):
    cortex("report", folder / "out")
    page = re.sub(r"<[^>]+>", "", (folder / "out/report.html").read_text())
    for words in ("Group map: corrected", "0.01, uncorrected", "strongest in the left hemisphere"):
        assert words in page
    assert "s100" not in page


def test_an_uncorrected_map_has_a_corrected_file_that_is_true_to_its_name(folder):
    def p_values(kind):
        files = sorted((folder / "out/maps/plain").glob(f"?h.thickness.{kind}.mgh"))
        return 10 ** -np.abs(np.concatenate([nibabel.load(f).get_fdata().ravel() for f in files]))

    tested = p_values("sig") < 1
    expected = false_discovery_control(p_values("sig")[tested])
    np.testing.assert_allclose(p_values("sig_corrected")[tested], expected, rtol=1e-4)


@pytest.mark.parametrize("plot", ["plot_group_map", "plot_surface_pattern"])
def test_the_thin_cap_is_blue_on_the_left_lateral_view_alone(folder, plot):
    axes = Figure().subplots()
    assert getattr(plotting, plot)(load_results(folder / "out"), ax=axes) is axes.figure
    views = [np.asarray(image.get_array(), int) for image in axes.images[:6]]
    blue = [(view[..., 2] > view[..., 0] + 30).mean() for view in views]
    assert blue[0] > 0.15
    assert max(blue[1], *blue[3:]) < 0.03


def test_a_figure_that_the_results_lack_is_explained(folder):
    with pytest.raises(InputError, match=r"Choose from: corrected \(thickness\)"):
        plotting.plot_group_map(load_results(folder / "out"), name="other")


def test_a_projection_shows_the_near_side_at_each_pixel():
    mesh = ball()
    seen = project(mesh.points, mesh.faces)
    rows, columns = np.nonzero(seen.covered)
    x, y, z = (seen.interpolate(axis - axis.min()) for axis in mesh.points.T)
    assert (x, y) == (pytest.approx(columns), pytest.approx(rows))
    assert seen.covered.sum() == pytest.approx(np.pi * 30**2, rel=0.03)
    assert np.percentile(z, 2) > 30


def test_the_simulated_patch_is_in_the_superior_temporal_gyrus():
    mesh = fsaverage5("lh")
    assert (mesh.regions[planted_patch(mesh)] == b"superiortemporal").mean() > 0.9
