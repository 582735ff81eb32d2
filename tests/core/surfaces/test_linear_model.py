import json
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from cortexlearn.analyses.maps.clusters import list_clusters
from cortexlearn.analyses.maps.corrections import vertex_scores
from cortexlearn.analyses.maps.linear_model import LinearModel, draw_permutations, restrict
from cortexlearn.anatomy.surfaces.templates import find_template
from cortexlearn.study.maps import Correction
from made_surfaces import ball

seeds = st.integers(0, 1000)


def frames(path):
    values = nibabel.load(path).get_fdata()
    return values.reshape(len(values), -1).T


@pytest.mark.parametrize("side", ["lh", "rh"])
def test_the_fit_is_surfstats(shared, side):
    folder = shared / "data/surfaces"
    expected = json.loads((folder / "expected.json").read_text())["brainstat"]
    age = pd.read_csv(folder / "brainstat/participants.csv")[["age"]].to_numpy(float)
    _, slope, squares = frames(folder / f"brainstat/{side}.surfstat_fit.mgz")
    model = LinearModel.of(age, age[:, :0])
    fit = model.fit(frames(folder / f"brainstat/{side}.thickness.mgz"))
    assert model.df == expected["df"]
    assert np.isnan(fit.t).sum() == expected[side]["all_zero_vertices"]
    assert np.nanmax(np.abs(fit.effect - slope)) < expected["tolerance"]
    assert np.nanmax(np.abs(fit.sd**2 * model.df - squares)) < expected["tolerance"]
    assert np.nanargmin(fit.t) == expected[side]["min_vertex"]
    assert np.nanmin(fit.t) == pytest.approx(expected[side]["min_t_age"], abs=1e-4)


def test_the_cluster_table_is_freesurfers(shared):
    folder = shared / "data/surfaces"
    expected = json.loads((folder / "expected.json").read_text())["surfcluster"]
    mesh = find_template(Path("fsaverage"), folder, [])["lh"]
    sig, mask, labels = (
        frames(folder / f"surfcluster/lh.{name}.mgz")[0] for name in ("sig", "mask", "sig.ocn")
    )
    found = list_clusters("lh", mesh, sig * mask * (np.abs(sig) > 3), sig)
    found = sorted(found, key=lambda cluster: -cluster.mass)
    assert [len(cluster.vertices) for cluster in found] == expected["clusters_before_correction"]
    for cluster, known in zip(found, expected["clusters"], strict=False):
        row = cluster.row()
        assert (row["peak_vertex"], row["region"]) == (known["peak_vertex"], known["region"])
        assert row["area"] == pytest.approx(known["area"], abs=0.02)
        assert [row[axis] for axis in "xyz"] == pytest.approx(known["xyz"], abs=0.06)
        assert cluster.vertices.tolist() == np.flatnonzero(labels == known["label"]).tolist()


@given(seeds, st.integers(1, 3))
def test_permuted_statistics_are_those_of_refitting_permuted_residuals(seed, terms):
    random = np.random.default_rng(seed)
    blocks = random.permutation(24) % 3
    tested, Y = random.normal(size=(24, terms)), random.normal(5, 1, (24, 2))
    covariates = np.column_stack([random.normal(size=24), blocks == 0, blocks == 1])
    model, permutations = LinearModel.of(tested, covariates), draw_permutations(blocks, 2, random)
    assert (blocks[permutations] == blocks).all()
    weights = model.permuted_weights(permutations, blocks)
    found = model.permuted_statistics(weights, Y, model.fit(Y).scale)
    reduced = sm.OLS(Y[:, 0], sm.add_constant(covariates)).fit()
    for statistic, order in zip(found[:, 0], permutations, strict=True):
        moved = reduced.fittedvalues + reduced.resid[np.argsort(order)]
        full = sm.OLS(moved, np.column_stack([tested, reduced.model.exog])).fit()
        f = full.f_test(np.eye(terms, terms + 4)).fvalue
        assert statistic == pytest.approx(full.tvalues[0] if terms == 1 else f**0.5)


def test_permutations_restricted_to_some_rows_stay_uniform():
    drawn = draw_permutations(np.zeros(6, int), 6000, np.random.default_rng(0))
    kept = restrict(drawn, np.array([True, False, True, False, False, True]))
    orders, counts = np.unique(kept, axis=0, return_counts=True)
    assert (np.sort(orders) == [0, 1, 2]).all()
    assert counts == pytest.approx([1000] * 6, abs=100)


def cluster_sums(mesh, inside, weights):
    labels = connected_components(mesh.adjacency[inside][:, inside])[1]
    sums = np.zeros(len(mesh))
    sums[inside] = np.bincount(labels, weights[inside])[labels]
    return sums


@given(seeds)
def test_mass_and_tfce_equal_their_definitions(seed):
    mesh = ball(60)
    # Rounded, so that there are ties and zeros, and so that steps of 1/2 give the exact integral.
    maps = (np.random.default_rng(seed).normal(0, 3, (2, 60)).round() / 2).astype(np.float32)
    mass, tfce = np.zeros((2, *maps.shape))
    for row, sign in [(0, 1), (0, -1), (1, 1), (1, -1)]:
        t = sign * maps[row]
        mass[row] += cluster_sums(mesh, t > 1.2, t * mesh.areas)
        for top in np.arange(0.5, t.max() + 0.1, 0.5):
            tfce[row] += cluster_sums(mesh, t >= top, mesh.areas) * (top**3 - (top - 0.5) ** 3) / 3
    np.testing.assert_allclose(vertex_scores(maps, mesh, Correction.CLUSTER, 1.2), mass, rtol=1e-5)
    np.testing.assert_allclose(vertex_scores(maps, mesh, Correction.TFCE, 1.2), tfce, rtol=1e-5)
