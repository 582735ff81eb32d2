import re
from pathlib import Path

import pandas as pd
import pytest

from cortexlearn import FeatureTable, InputError
from cortexlearn.api.preparation import prepare
from cortexlearn.cli.cohort_display import print_cohort
from cortexlearn.cli.import_command import import_command
from cortexlearn.cli.init_command import init_command
from cortexlearn.dataset.cohort.assembly import load_dataset
from cortexlearn.plugin.catalogue import load_catalogue
from cortexlearn.simulate import simulated_frames, write_cohort
from cortexlearn.starter.proposals import mirror_images
from cortexlearn.study.settings import parse_study, read_study

AURA = 'complex "aura"\\'
SOURCE = "my dätä/features.csv"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    features, participants, _ = simulated_frames(groups={"simple": 6, AURA: 4, "odd": 1, "HC": 7})
    Path(SOURCE).parent.mkdir()
    features.filter(regex="subject|_thickness$|_area$|_volume$").to_csv(SOURCE, index=False)
    participants.to_csv("people.csv", index=False)


def init(out="studies/one.toml", **options):
    init_command([SOURCE], out=Path(out), **{"participants": ["people.csv"]} | options)
    return parse_study(read_study(Path(out)))


def test_import_writes_and_replaces_its_own_table(capsys):
    for exclude in ([], ["sub-002"]):
        import_command([SOURCE], Path("new/f.parquet"), exclude=exclude)
    assert "17 subjects, 204 features" in capsys.readouterr().out
    assert [e.subject for e in FeatureTable.read(Path("new/f.parquet")).exclusions] == ["sub-002"]
    assert [path.name for path in Path("new").glob("[!.]*")] == ["f.parquet"]


def test_import_destroys_nothing(monkeypatch):
    table, notes = Path("f.parquet"), Path("notes")
    import_command([SOURCE], table)
    notes.write_text("mine")
    before = {path: path.read_bytes() for path in (table, notes, Path(SOURCE))}
    for source, out in [(SOURCE, SOURCE), ("*.parquet", table), (SOURCE, notes), ("none", table)]:
        with pytest.raises(InputError):
            import_command([source], Path(out))

    def fail_midway(self, path):
        path.write_bytes(b"PAR1")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(FeatureTable, "write", fail_midway)
    with pytest.raises(InputError, match="No space left"):
        import_command([SOURCE], table)
    assert {path: path.read_bytes() for path in before} == before
    assert not list(Path().glob(".f*"))


def test_init_fits_the_data_and_names_no_method(capsys):
    study = init(exclude=["sub-001"])
    assert (study.preprocess, study.selectors, study.classifiers) == (None, None, None)
    assert study.data.sources == (f"../{SOURCE}",)
    assert list(study.contrasts.values()) == [
        [[AURA], ["simple"]], [[AURA], ["HC"]], [["simple"], ["HC"]]
    ]  # fmt: skip
    assert (study.validation.outer.folds, study.validation.inner) == (4, 3)
    assert "too small for a contrast are left out: odd" in capsys.readouterr().err
    cohort = load_dataset(study, base=Path("studies"), catalogue=load_catalogue())
    assert len(cohort.participants) == 17


def test_init_on_a_score_writes_a_target():
    study = init(label="age")
    assert (study.contrasts, study.data.label, study.targets["age"].column) == ({}, None, "age")
    prepare("studies/one.toml")


@pytest.mark.parametrize(
    ("label", "groups", "mirror"),
    [(None, {"patient", "control"}, ()), ("Side", {"L", "R", "control"}, (("L", "R"),))],
)
def test_init_on_a_sheet_for_each_group(label, groups, mirror, capsys):
    people = pd.read_csv("people.csv")[["subject", "age"]].rename(columns={"age": "age_bl"})
    people[:10].assign(Side=list("LR") * 5, QC=["fail"] + ["ok"] * 9, hand=1).to_csv("cases.csv")
    people[10:].to_csv("Healthy 2.csv")
    study = init(participants=["cases.csv", "Healthy 2.csv"], label=label)
    assert (set(study.groups), study.data.mirror, study.data.age) == (groups, mirror, "age_bl")
    text = Path("studies/one.toml").read_text("utf-8")
    assert re.search(r"set this to 999\. The study then takes roughly \d", text)
    assert '# where = { QC = { not = ["fail"] } }' in text and "# describe = [" in text
    assert len(prepare("studies/one.toml").dataset.participants) == 18
    print_cohort(prepare("studies/one.toml").dataset)
    ages = people["age_bl"][10:]
    assert re.search(rf"control +8 +{ages.mean():.1f} \(", capsys.readouterr().out)


def test_init_writes_a_study_that_cannot_run_yet_and_says_why(capsys):
    table = pd.read_csv(SOURCE)
    table.iloc[-2, 1:] = table.iloc[-1, 1:]
    table.to_csv(SOURCE, index=False)
    assert init().contrasts
    assert "cannot run yet: the same scan is there under two ids" in capsys.readouterr().err


def test_groups_that_differ_only_by_side():
    pairs = [["left_tle", "right_tle"], ["HS-L", "HS-R"], ["LTLE", "RTLE"], ["mtsLeft", "mtsRight"]]
    others = ["LBD", "RBD", "low", "row", "right_fle", "control"]
    assert mirror_images([*others, *(name for pair in pairs for name in pair)]) == pairs


def test_the_epilepsy_template(capsys):
    study = init(template="Epilepsy")
    assert list(study.feature_sets) == ["thickness", "area", "volume", "combined"]
    assert list(study.selectors) == ["ttest", "scdrm", "svm-rfe"]
    assert (study.validation.outer, study.validation.sizes) == ("loo", "all")
    assert "meancurv, absent" in capsys.readouterr().err
    assert "meancurv, absent" in Path("studies/one.toml").read_text("utf-8")


def test_the_epilepsy_template_maps_the_surfaces_that_subjects_have():
    write_cohort(Path("lab"), groups={"left tle": 4, "control": 4}, surfaces=True)
    init_command(["lab/subjects"], ["lab/participants.csv"], template="epilepsy")
    study = prepare("study.toml").study
    assert list(study.surfaces) == ["thickness"]
    assert [m.correction for m in study.maps.values()] == ["tfce", "none"]


def test_the_migraine_template(capsys):
    study = init(template="migraine")
    assert list(study.contrasts.values()) == [[[AURA, "simple"], ["HC"]], [[AURA], ["simple"]]]
    assert study.feature_sets == {"combined": ["thickness", "area", "volume"]}
    assert (study.preprocess, len(study.classifiers)) == ({}, 7)
    assert study.selectors == {"ert": {"pool": 40, "search": "forward"}}
    assert "gauscurv, foldind, absent" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"out": "people.csv"}, "never overwritten"),
        ({"template": "migrane"}, "Did you mean 'migraine'"),
        ({"label": "participant_id"}, "no such column"),
        ({"label": "age", "template": "epilepsy"}, "compares groups"),
        ({"exclude": ["sub-00*", "sub-01[01]"]}, "does not have two groups"),
    ],
)
def test_init_refusals(options, message):
    with pytest.raises(InputError, match=message):
        init(**options)
    assert not Path("studies").exists()
