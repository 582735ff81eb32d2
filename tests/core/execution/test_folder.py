"""Commands that share a folder with one another, with the user's files, and with older results."""

import json
import os
import shutil
import tempfile
import warnings
from contextlib import chdir, suppress
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from cortexlearn import InputError, load_results, run_study
from cortexlearn.api import run as run_module
from cortexlearn.cli.app import app
from cortexlearn.persistence.folder import publishing_report
from cortexlearn.simulate import simulated_frames
from studies import assert_same_results, make_study, make_table, run, write_study

STORED = Path(__file__).parents[2] / "stored" / "0.1.0"
STUDY = make_study(classifiers={"nb": {}})


def cortex(line):
    app(line.split(), standalone_mode=False)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".work" not in path.parts)
    return {path: path.read_bytes() for path in files}


def draw_quickly(results, folder, jobs):
    with publishing_report(folder) as draft:
        (draft / "figures").mkdir()
        for name in ("report.html", "figures/roc.svg"):
            (draft / name).write_text(results.record.run.model_dump_json())


@pytest.fixture(autouse=True)
def quick_report(monkeypatch):
    monkeypatch.setattr(run_module, "write_report", draw_quickly)


def test_a_run_never_replaces_its_own_source(tmp_path):
    run(make_table(), STUDY, out := tmp_path / "out")
    before = contents(out)
    study = STUDY | {"data": {"exclude": ["s0001"]}}
    with pytest.raises(InputError, match=r"reads features\.parquet"):
        run(
            out / "features.parquet",
            study,
            out,
            participants=make_table().iloc[:, :2],
            overwrite=True,
        )
    assert contents(out) == before


def test_import_never_replaces_a_runs_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_study(write_study(tmp_path, make_table(), STUDY), "out", jobs=1)
    with pytest.raises(InputError, match=r"no record of writing features\.parquet"):
        cortex("import table.csv --out out/features.parquet")


@pytest.mark.parametrize("name", ["report.html", "figures/roc.svg", "tables/roc.csv"])
def test_an_edited_file_is_named_before_anything_is_fitted(tmp_path, monkeypatch, name):
    run(make_table(), STUDY, tmp_path, report=True)
    (tmp_path / name).write_text("edited")
    before = contents(tmp_path)
    monkeypatch.setattr(run_module, "complete", None)
    with pytest.raises(InputError, match=f"{name} changed after"):
        run(make_table(1), STUDY, tmp_path, report=True, overwrite=True)
    assert contents(tmp_path) == before


def test_an_edited_report_outlives_a_run_that_draws_none(tmp_path):
    run(make_table(), STUDY, tmp_path, report=True)
    (tmp_path / "report.html").write_text("edited")
    with pytest.warns(UserWarning, match=r"kept report\.html"):
        run(make_table(), STUDY, tmp_path)
    assert (tmp_path / "report.html").read_text() == "edited"
    assert not (tmp_path / "figures" / "roc.svg").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("private", ["table.csv", "study.toml"])
def test_a_private_source_gives_private_results_and_work(tmp_path, private):
    study = write_study(tmp_path, make_table(), STUDY)
    run_study(study, out := tmp_path / "out", jobs=1)
    (tmp_path / private).chmod(0o600)
    run_study(study, out, jobs=1)
    files = [out / ".work", *filter(Path.is_file, out.rglob("*"))]
    assert [path for path in files if path.stat().st_mode & 0o077] == []


@pytest.mark.parametrize(
    "text", ["[]", "null", '{"format_version": 2}', '{"format_version": "a"}', "[" * 10**5, ""],
    ids=range(6),
)  # fmt: skip
def test_a_run_json_of_the_wrong_shape_is_explained_and_can_be_overwritten(tmp_path, text):
    first = run(make_table(), STUDY, tmp_path)
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(InputError, match=r"run\.json.*damaged"):
        load_results(tmp_path)
    with pytest.raises(InputError, match=r"run\.json.*damaged.*--overwrite"):
        run(make_table(), STUDY, tmp_path)
    with pytest.warns(UserWarning, match="keeps a copy"):
        assert_same_results(first, run(make_table(), STUDY, tmp_path, overwrite=True))
    with ZipFile(tmp_path / "earlier-files-1.zip") as archive:
        assert archive.read("run.json").decode() == text


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(("name", "column"), [("predictions", "score"), ("participants", "group")])
def test_a_stored_frame_that_lacks_a_column_is_named(tmp_path, released, name, column):
    if released:
        shutil.copytree(STORED / "linear", tmp_path, dirs_exist_ok=True)
    else:
        run(make_table(), STUDY, tmp_path)
    file = tmp_path / f"{name}.parquet"
    pd.read_parquet(file).drop(columns=column).to_parquet(file)
    with pytest.raises(InputError, match=f"{name}.parquet.*lacks {column}"):
        load_results(tmp_path)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("seed = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("classifiers.svm." + "a." * 2000 + "b = 1", "nested too deeply"),
        ("seed = " + "9" * 5000, "too large"),
        ("classifiers.svm.C = 0x" + "f" * 5000, "too large"),
    ],
    ids=range(4),
)
def test_a_study_past_the_limits_is_refused(tmp_path, line, cause):
    (tmp_path / "study.toml").write_text(f'data.sources = "table.csv"\n{line}')
    with pytest.raises(InputError, match=cause):
        run_study(tmp_path / "study.toml")


@pytest.fixture
def released(tmp_path):
    """A folder of the release, with a report, and with a table and a figure of the user's."""
    folder = shutil.copytree(STORED / "default", tmp_path / "out", copy_function=shutil.copy)
    (folder / "figures").mkdir()
    (folder / ".drawn").write_text("figures/old.svg\ntables/report-old.csv\n")
    for name in ("figures/old.svg", "tables/report-old.csv", "report.html"):
        (folder / name).write_text("old")
    for name in ("figures/mine.svg", "tables/mine.csv"):
        (folder / name).write_text("mine")
    return folder


def test_redrawing_released_results_replaces_their_tables_and_keeps_a_copy(released):
    before = contents(released)
    with pytest.warns(UserWarning, match="keeps a copy"):
        cortex(f"report {released}")
    after = contents(released)
    changed = {p.relative_to(released).as_posix() for p in before if before[p] != after.get(p)}
    assert {"tables/demographics.csv", "tables/report-old.csv", "figures/old.svg"} <= changed
    assert not changed & {"run.json", "participants.parquet", "tables/mine.csv", "figures/mine.svg"}
    with ZipFile(released / "earlier-files-1.zip") as archive:
        assert all(archive.read(name) == before[released / name] for name in changed)
    cortex(f"report {released}")
    assert contents(released) == after


def test_a_released_report_that_was_edited_later_is_not_replaced(released):
    later = (released / "report.html").stat().st_mtime + 3600
    os.utime(released / "report.html", (later, later))
    with pytest.warns(UserWarning), pytest.raises(InputError, match=r"report\.html changed after"):
        cortex(f"report {released}")
    assert (released / "report.html").read_text() == "old"


def test_the_released_study_runs_again_in_its_folder(released):
    stored = json.loads((released / "run.json").read_text())["study"]
    features, participants = (
        STORED / "default" / f"{n}.parquet" for n in ("features", "participants")
    )
    study = {"validation": stored["validation"], "seed": stored["seed"]}
    with pytest.warns(UserWarning, match="keeps a copy"):
        run(features, study, released, participants=participants)
    assert load_results(released).record.run.format_version > 1
    assert (released / "tables" / "mine.csv").exists() and not (released / "report.html").exists()


@pytest.fixture
def mapped(tmp_path, monkeypatch):
    """Gives the results of a command, on a study with every section and some of them changed."""
    monkeypatch.chdir(tmp_path)
    features, participants, _ = simulated_frames(groups={"patient": 12, "control": 12})
    table = participants.merge(features.filter(regex="subject|^lh_.*thickness"))
    table["hand"] = ["left", "right"] * 12
    table.loc[0, "group"] = None  # prediction leaves this scan out, and maps alone need not
    study = STUDY | {
        "columns": {"band": {"from": "age", "bins": [40]}},
        "contrasts": {"ill": ["patient", "control"]},
        "maps": {"ill": {"contrast": "ill", "correction": "max-t", "permutations": 25}},
    }

    def command(name, **changes):
        write_study(tmp_path, table, study | changes)
        cortex(f"{name} study.toml --out out --jobs 1")
        return load_results("out")

    return command


@pytest.mark.parametrize("order", [("maps", "run"), ("run", "maps")], ids=" then ".join)
def test_maps_and_run_share_a_folder(mapped, order):
    first = mapped(order[0])
    assert first.predictions.empty == (order[0] == "maps")
    files = set(contents(Path("out")))
    both = mapped(order[1])
    assert len(both.predictions) == 23 and files <= set(contents(Path("out")))
    pd.testing.assert_frame_equal(first.tables["region_maps"], both.tables["region_maps"])


def test_every_section_may_grow_and_none_may_change(mapped):
    mapped("run")
    ill = {"contrast": "ill", "correction": "max-t"}
    for named, change in {
        "columns in use": {"data": {"sources": "table.csv", "site": "hand"}},
        "the data": {"data": {"sources": "table.csv", "where": {"age": {"min": 30}}}},
        "maps.ill": {"maps": {"ill": ill | {"permutations": 20}}},
        "maps.ill.": {"maps": {}},
        "columns.band": {"columns": {"band": {"from": "age", "bins": [50]}}},
        "the columns in use": {
            "groups": {"patient": {"group": "control"}, "control": {"group": "patient"}}
        },
    }.items():
        with pytest.raises(InputError, match=f"different study.*{named}"):
            mapped("run", **change)
    maps = {"ill": ill | {"permutations": 30}, "age": {"slope": "age", "correction": "fdr"}}
    grown = mapped("run", maps=maps, report={"describe": ["band", "hand"]})
    assert set(grown.tables["region_maps"]["map"]) == {"ill", "age"}


def test_findings_warn_in_python_and_are_printed_once_by_the_command(tmp_path, capsys):
    table = make_table()
    table["age"] = 30.0 + table.index % 7 + 20 * (table["group"] == "patient")
    study = write_study(tmp_path, table, STUDY)
    with pytest.warns(UserWarning) as caught:
        found = run_study(study, jobs=1).record.run.findings
    expected = [str(finding) for finding in found if finding.level == "warning"]
    assert "age" in " ".join(expected) and [str(w.message) for w in caught] == expected
    assert {warning.filename for warning in caught} == {__file__}
    with warnings.catch_warnings(action="error", category=UserWarning):
        cortex(f"run {study} --out {tmp_path / 'out'} --jobs 1")
    printed = "".join(capsys.readouterr())
    assert {printed.count(message) for message in expected} == {1}


FILES = st.sampled_from(
    [
        *("table.csv", "study.toml", "new.csv", "new_validation.csv", "features.parquet"),
        *("run.json", "summary.csv", "report.html", "figures/roc.svg", "figures/mine.svg"),
        *("tables/roc.csv", "tables/mine.csv", "models/01-patient_vs_control.json"),
    ]
)
STEPS = st.one_of(
    st.builds(
        "run study.toml --out . --jobs 1 {}".format,
        st.sampled_from(["", "--overwrite", "--no-report"]),
    ),
    st.sampled_from(["report .", "run other.toml --out . --jobs 1 --overwrite"]),
    st.builds(
        "{} {} --out {}".format,
        st.sampled_from(["import", "init", "predict ."]),
        st.sampled_from(["table.csv", "features.parquet"]),
        st.just("new.csv") | FILES,
    ),
    st.tuples(st.sampled_from(["edit", "edit", "delete"]), FILES),
)


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=15, phases=[Phase.generate])  # shrinking would take minutes
@given(st.booleans(), st.lists(STEPS, min_size=4, max_size=9))
def test_no_sequence_of_commands_changes_a_file_of_the_users(has_results, steps):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        table = make_table(rows=24, columns=3)
        other = STUDY | {"seed": 1, "contrasts": {"other": ["control", "patient"]}}
        write_study(Path(), table, other).rename("other.toml")
        write_study(Path(), table, STUDY)
        users = contents(Path())
        if has_results:
            cortex("run study.toml --out . --jobs 1")
        for step in steps:
            if isinstance(step, str):
                with suppress(InputError):
                    cortex(step)
            elif step[0] == "edit":
                (path := Path(step[1])).parent.mkdir(exist_ok=True)
                users[path] = (path.read_bytes() if path.exists() else b"mine") + b"\n"
                path.write_bytes(users[path])
            elif step[1] not in ("table.csv", "study.toml"):
                Path(step[1]).unlink(missing_ok=True)
                users.pop(Path(step[1]), None)
            for path, content in list(users.items()):
                if (
                    path.name == "run.json"
                    and "--overwrite" in step
                    and content.startswith(b"mine")
                ):
                    if not path.exists() or path.read_bytes() != content:  # damaged, so archived
                        with ZipFile(max(Path().glob("earlier-files-*.zip"))) as archive:
                            assert archive.read("run.json") == users.pop(path)
                else:
                    assert path.read_bytes() == content, (step, path)
