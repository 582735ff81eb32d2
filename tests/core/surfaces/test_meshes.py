import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn.anatomy.surfaces.formats import open_maps, read_geometry, read_group_area
from cortexlearn.anatomy.surfaces.patches import MOST_PATCHES, tile
from cortexlearn.anatomy.surfaces.resampling import link_spheres, resample
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps
from cortexlearn.anatomy.surfaces.templates import find_template, fsaverage5
from made_surfaces import ball


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data/surfaces"


@pytest.fixture(scope="module")
def expected(folder):
    return json.loads((folder / "expected.json").read_text())


@pytest.mark.parametrize("name", ["fsaverage", "fsaverage5"])
def test_templates_have_freesurfers_areas_and_steps(folder, expected, name, monkeypatch, tmp_path):
    (tmp_path / "subjects").symlink_to(folder)
    monkeypatch.setenv("FREESURFER_HOME", str(tmp_path))
    for side, mesh in find_template(Path(name), tmp_path, []).items():
        known, white = expected["templates"][f"{name}/{side}"], folder / name / f"surf/{side}.white"
        assert mesh.cortex.sum() == known["cortex_vertices"]
        assert mesh.areas.sum() == pytest.approx(known["avg_area_sum"], abs=0.01)
        group_area = read_group_area(white, *read_geometry(white))
        assert group_area == pytest.approx(known["group_area"], abs=0.01)
        steps = known["steps_by_fwhm"]
        assert {fwhm: smoothing_steps(mesh, int(fwhm)) for fwhm in steps} == steps


def test_the_built_in_template_is_freesurfers(folder):
    for side, real in find_template(Path("fsaverage5"), folder, []).items():
        own = fsaverage5(side)
        for name in ("points", "faces", "cortex", "sphere", "inflated"):
            np.testing.assert_array_equal(getattr(own, name), getattr(real, name))
        assert own.areas.sum() == pytest.approx(real.areas.sum(), abs=0.1)
        assert set(real.regions[own.regions != real.regions]) == {b"corpuscallosum"}


def test_smoothing_gives_freesurfers_map(folder, expected):
    mesh = find_template(Path("fsaverage"), folder, [])["lh"]
    before, after = (
        open_maps(folder / f"qcache/subject1/surf/lh.area{fwhm}.fsaverage.mgh", "lh").read()
        for fwhm in ("", ".fwhm10")
    )
    error = np.abs(smooth(before, mesh, smoothing_steps(mesh, 10)) - after).max()
    assert error < expected["qcache"]["tolerance"]


@given(st.integers(50, 400), st.integers(50, 400))
def test_resampling_keeps_totals_constants_and_ranges(sources, targets):
    source, target = ball(sources, seed=1), ball(targets, seed=2)
    links = link_spheres(source.sphere, target.sphere)
    values = np.random.default_rng(sources).uniform(1, 4, sources)
    assert resample(values, links, keep_total=True).sum() == pytest.approx(values.sum())
    assert resample(np.full(sources, 2.5), links, keep_total=False) == pytest.approx(2.5)
    moved = resample(values, links, keep_total=False)
    assert len(moved) == targets
    assert values.min() <= moved.min() <= moved.max() <= values.max()


def test_resampling_follows_the_three_steps_of_nnfr():
    source, target = ball(200, seed=1).sphere, ball(70, seed=2).sphere
    values = np.random.default_rng(0).normal(size=200)
    distance = np.linalg.norm(source[:, None] - target, axis=2)
    received = [[nearest] for nearest in distance.argmin(axis=0)]
    for vertex in set(range(200)) - set(distance.argmin(axis=0)):
        received[distance[vertex].argmin()].append(vertex)
    moved = resample(values, link_spheres(source, target), keep_total=False)
    assert moved == pytest.approx([values[sources].mean() for sources in received])


def test_resampling_to_the_same_sphere_undoes_any_order():
    sphere, order = ball().sphere, np.random.default_rng(0).permutation(300)
    for keep_total in (False, True):
        moved = resample(order * 1.0, link_spheres(sphere[order], sphere), keep_total=keep_total)
        assert moved.tolist() == list(range(300))


def test_patches_are_vertices_or_small_and_cover_the_cortex():
    small, large = ball(), fsaverage5("lh")
    assert (tile(small) == np.where(small.cortex, np.arange(300), -1)).all()
    patches, cortex = tile(large), large.cortex
    assert ((patches >= 0) == cortex).all()
    assert 0.95 * MOST_PATCHES < len(set(patches[cortex])) <= MOST_PATCHES
    reach = np.linalg.norm(large.points - large.points[patches], axis=1)[cortex]
    assert np.percentile(reach, 95) < 6
