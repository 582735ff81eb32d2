import json
import pickle
import tomllib

import nibabel
import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from cortexlearn import InputError, load_results, run_study
from cortexlearn.analyses.maps.analysis import GroupMaps
from cortexlearn.analyses.maps.vertices import VertexFamily
from cortexlearn.api.preparation import prepare
from cortexlearn.api.run import run_prepared
from cortexlearn.plotting.surfaces import plot_region_map
from cortexlearn.simulate import simulated_frames
from made_surfaces import ball, write_stack, write_subject

MESHES = {"lh": ball(seed=1), "rh": ball(seed=2)}
PATCH = MESHES["lh"].points[:, 0] < -26
VERTEX = np.flatnonzero(PATCH)[0]


class Cohort:
    """Three groups at two sites. Group a is older, and has a thin patch on the left."""

    def __init__(self, folder, size=60):
        random = np.random.default_rng(0)
        group = np.resize(list("abc"), size)
        self.folder = folder
        self.people = pd.DataFrame(
            {
                "subject": [f"s{number:03}" for number in range(size)],
                "group": group,
                "age": random.normal(40, 8, size) + 8 * (group == "a"),
                "sex": random.choice(["F", "M"], size),
                "site": random.choice(["north", "south"], size),
            }
        )
        shift = 0.05 * self.people["age"] + (self.people["site"] == "north")
        self.maps = {
            s: random.normal(9, 1, (size, 300)) + shift.to_numpy()[:, None] for s in MESHES
        }
        self.maps["lh"] -= 2 * np.outer(group == "a", PATCH)
        write_subject(folder / "ball", MESHES)

    def run(self, out=None, jobs=1, data=(), contrast=("a", "b"), **settings):
        self.people.to_csv(self.folder / "people.csv", index=False)
        files = {s: write_stack(self.folder / f"{s}.mgh", maps) for s, maps in self.maps.items()}
        files |= {"order": self.folder / "people.csv", "template": self.folder / "ball"}
        self.people["group"] = self.people["group"].where(self.people["group"].isin(contrast))
        study = {
            "data": {"participants": self.people, **dict(data)},
            "surfaces": {"thickness": files},
            "maps": {"m": {"permutations": 199} | settings},
        }
        if len(contrast) > 2:
            study |= {"contrasts": {"all": list(contrast)}}
        prepared = prepare(study, only=("maps",))
        return run_prepared(prepared, out, jobs=jobs, report=False, progress=False)

    def ols(self, formula):
        data = self.people.assign(y=self.maps["lh"][:, VERTEX].astype(np.float32))
        data = data.dropna(subset="group")
        return smf.ols(f"y ~ {formula}", data.assign(a=(data["group"] == "a") * 1)).fit()


@pytest.fixture
def cohort(tmp_path):
    return Cohort(tmp_path)


def at_vertex(results):
    return results.record.frame("vertex_maps").iloc[VERTEX]


@pytest.mark.parametrize(
    ("settings", "formula", "term"),
    [
        ({}, "a + age + sex + site", "a"),
        ({"covariates": []}, "a", "a"),
        ({"slope": "age", "covariates": ["group", "Site"]}, "age + a + site", "age"),
        ({"interaction": ["a_vs_b", "age"]}, "a * age + sex + site", "a:age"),
    ],
)
def test_each_question_is_a_least_squares_test(cohort, settings, formula, term):
    cohort.people.loc[4, "age"] = np.nan
    found, fit = at_vertex(cohort.run(correction="none", **settings)), cohort.ols(formula)
    sig = -np.log10(fit.pvalues[term]) * np.sign(fit.params[term])
    expected = [fit.tvalues[term], fit.params[term], sig]
    assert found[["t", "effect", "sig"]].tolist() == pytest.approx(expected, rel=1e-5)


def test_several_groups_get_an_f_test(cohort):
    results = cohort.run(contrast=tuple("abc"))
    f, p, _ = cohort.ols("group + age + sex + site").compare_f_test(cohort.ols("age + sex + site"))
    assert at_vertex(results)[["t", "sig"]].tolist() == pytest.approx([f, -np.log10(p)], rel=1e-5)
    assert PATCH[results.tables["clusters"]["peak_vertex"][0]]


@pytest.mark.parametrize("correction", ["fdr", "max-t", "cluster", "tfce"])
def test_each_correction_finds_the_patch_and_little_else(cohort, correction, tmp_path):
    results = cohort.run(tmp_path / "out", correction=correction)
    left, right = (
        nibabel.load(tmp_path / f"out/maps/m/{side}.thickness.sig_corrected.mgh")
        .get_fdata()
        .ravel()
        for side in MESHES
    )
    assert (left[PATCH] < np.log10(0.05)).mean() > 0.6
    assert (np.abs([*left[~PATCH], *right]) > -np.log10(0.05)).sum() <= 3
    assert not left[~MESHES["lh"].cortex].any()
    first = pd.read_csv(tmp_path / "out/tables/clusters.csv").iloc[0]
    assert first["hemisphere"] == "lh" and PATCH[first["peak_vertex"]] and first["peak_t"] < 0
    if correction == "fdr":  # over both hemispheres together
        maps = results.record.frame("vertex_maps").query("t != 0")
        p, corrected = 10 ** -maps[["sig", "sig_corrected"]].abs().to_numpy(float).T
        assert corrected == pytest.approx(stats.false_discovery_control(p), rel=1e-4)


def test_maps_are_the_same_at_any_jobs_and_resume(cohort, tmp_path, monkeypatch):
    alone = cohort.run(permutations=450).record.frame("vertex_maps")
    shared = cohort.run(tmp_path / "out", jobs=2, permutations=450).record.frame("vertex_maps")
    pd.testing.assert_frame_equal(shared, alone, check_exact=True)
    monkeypatch.setattr(VertexFamily, "maxima", None)
    cohort.run(tmp_path / "out", permutations=450)
    pd.testing.assert_frame_equal(load_results(tmp_path / "out").record.frame("vertex_maps"), alone)


def test_repeat_scans_count_as_one_person(cohort):
    once = cohort.run().record.frame("vertex_maps")
    rows = np.r_[np.arange(60), np.arange(0, 60, 2), np.arange(0, 60, 4)]
    people = cohort.people.iloc[rows].reset_index(drop=True)
    cohort.people = people.assign(who=people["subject"], subject=[f"v{n:03}" for n in range(105)])
    cohort.maps = {side: maps[rows] for side, maps in cohort.maps.items()}
    repeated = cohort.run(data={"person": "who"}).record.frame("vertex_maps")
    pd.testing.assert_frame_equal(repeated, once, atol=1e-4)


def test_people_in_both_groups_get_a_paired_test(cohort):
    cohort.people["who"] = [f"p{number // 3}" for number in range(60)]
    results = cohort.run(data={"person": "who"}, covariates=[])
    values = cohort.maps["lh"][:, VERTEX]
    paired = stats.ttest_rel(values[::3], values[1::3]).statistic
    assert at_vertex(results)["t"] == pytest.approx(paired, rel=1e-5)
    assert PATCH[results.tables["clusters"]["peak_vertex"][0]]


@pytest.mark.parametrize("settings", [{}, {"covariates": []}])
def test_a_site_that_is_the_group_shows_no_difference(cohort, settings):
    cohort.people["site"] = cohort.people["group"] + " site"
    (summary,) = cohort.run(**settings).tables["maps"].to_dict("records")
    assert summary["significant"] == 0
    assert "site" in summary["notes"]


def test_finding_no_cluster_still_writes_the_table(cohort, tmp_path):
    found = cohort.run(correction="fdr").record.frame("clusters")
    cohort.maps["lh"] = cohort.maps["rh"] + 1
    cohort.run(tmp_path / "out", correction="max-t")
    none = pd.read_csv(tmp_path / "out/tables/clusters.csv")
    assert (len(none), list(none)) == (0, list(found))


@pytest.mark.parametrize("known", ["b", "c"])
def test_slopes_that_a_group_lacks_are_not_compared(cohort, known):
    cohort.people["onset"] = cohort.people["age"].where(cohort.people["group"] == known)
    results = cohort.run(contrast=tuple("abc"), interaction=["all", "onset"])
    assert "Nothing is tested" in results.tables["maps"]["notes"][0]


def test_a_worker_that_cannot_see_the_files_gives_the_same_result(cohort, monkeypatch):
    here, run = cohort.run().record.frame("vertex_maps"), GroupMaps.run
    monkeypatch.setattr(
        GroupMaps, "run", lambda own, *task: run(pickle.loads(pickle.dumps(own)), *task)
    )
    pd.testing.assert_frame_equal(cohort.run().record.frame("vertex_maps"), here)


def test_a_vertex_that_a_scan_lacks_is_not_tested(cohort):
    cohort.maps["lh"][0, VERTEX] = 0
    cohort.maps["rh"][1, MESHES["rh"].points[:, 0] > 10] = 0
    results = cohort.run(correction="none")
    assert at_vertex(results)["t"] == 0
    assert "of the surface is not tested" in results.tables["maps"]["notes"][0]


def test_a_site_that_is_known_for_patients_only_does_not_stop_the_permutations(cohort):
    cohort.people["site"] = cohort.people["site"].where(cohort.people["group"] == "a")
    (summary,) = cohort.run().tables["maps"].to_dict("records")
    assert summary["significant"] > 0
    assert "not adjusted for site" in summary["notes"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"slope": "sex"}, "'sex' has no slope"),
        ({"slope": "agee"}, "Did you mean 'age'"),
        ({"slope": "age", "interaction": ["a_vs_b", "age"]}, "only one of"),
        ({"interaction": ["a_vs_c", "age"]}, "no contrast 'a_vs_c'"),
        ({"corection": "fdr"}, "Did you mean 'correction'"),
        ({"threshold": 2}, "'threshold' cannot be 2"),
        ({"data": {"side": "side"}}, "cannot be used with `side`"),
    ],
)
def test_faults_in_a_map_are_named(cohort, settings, words):
    cohort.people["side"] = np.resize(["L", "R"], 60)
    with pytest.raises(InputError, match=words):
        cohort.run(**settings)


def test_regions_are_corrected_together_whatever_their_gaps():
    features, people, planted = simulated_frames()
    features.loc[::7, planted[1]] = np.nan
    study = {"maps": {"m": {"features": ["thickness", "subcortical"], "permutations": 199}}}
    table = run_study(study, features=features, participants=people).tables["region_maps"]
    assert set(table["feature"][table["p_corrected"] < 0.05]) == set(planted)
    data = people.assign(y=features[planted[1]], patient=(people["group"] == "patient") * 1)
    expected = smf.ols("y ~ patient + age + sex + site", data).fit().tvalues["patient"]
    assert table.set_index("feature")["t"][planted[1]] == pytest.approx(expected)


def test_with_a_side_regions_are_ipsilateral_and_contralateral():
    features, people, _ = simulated_frames(groups={"left": 45, "right": 15, "control": 60})
    people["side"] = people["group"].map({"left": "L", "right": "R"})
    people["group"] = np.where(people["group"] == "control", "control", "patient")
    features["lh_insula_thickness"] += 1  # a normal asymmetry, which flipping must not reveal
    study = {"data": {"side": "side"}, "maps": {"m": {"features": "thickness", "permutations": 99}}}
    results = run_study(study, features=features, participants=people)
    table = results.tables["region_maps"]
    assert "Ipsilateral, lateral" in [
        text.get_text() for text in plot_region_map(results).axes[0].texts
    ]
    found = table[table["p_corrected"] < 0.05]
    assert set(found["hemisphere"]) == {"ipsi"} and len(found) == 4


def test_the_published_thalamic_peaks_are_found(shared, monkeypatch):
    monkeypatch.chdir(shared / "studies")
    study = tomllib.loads((shared / "studies/sudmex-maps.toml").read_text())
    study["maps"]["adjusted"]["permutations"] = study["maps"]["published"]["permutations"] = 50
    results = run_prepared(
        prepare(study, only=("maps",)), None, jobs=1, report=False, progress=False
    )
    clusters = results.tables["clusters"].query("map == 'published'")
    clusters = clusters.set_index(["hemisphere", "peak_vertex"])
    expected = json.loads((shared / "data/surfaces/expected.json").read_text())["sudmex"][
        "surfaces"
    ]
    for side in ("lh", "rh"):
        known = expected[f"thalamus/{side}"]
        for cluster in known["published_clusters"]:
            row = clusters.loc[side, cluster["peak_vertex"]]
            assert row["peak_t"] == pytest.approx(cluster["peak_t"], abs=1e-4)
            assert row["vertices"] == cluster["vertices"]
            assert row["area"] == pytest.approx(cluster["area"], abs=0.01)
            assert row[list("xyz")].tolist() == pytest.approx(cluster["published"]["xyz"], abs=0.06)
        t = results.record.frame("vertex_maps").query("map == 'adjusted' and hemisphere == @side")[
            "t"
        ]
        assert t.min() == pytest.approx(known["with_age_and_sex"]["min_t"], abs=1e-4)
