"""Studies with `[norms]`: who is scored and by what, and what the outputs may show."""

import numpy as np
import pandas as pd
import pytest

from cortexlearn import InputError, load_results, plotting, run_study
from cortexlearn.report import write_report

HIPPOCAMPUS, ASYMMETRY = "Left-Hippocampus", "Hippocampus_subcortical_asymmetry"


def z_of(results):
    return results.deviations.set_index("subject").dropna(axis=1, how="all")


def beyond(z):
    return (z.abs() > 1.96).sum().sum() / z.count().sum()


def said(results):
    return " ".join(f.message for f in results.record.run.findings if f.check == "norms")


def test_norms_alone_predict_nothing_and_find_what_was_planted(alone, cohort):
    stored = pd.read_parquet(alone.folder / "deviations.parquet")
    assert stored.columns[0] == "subject"
    assert alone.summary.empty
    assert [path.name for path in (alone.folder / "models").iterdir()] == ["00-norms.json"]
    z, ill = z_of(alone), (cohort()["group"] == "patient").to_numpy()
    assert 0.04 < beyond(z[~ill]) < 0.06
    assert (z.loc[ill, [HIPPOCAMPUS, ASYMMETRY]].mean() < -2).all()
    shares = load_results(alone.folder).tables["extreme_shares"].set_index(["group", "feature"])
    assert shares.loc[("patient", HIPPOCAMPUS), "below"] == (z[HIPPOCAMPUS][ill] < -1.96).mean()
    assert "no norm for 5th-Ventricle" in said(alone)


def test_models_beside_norms_change_no_z_score(alone, with_model):
    assert len(with_model.headline) == 1
    pd.testing.assert_frame_equal(with_model.deviations, alone.deviations)


@pytest.mark.parametrize("lacks", [[], ["group"], ["group", "age", "sex", "site", "eTIV"]])
def test_a_cohort_of_controls_needs_no_covariate(cohort, run, lacks, tmp_path):
    results = run(cohort(control=60).drop(columns=lacks), tmp_path)
    assert z_of(results).notna().all(axis=None)
    assert 0.035 < beyond(z_of(results)) < 0.065
    assert plotting.plot_centiles(results).axes[0].xaxis.get_visible() == ("age" not in lacks)


def test_no_scan_of_a_person_shapes_their_own_norm(cohort, run):
    first = cohort(control=40).assign(person=lambda table: table["subject"])
    again = first.assign(subject=first["subject"] + "b", **first.filter(like="_thickness") * 1.001)
    again.loc[0, "group"] = "patient"  # who was a control at first
    table, study = pd.concat([first, again], ignore_index=True), {"data": {"person": "person"}}
    before = z_of(run(table, **study))[HIPPOCAMPUS]
    table.loc[0, HIPPOCAMPUS] *= 0.7
    after = z_of(run(table, **study))[HIPPOCAMPUS]
    assert after["sub-001b"] == before["sub-001b"]
    assert after["sub-001"] < before["sub-001"] - 1.5
    assert (after != before).mean() > 0.8


def test_patients_do_not_shape_the_norms(alone, cohort, run):
    table = cohort()
    table.loc[ill := table["group"] == "patient", HIPPOCAMPUS] *= 0.9
    pd.testing.assert_frame_equal(run(table).deviations[~ill], alone.deviations[~ill])


def test_other_ages_and_sites_without_controls_get_no_z_scores(cohort, run):
    table = cohort()
    old, elsewhere, ageless = table.index[table["group"] == "patient"][:3]
    table.loc[old, "age"], table.loc[elsewhere, "site"], table.loc[ageless, "age"] = 80, "x", np.nan
    results = run(table)
    assert np.flatnonzero(z_of(results).isna().all(axis=1)).tolist() == [old, elsewhere]
    for words in ("1 scan outside the reference group's ages", "a site that", "age of 1 scan"):
        assert words in said(results)


def test_many_small_sites_are_allowed_for_and_never_named(cohort, run, tmp_path):
    table = cohort(control=120)
    table["site"] = [f"clinic{row // 4}" for row in range(120)]
    thickness = table.filter(like="_thickness").columns
    table[thickness] *= np.random.default_rng(0).normal(1, 0.08, (30, 1)).repeat(4, axis=0)
    table.loc[:2, "group"] = "rare_disease"
    results = run(table, tmp_path)
    z = z_of(results)[thickness.intersection(z_of(results).columns)]
    assert 0.03 < beyond(z) < 0.07
    assert z.groupby(table["site"].to_numpy()).mean().std().mean() < 0.5
    assert "clinic1" not in (tmp_path / "models/00-norms.json").read_text()
    assert set(results.tables["extreme_shares"]["group"]) == {"control"}


def test_the_saved_norms_do_not_grow_with_the_cohort(alone, cohort, run, tmp_path):
    run(cohort(patient=90, control=270), tmp_path)
    small, large = ((f / "models/00-norms.json").stat().st_size for f in (alone.folder, tmp_path))
    assert large < 1.03 * small


@pytest.mark.parametrize(
    ("groups", "norms", "message"),
    [
        ({"patient": 30, "control": 12}, {}, "need 20 people .* it has 12"),
        ({"left": 30, "right": 30}, {}, "not evident which group"),
        ({}, {"reference": "contrl"}, "Did you mean 'control'"),
        ({}, {"referense": "control"}, "Did you mean 'reference'"),
        ({}, {"features": "site"}, "regional measures"),
        ({}, {"features": "5th-Ventricle"}, "constant"),
    ],
)
def test_bad_norms_are_refused(cohort, run, groups, norms, message):
    with pytest.raises(InputError, match=message):
        run(cohort(**groups), norms=norms)


def test_the_report_has_curves_and_maps_and_names_nobody(alone):
    page = write_report(load_results(alone.folder), alone.folder).read_text()
    figures = {path.stem for path in (alone.folder / "figures").glob("norms-*.svg")}
    assert {"norms-below-patient", "norms-centiles-left-hippocampus"} <= figures
    assert "10.1093/biomet/asp053" in page
    assert "sub-0" not in page + (alone.folder / "models/00-norms.json").read_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_ideas_is_calibrated_and_shows_hippocampal_sclerosis(shared):
    ideas = shared / "data/ideas"
    given = {"features": ideas / "tables/*.txt", "participants": ideas / "participants.csv"}
    z = z_of(run_study({"norms": {"reference": "control"}}, **given, jobs=1))
    people = pd.read_csv(ideas / "participants.csv", dtype=str).set_index("participant_id")
    healthy = z.loc[people.index[people["group"] == "control"]]
    sclerosis = z.loc[people.query("group == 'left_tle' and pathology == 'HS'").index]
    assert 0.04 < beyond(healthy) < 0.06
    assert healthy.skew().abs().mean() < 0.25
    assert (sclerosis[HIPPOCAMPUS] < -1.96).mean() > 0.7
