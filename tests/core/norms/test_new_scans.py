"""Saved norms on new scans, and the page for each person."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from cortexlearn import InputError, predict
from cortexlearn.cli.app import app
from cortexlearn.report.person.pages import file_names

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def z_of(prediction):
    return prediction.deviations.set_index("subject").dropna(axis=1, how="all")


def texts(prediction, folder):
    pages = (path.read_text("utf-8") for path in prediction.write_pages(folder))
    return [" ".join(re.sub(r"<[^>]*>", " ", page).split()) for page in pages]


@pytest.fixture(scope="module")
def elsewhere(cohort):
    """Healthy people from a scanner that measures each region, and the head, differently."""
    table = cohort(seed=2, control=80).assign(site="west")
    measures = table.columns[5:]
    table[measures] *= np.random.default_rng(0).normal(1.05, 0.05, len(measures))
    return table.assign(eTIV=table["eTIV"] * 0.85)


def test_saved_norms_give_the_z_scores_of_the_study(alone, cohort):
    table = cohort()
    ill = table["group"] == "patient"
    found = predict(alone.folder / "models", table[ill])
    expected = alone.deviations[ill].reset_index(drop=True)
    pd.testing.assert_frame_equal(found.deviations, expected, check_dtype=False)
    assert found.subjects["status"].eq("ok").all()
    assert (
        found.subjects["extreme_values"].tolist() == (z_of(found).abs() > 1.96).sum(axis=1).tolist()
    )


def test_withheld_scans_get_no_z_scores(with_model, cohort):
    table = cohort(seed=1)[:4].copy()
    table.loc[0, "age"], table.loc[1, "site"] = 90, "west"
    table.loc[2, table.filter(regex="^rh_").columns] = np.nan
    found = predict(with_model, table)
    assert z_of(found).isna().all(axis=1).tolist() == [True, True, True, False]
    assert found.subjects["norms_status"].tolist() == found.subjects["status"].tolist()
    anyway = z_of(predict(with_model, table, as_is=True))
    assert anyway.isna().all(axis=1).tolist() == [False, False, True, False]


def test_a_head_size_in_another_unit_is_noticed(alone, cohort):
    table = cohort(seed=1)[:2]
    found = predict(alone, table.assign(eTIV=table["eTIV"] / [1000, 1]))
    assert found.subjects["status"].tolist() == ["covariate outside the training range", "ok"]


def test_norms_never_stop_a_model_that_has_its_features(with_model, cohort):
    table = cohort(seed=1)[:3]
    found = predict(with_model, table.filter(regex="^(subject|age|sex|site|eTIV)$|_thickness$"))
    assert found.subjects["status"].eq("ok").all()
    assert z_of(found).empty
    lacking_one = z_of(predict(with_model, table.drop(columns="CSF")))
    pd.testing.assert_frame_equal(lacking_one, z_of(predict(with_model, table)).drop(columns="CSF"))


def test_controls_adapt_the_norms_and_the_adaptation_serves_later(alone, elsewhere, tmp_path):
    table = elsewhere.assign(group=["control"] * 20 + [None] * 60)
    assert z_of(predict(alone, table)).empty
    assert (z_of(predict(alone, table, as_is=True)).abs() > 1.96).mean(axis=None) > 0.2
    adapted = predict(alone, table, controls="control")
    z = z_of(adapted)
    for part in (z[:20], z[20:]):
        assert 0.03 < (part.abs() > 1.96).mean(axis=None) < 0.07
    assert abs(z[20:].filter(regex="^(Left|Right)-").mean(axis=None)) < 0.15
    adapted.write(tmp_path / "new.csv")
    later = predict(alone, table[-1:], adaptation=tmp_path / "new_adaptation.json")
    pd.testing.assert_frame_equal(z_of(later), z[-1:])
    assert "by 20 local controls" in texts(later, tmp_path / "pages")[0]


def test_the_command_writes_deviations_and_a_page_for_each_person(with_model, cohort, tmp_path):
    table = cohort(seed=1).groupby("group").head(1).sort_values("group")
    table.loc[table["group"] == "patient", "Left-Hippocampus"] = 1500
    table.to_csv(tmp_path / "scans.csv", index=False)
    words = [with_model.folder, tmp_path / "scans.csv", "--out", tmp_path / "new.csv"]
    done = CliRunner().invoke(app, ["predict", *map(str, words), "--pages", str(tmp_path / "p")])
    assert done.exit_code == 0, done.output
    z = pd.read_parquet(tmp_path / "new_deviations.parquet").set_index("subject")
    assert len(pd.read_csv(tmp_path / "new.csv")) == len(z) == 2
    for subject, other in (table["subject"], table["subject"][::-1]):
        page = (tmp_path / "p" / f"{subject}.html").read_text("utf-8")
        assert other not in page
        assert f"Extreme values: {(z.loc[subject].abs() > 1.96).sum()} of" in page
        assert "For research only" in page
        assert not re.search(r"<script|\b(src|href)=", page)
    ill = (tmp_path / "p" / f"{table['subject'].iloc[1]}.html").read_text("utf-8")
    assert "◆ Left hippocampus, volume</b><br>1,500 mm³" in ill
    assert "More like patient than control" in ill
    sensitivity = with_model.headline["sensitivity"].iloc[0]
    assert f"was right for {sensitivity:.0%}" in ill


def test_a_page_says_why_there_is_no_answer(with_model, cohort, tmp_path):
    table = cohort(seed=1)[:1].assign(age=90)
    [page] = texts(predict(with_model, table), tmp_path)
    assert "No answer (age outside the training range)" in page
    assert "No z-scores" in page
    assert "More like" not in page
    [page] = texts(predict(with_model, table, as_is=True), tmp_path)
    assert "a check was overruled (age outside the training range)" in page


def test_a_page_needs_only_norms_or_only_a_model(alone, with_model, cohort, tmp_path):
    table = cohort(seed=1)[:1]
    (tmp_path / "model").mkdir()
    shutil.copy(next(with_model.folder.glob("models/01-*")), tmp_path / "model")
    for folder, has in ((alone.folder, [False, True]), (tmp_path / "model", [True, False])):
        [page] = texts(predict(folder, table), tmp_path / "pages")
        assert ["More like" in page, "Extreme values" in page] == has


def test_pages_keep_ids_as_text_and_lose_nothing(alone, cohort, tmp_path):
    table, folder = cohort(seed=1), tmp_path / "pages"
    [odd] = predict(alone, table[:1].assign(subject="<i>a&b</i>")).write_pages(folder)
    assert odd.parent == folder
    assert "<h1>&lt;i&gt;a&amp;b&lt;/i&gt;</h1>" in odd.read_text("utf-8")
    [plain] = (prediction := predict(alone, table[1:2])).write_pages(folder)
    assert odd.exists()
    plain.write_text("my notes")
    with pytest.raises(InputError, match="changed after cortex wrote it"):
        prediction.write_pages(folder)


@given(
    st.sets(st.text(min_size=1) | st.sampled_from(["a", "A", "../a", "CON", "nul.x", "é" * 300]))
)
def test_file_names_are_safe_and_distinct(ids):
    names = file_names(list(ids))
    assert len({name.casefold() for name in names}) == len(ids)
    for name in names:
        assert re.fullmatch(r"\w[\w.-]{0,110}\.html", name, re.ASCII)
        assert name.partition(".")[0].casefold() not in ("con", "nul")
