"""Every kind of target and feature set is saved, holds nobody's values, and predicts."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler

from cortexlearn import InputError, Preprocessor, predict
from cortexlearn.cli.prediction_display import print_prediction
from cortexlearn.persistence.models.files import read_models
from cortexlearn.persistence.models.model import Model
from cortexlearn.persistence.models.pipeline import Pipeline
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.simulate import simulated_frames, write_cohort
from made_surfaces import write_stack
from studies import cortex, make_study, make_table, run

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
QUICK = {"validation": make_study()["validation"]}
THREE = {"left": 30, "right": 30, "control": 30}
TEMPORAL = {"few": ["*temporal*thickness", "*entorhinal_thickness", "*Hippocampus"]}


def only_model(folder, plugins=()):
    ((path, model),) = read_models(folder, [Model], load_catalogue(plugins)).items()
    return path, model


def with_clinic(seed, rows=90):
    """A score that depends on the scan, a number and a category. `grade` is derived from `code`."""
    table, random = make_table(seed, rows, effect=0), np.random.default_rng(seed + 9)
    people = table[["subject", "group"]].assign(
        years=random.uniform(0, 10, rows), code=random.integers(1, 5, rows)
    )
    noise = random.normal(0, 0.5, rows)
    people["score"] = 2 * table["f00"] + people["years"] / 2 + 3 * (people["code"] > 2) + noise
    return table.drop(columns="group"), people


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    table, people = with_clinic(0, 150)
    study = QUICK | {
        "columns": {"grade": {"from": "code", "map": {"low": [1, 2], "high": [3, 4]}}},
        "targets": {"score": {"column": "score", "groups": ["control"]}},
        "regressors": {"ridge": {"alpha": 1.0}},
        "feature_sets": {
            "scan": ["f0*"],
            "clinic": ["years", "grade"],
            "both": {"stack": ["scan", "clinic"]},
        },
    }
    return run(table, study, tmp_path_factory.mktemp("stack"), participants=people), table, people


def test_a_saved_stack_of_a_number_repeats_the_runs_own_predictions(stack):
    results, table, people = stack
    assert only_model(results.folder)[1].blend
    expected = results.record.frame("regression_others").set_index("subject")
    found = predict(results, table, participants=people, as_is=True).subjects.set_index("subject")
    for name in ("predicted", "gap"):
        np.testing.assert_allclose(found[name][expected.index], expected[name], atol=1e-9)
    assert found["in_training"].tolist() == (people["group"] == "control").tolist()


def test_a_number_is_validated_on_the_training_groups_and_explained(stack):
    table, people = with_clinic(1)
    found = predict(stack[0], table, participants=people, explain=1)
    (row,) = found.validation.to_dict("records")
    assert 40 < row["n"] <= 45 and row["mae"] < 0.7 and row["verdict"] == "above_chance"
    drivers = found.subjects["drivers"].dropna()
    assert {"f00", "years"} <= set(drivers) and drivers.str.match("f00|years|grade").mean() > 0.9
    validated = only_model(stack[0].folder)[1].validated
    assert validated.scores["mae"] == stack[0].headline["mae"][0]


def test_people_who_lack_a_member_get_the_others_answer(stack):
    table, people = with_clinic(1)
    blank = predict(stack[0], table, participants=people.assign(years=np.nan, code=np.nan))
    absent = predict(stack[0], table)
    np.testing.assert_allclose(blank.subjects["predicted"], absent.subjects["predicted"])
    assert absent.subjects["predicted"].corr(table["f00"]) > 0.95
    with pytest.raises(InputError, match="lack: grade"):
        predict(stack[0], table, participants=people.drop(columns="code"))


def test_a_category_may_come_ready_made_and_in_another_spelling(stack):
    table, people = with_clinic(1)
    ready = people.assign(Grade=np.where(people["code"] > 2, "HIGH", "Low")).drop(columns="code")
    found = (predict(stack[0], table, participants=own).subjects for own in (people, ready))
    pd.testing.assert_frame_equal(*found)


def test_three_classes_and_a_number_from_two_blocks_share_a_file(tmp_path, capsys):
    def cohort(seed):
        table = make_table(seed, rows=90, effect=2.5, groups=("a", "b", "c"))
        people = table[["subject", "group"]].assign(hand=["left", "right", "right"] * 30)
        return table.drop(columns="group"), people.assign(score=table["f02"] + table["f03"])

    study = QUICK | {
        "contrasts": {"all": ["a", "b", "c"]},
        "targets": {"score": {"column": "score"}},
        "feature_sets": {"mixed": ["f0*", "hand"]},
    }
    table, people = cohort(0)
    results = run(table, study, tmp_path, participants=people)
    table, people = cohort(1)
    found = predict(results, table, participants=people, explain=1, prevalence=0.2)
    assert found.validation["verdict"].tolist() == ["above_chance"] * 2
    classes = found.subjects.query("contrast == 'all'")
    ratios = classes.filter(like="probability").to_numpy() / classes.filter(like="threshold")
    assert (
        np.array(["a", "b", "c"])[ratios.to_numpy().argmax(axis=1)] == classes["predicted"]
    ).all()
    print_prediction(found, found.write(tmp_path / "p.csv"))
    assert "Adjusted r" in capsys.readouterr().out


def test_a_sided_model_needs_the_side_and_averages_where_it_is_unknown(tmp_path):
    def cohort(seed):
        features, people, _ = simulated_frames(seed=seed, groups=THREE, effect=2.5)
        side = people["group"].map({"left": "L", "right": "R"})
        return features, people.assign(side=side, group=np.where(side.isna(), "control", "ill"))

    features, people = cohort(0)
    study = QUICK | {"data": {"side": "side"}, "feature_sets": TEMPORAL}
    run(features, study | {"classifiers": {"lda": {}}}, tmp_path, participants=people)
    features, people = cohort(1)
    found = predict(tmp_path, features, participants=people, explain=1).subjects
    assert (found["predicted"] == people["group"]).mean() > 0.9
    assert found["drivers"][people["side"].notna()].str.startswith("ipsi").mean() > 0.8
    left, right, neither = (
        predict(tmp_path, features, participants=people.assign(side=side)).subjects["probability"]
        for side in ("left", "right", "bilateral")
    )
    logits = [np.log(p / (1 - p)) for p in (left, right, neither)]
    np.testing.assert_allclose((logits[0] + logits[1]) / 2, logits[2], atol=1e-6)
    with pytest.raises(InputError, match="needs the side"):
        predict(tmp_path, features)


def test_a_mirrored_model_knows_its_borrowed_subjects_and_its_groups(tmp_path):
    features, people, _ = simulated_frames(groups=THREE, effect=2.5)
    people = people.assign(kind=people["group"].str[0].str.upper()).drop(columns="group")
    study = QUICK | {
        "data": {"mirror": [["left", "right"]]},
        "groups": {"left": {"kind": "L"}, "right": {"kind": "R"}, "control": {"kind": "C"}},
        "contrasts": {"left": ["left", "control"]},
        "feature_sets": TEMPORAL,
    }
    run(features, study, tmp_path, participants=people)
    assert predict(tmp_path, features).subjects["in_training"].all()
    features, people, _ = simulated_frames(seed=1, groups=THREE, effect=2.5)
    people = people.assign(kind=people["group"].str[0]).drop(columns="group")
    (row,) = predict(tmp_path, features, participants=people).validation.to_dict("records")
    assert row["n"] > 55 and row["auc"] > 0.9


def test_a_surface_is_read_from_a_new_subjects_dir(tmp_path):
    for seed, name in enumerate(("old", "new")):
        write_cohort(
            tmp_path / name, seed=seed, groups={"patient": 10, "control": 10}, surfaces=True
        )
    study = QUICK | {
        "surfaces": {"thickness": {}},
        "feature_sets": {"vertices": ["surfaces.thickness"]},
        "classifiers": {"svm": {"kernel": "linear", "C": 1.0}},
    }
    old, new = (
        (tmp_path / n / "subjects", tmp_path / n / "participants.csv") for n in ("old", "new")
    )
    results = run(old[0], study, tmp_path / "out", participants=old[1])
    again = predict(results, old[0], participants=old[1]).subjects
    assert again["in_training"].all() and (again["predicted"] == again["truth"]).all()
    found = predict(results, new[0], participants=new[1], as_is=True).subjects
    assert not found["in_training"].any() and found["probability"].nunique() == 20
    with pytest.raises(InputError, match="needs the surface 'thickness'"):
        predict(results, simulated_frames().features)


def test_a_surface_from_files_needs_the_new_files(tmp_path):
    def cohort(seed, name):
        table = make_table(seed, rows=24)
        maps = np.random.default_rng(seed).normal(2.5, 0.1, (24, 10242))
        maps[:, :3000] -= 0.2 * (table[["group"]] == "patient").to_numpy()
        write_stack(tmp_path / f"lh.{name}.mgh", maps)
        table[["subject", "group"]].to_csv(tmp_path / f"{name}.csv", index=False)
        return tmp_path / f"{name}.csv"

    old, new = cohort(0, "old"), cohort(1, "new")
    surfaces = {"shape": {"lh": tmp_path / "lh.old.mgh", "order": old}}
    study = QUICK | {"surfaces": surfaces, "classifiers": {"lda": {}}}
    results = run(None, study, tmp_path / "out", participants=old)
    with pytest.raises(InputError, match=r"--surfaces .*surfaces\.shape"):
        predict(results, participants=new)
    (tmp_path / "new.toml").write_text('[surfaces.shape]\nlh = "lh.new.mgh"\norder = "new.csv"')
    found = predict(results, participants=new, surfaces=tmp_path / "new.toml")
    assert found.validation["auc"][0] == 1 and found.validation["n"][0] == 24
    assert str(tmp_path) not in only_model(results.folder)[0].read_text()
    assert tmp_path / "lh.new.mgh" in found.reads


def test_two_atlases_and_a_site_under_another_name(tmp_path):
    def cohort(seed):
        names = ["lh_insula_thickness", "rh_insula_thickness"]
        names += ["lh_G_cuneus_thickness", "rh_G_cuneus_thickness"]
        table = make_table(seed, columns=4).set_axis(["subject", "group", *names], axis=1)
        return table.assign(SITE_ID=["A", "B"] * 24)

    study = make_study(preprocess={"combat": {"site": "site"}})
    run(cohort(0), study, tmp_path)
    assert len({f.atlas for f in only_model(tmp_path)[1].inputs[0].features}) == 2
    renamed = cohort(1).rename(columns={"SITE_ID": "centre"}).assign(centre=["a", "b"] * 24)
    found = [predict(tmp_path, table).subjects for table in (cohort(1), renamed)]
    pd.testing.assert_frame_equal(*found)
    assert (found[0]["predicted"] == found[0]["truth"]).mean() > 0.75


def numbers_in(value):
    """Every number of a model, wherever and however it is stored."""
    if isinstance(value, float | np.ndarray):
        return [np.ravel(value)] if np.asarray(value).dtype.kind == "f" else []
    parts = getattr(value, "__dict__", value)
    parts = parts.values() if isinstance(parts, dict) else parts
    listed = parts if hasattr(parts, "__iter__") and not isinstance(parts, str | bytes) else ()
    return [found for part in listed for found in numbers_in(part)]


@pytest.mark.parametrize("classifier", [None, "lda", "nb", "cart", "knn"])
def test_only_a_private_model_holds_a_training_value(tmp_path, classifier):
    features, people, _ = simulated_frames(groups={"patient": 21, "control": 20})
    features = features.filter(regex="subject|(temporal|insula|cuneus)_(area|thickness)")
    random = np.random.default_rng(0)
    X = features.iloc[:, 1:] * random.uniform(0.999, 1.001, (41, features.shape[1] - 1))
    people["age"] += random.uniform(0, 0.1, 41)
    people.loc[:1, "site"], people["remark"] = "Rarefield", "Secret"
    study = QUICK | ({"classifiers": {classifier: {}}} if classifier else {})
    study |= {"preprocess": {}} if classifier == "knn" else {}
    run(X.assign(subject=features["subject"]), study, tmp_path, participants=people)
    path, model = only_model(tmp_path)
    stored = np.concatenate(numbers_in(model))
    assert len(stored) > 10 * X.shape[1]
    values = np.concatenate([X.to_numpy().ravel(), people["age"]])
    held = np.isclose(stored[:, None], values, rtol=1e-11, atol=0).any()
    assert held == path.name.endswith(".private.json") == (classifier == "knn")
    assert not any(word in path.read_text() for word in ("Rarefield", "Secret", "sub-0"))


def test_signatures_leave_most_of_a_row_unknown(trained):
    signatures = only_model(trained[0])[1].inputs[0].signatures[0]
    X = simulated_frames().features[signatures.names].to_numpy()
    z = (X - signatures.centre) / signatures.spread
    rebuilt = z @ signatures.projection @ np.linalg.pinv(signatures.projection)
    assert ((z - rebuilt) ** 2).sum() > 2 / 3 * (z**2).sum()


@pytest.mark.parametrize(
    ("sections", "why"),
    [
        ({"classifiers": {"knn": {}}}, "'knn' needs its training rows"),
        ({"preprocess": {"minmax": {}}}, "the step 'minmax'"),
        ({"preprocess": {"confounds": {"columns": ["ward"]}}}, "under 5 people share"),
        ({"feature_sets": {"all": ["f0*", "rare"]}}, "under 5 people have a value of rare"),
    ],
)
def test_the_run_says_why_a_model_is_private(tmp_path, sections, why):
    table = make_table().assign(ward=["a", "b"] * 23 + ["c"] * 2)
    if "feature_sets" in sections:
        table.loc[:2, "rare"] = [1.5, 2.5, 3.5]
    plugins = [Preprocessor("minmax", MinMaxScaler)]
    with pytest.warns(UserWarning, match=rf"\.private\.json .*{why}"):
        run(table, make_study(**sections), tmp_path, plugins=plugins)
    assert only_model(tmp_path, plugins)[0].name.endswith(".private.json")
    assert predict(tmp_path, table, plugins=plugins).subjects["predicted"].notna().all()


def test_groups_that_list_people_are_not_saved(tmp_path):
    table = make_table()
    groups = {name: {"subject": list(ids)} for name, ids in table.groupby("group")["subject"]}
    run(table.drop(columns="group"), make_study(groups=groups), tmp_path)
    assert "s0001" not in only_model(tmp_path)[0].read_text()
    assert predict(tmp_path, make_table(1)).validation["auc"][0] > 0.7


def test_drivers_among_many_features_are_those_of_trying_each(trained, monkeypatch):
    saved = only_model(trained[0])[1].members[0]
    pipeline = Pipeline(saved.model_copy(update={"weights": None}), load_catalogue(), "")
    width, tried = len(saved.features), []
    slopes = np.random.default_rng(0).standard_t(2, width)

    def score(rows):
        tried.append(len(rows))
        return np.tanh(rows @ slopes / 1e3), None

    monkeypatch.setattr(pipeline, "score", score)
    row = saved.means[None] + 1
    places, falls = pipeline.drivers(row, np.ones((1, 1)), 3)
    assert set(places[0, np.argsort(-falls[0])[:1]]) == {slopes.argmax()} and sum(tried) < width


def test_any_damage_gets_one_clear_error(trained, tmp_path):
    (source,) = (trained[0] / "models").iterdir()
    content = json.loads(source.read_text())
    content["members"][0]["features"].pop()
    for text in (json.dumps(content), source.read_text()[:999], "[]", '{"format_version": 3}'):
        (tmp_path / source.name).write_text(text)
        with pytest.raises(InputError, match=rf"{source.name}.*damaged"):
            predict(tmp_path, trained[1])


def test_participants_given_twice_and_an_outdated_validation(trained, tmp_path):
    out, features, people, _ = trained
    shutil.copytree(out / "models", tmp_path / "copy")
    features.to_csv(tmp_path / "scans.csv", index=False)
    people[:60].to_csv(tmp_path / "a.csv", index=False)
    people[60:].to_csv(tmp_path / "b.csv", index=False)
    words = "predict copy scans.csv --participants a.csv --participants b.csv --out p.csv"
    done = cortex(*words.split(), cwd=tmp_path)
    assert "Adjusted AUC" in done.stdout and "above_chance" in done.stdout
    assert "not a medical device" in done.stdout
    assert pd.read_csv(tmp_path / "p.csv")["truth"].notna().all()
    assert (tmp_path / "p_validation.csv").exists()
    predict(out, features).write(tmp_path / "p.csv")
    assert not list(tmp_path.glob("p_*"))
