import hashlib
import json
from itertools import permutations

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cortexlearn import (
    ComponentError,
    Feature,
    FeatureTable,
    InputError,
    Loader,
    read_text,
)
from cortexlearn.dataset.sources.reader import read_sources
from cortexlearn.io import limits
from cortexlearn.plugin.catalogue import load_catalogue
from datafiles import load, write


def frame(*columns):
    values = [150.5, 225.25, 350.5, 200.0, 950.5, 400.0]
    return pd.DataFrame({"subject": list("abcdef"), **dict.fromkeys(columns, values)})


def test_merging_keeps_the_more_precise_value_in_any_order(tmp_path):
    texts = ["id,eTIV\na,1.42043e+06\n", "id,ICV,f\na,1420434.25,1\n", "id,f\nb,2\n"]
    paths = [write(tmp_path / f"{n}.csv", text) for n, text in enumerate(texts)]
    for order in permutations(paths):
        assert load(*order).frame.fillna(0).to_numpy().tolist() == [[1420434.25, 1], [0, 2]]
    with pytest.raises(InputError, match=r"subject b, column 'f'.* 2 in .*2\.csv, but 2\.5 in .*x"):
        load(*paths, write(tmp_path / "x", "id,f\nb,2.5\n"))


@pytest.mark.parametrize(
    ("ids", "message"),
    [(["7", "123"], "'007' in one source seems to be '7'"), (["x", "y"], "share no id")],
)
def test_sources_whose_ids_do_not_join_are_refused(ids, message):
    left = pd.DataFrame({"id": ["007", "123"], "lh_cuneus_area": [900, 800]})
    with pytest.raises(InputError, match=message):
        load(left, pd.DataFrame({"id": ids, "rh_cuneus_area": [700, 600]}))


def test_sessions_tell_rows_apart(tmp_path):
    text = "participant_id\tsession_id\tf\nsub-1\tses-a\t1\nsub-1\tses-b\t2\n"
    table = load(write(tmp_path / "t.tsv", text))
    assert table.frame["person"].to_dict() == {"sub-1_ses-a": "sub-1", "sub-1_ses-b": "sub-1"}


def test_the_stored_table_keeps_all_and_refuses_a_newer_format(tmp_path):
    source, path = tmp_path / "t.csv", tmp_path / "t.parquet"
    frame("lh_cuneus_area", "MMSE").assign(site=["x", None] * 3).to_csv(source, index=False)
    table = load(source, exclude=["c"])
    table.write(path)
    stored = FeatureTable.read(path)
    pd.testing.assert_frame_equal(stored.frame, table.frame)
    assert (stored.features, stored.findings) == (table.features, table.findings)
    assert [exclusion.subject for exclusion in load(path).exclusions] == ["c"]
    assert stored.sources == {"t.csv": hashlib.sha256(source.read_bytes()).hexdigest()}
    newer = {"cortexlearn": json.dumps({"format_version": 2})}
    pq.write_table(pq.ParquetFile(path).read().replace_schema_metadata(newer), path)
    with pytest.raises(InputError, match="format version 2"):
        load(path)


def test_a_labs_loader(tmp_path):
    def read(target):
        loader = Loader("lab", target, recognises=lambda path: path.suffix == ".lab")
        return read_sources(write(tmp_path / "a.lab", "x,y"), catalogue=load_catalogue([loader]))

    table = read(lambda path: frame("L_cuneus_surfavg"))
    assert table.features["lh_cuneus_area"].unit == "mm^2"
    assert [entry.name for entry in table.loaders] == ["lab"]
    by_hand = pd.DataFrame({"count": [4, 9], "L_cuneus_surfavg": [800, 900]}, index=[10, 2])
    table = read(lambda path: FeatureTable(by_hand, {"count": Feature("count", measure="fibres")}))
    assert table.frame.loc["2"].to_dict() == {"count": 9.0, "lh_cuneus_area": 900.0}
    assert table.named("other") == ["count"]
    for faulty in (lambda path: 1 / 0, lambda path: None):
        with pytest.raises(ComponentError, match="'lab'"):
            read(faulty)


def test_what_is_not_there(tmp_path):
    write(tmp_path / "table.csv", "id,f\na,1\n")
    (tmp_path / "empty").mkdir()
    for source, message in [
        ("tabel.csv", r"does not exist\. Did you mean 'table\.csv'"),
        ("*.tsv", "no file matches"),
        ("empty", "no FreeSurfer subjects and no tables"),
    ]:
        with pytest.raises(InputError, match=message):
            load(source, base=tmp_path)
    with pytest.raises(InputError, match="`exclude` names 'b'"):
        load("table.csv", base=tmp_path, exclude=["b"])


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("method", ["to_csv", "to_parquet", "to_excel"])
def test_limits(tmp_path, monkeypatch, limit, method):
    getattr(frame("f", "g", "h"), method)(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="past the limit"):
        load(tmp_path / "t.xlsx")


@given(
    st.text('ab,;"#\t\n1.2 éüß’€µ', min_size=1),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
@settings(max_examples=100)
@example("id,f\na,−3 ж\n", "utf-8")
def test_text_survives_its_encoding(tmp_path_factory, text, encoding):
    text = f"Zoë {text}"
    assert read_text(write(tmp_path_factory.getbasetemp() / "text", text, encoding)) == text


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("contrôle", "cp1252"),
        ("São Paulo", "cp1252"),
        ("männlich", "cp1252"),
        ("Århus", "cp1252"),
        ("témoin", "utf-16"),
    ],
)
def test_labels_survive_the_code_pages_of_spreadsheets(tmp_path, label, encoding):
    text = "id;group;age\n" + "".join(f"s{n};{label};{20 + n}\n" for n in range(12))
    assert read_text(write(tmp_path / "t.csv", text, encoding)) == text


@pytest.mark.parametrize(
    "about",
    [
        "[]",
        "{",
        '{"format_version": "one"}',
        '{"format_version": 1}',
        '{"format_version": 1, "features": [7], "sources": {}, "exclusions": [], "findings": []}',
        '{"format_version": 1, "features": [], "sources": [], "exclusions": [], "findings": []}',
        '{"format_version": 1, "features": [{"name": "f", "role": "boss"}], "sources": {}, '
        '"exclusions": [], "findings": []}',
    ],
)
def test_stored_metadata_of_the_wrong_shape_is_explained(tmp_path, about):
    table = pa.table({"subject": ["a"], "f": [1.0]}, metadata={"cortexlearn": about})
    pq.write_table(table, tmp_path / "t.parquet")
    with pytest.raises(InputError, match=r"t\.parquet: the feature table's metadata is damaged"):
        load(tmp_path / "t.parquet")


def test_a_folder_or_glob_passes_over_the_systems_files(tmp_path):
    frame("lh_cuneus_area").to_csv(tmp_path / "lh.csv", index=False)
    for name in ("._lh.csv", ".DS_Store", "Thumbs.db", "~$lh.xlsx", "desktop.ini"):
        (tmp_path / name).write_bytes(b"\xd0\xcf\x11\xe0\0\0")
    for source in (tmp_path, f"{tmp_path}/*"):
        table = load(source)
        assert (list(table.features), table.paths) == (["lh_cuneus_area"], (tmp_path / "lh.csv",))


def test_the_rows_of_a_table_that_is_passed_over_are_listed(tmp_path):
    frame("lh_cuneus_area").to_csv(tmp_path / "lh.csv", index=False)
    write(tmp_path / "waiting.csv", "id,age\nx,30\n")
    assert [exclusion.subject for exclusion in load(tmp_path).exclusions] == ["x"]
