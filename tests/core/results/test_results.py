import csv
import dataclasses
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cortexlearn.io.spreadsheet import as_written, write_csv
from cortexlearn.persistence.record import KEYS
from cortexlearn.results import Results
from made_records import SVM, make_record

LEAKY = (*SVM[:3], "leaky")
GRID = [LEAKY, SVM, ("all", "ttest", "lda", "nested"), ("auto", "auto", "auto", "nested")]


def full_record(**options):
    record = make_record(cells=GRID, **options)
    nested = record.predictions.query("protocol == 'nested'")
    keys = nested[KEYS].drop_duplicates()
    shuffles = pd.DataFrame({"permutation": [1, 2, 3], "balanced_accuracy": [0.4, 0.5, 1.0]})
    return dataclasses.replace(
        record,
        permutations=keys.merge(shuffles, how="cross"),
        learning=keys.assign(fraction=0.5),
        baseline=nested.query("classifier == 'svm'"),
    )


def test_the_summary_has_each_cell_with_its_test_and_marks():
    summary = Results(full_record()).summary
    assert list(summary[KEYS[1:]].itertuples(index=False, name=None)) == GRID
    assert summary["optimistic"].tolist() == [True, False, False, False]
    assert summary["headline"].tolist() == [False, False, False, True]
    assert summary["p_value"].tolist() == pytest.approx([np.nan, 0.5, 0.5, 0.5], nan_ok=True)
    assert summary[["n", "n_features", "failed_fits"]].iloc[0].tolist() == [60, 2, 8]


def test_a_lone_nested_pipeline_is_the_headline():
    headline = Results(make_record(cells=[LEAKY, SVM])).headline
    assert headline["protocol"].tolist() == ["nested"] and headline["p_value"].isna().all()


@pytest.mark.parametrize("contrast", ["main", "1", "NA", "=1+1", "'=x", "-a, b"])
def test_stored_statistics_are_read_back_unchanged(tmp_path, contrast):
    results = Results(make_record(contrast=contrast))
    results.write_statistics(tmp_path)
    emptied = dataclasses.replace(results.record, predictions=None, selections=None)
    stored = Results(emptied, tmp_path)
    pd.testing.assert_frame_equal(stored.summary, results.summary, rtol=1e-12)
    pd.testing.assert_frame_equal(stored.importance, results.importance)


def test_tables_are_documented_marked_and_free_of_ids(tmp_path):
    results = Results(full_record(scans=2))
    results.write_statistics(tmp_path)
    manual = (Path(__file__).parents[3] / "docs" / "statistics.md").read_text(encoding="utf-8")
    documented = re.findall(
        r"^\| `(\w+)` \|", manual.split("### `tables/`")[1].split("\n## ")[0], re.M
    )
    assert sorted(path.stem for path in (tmp_path / "tables").iterdir()) == sorted(documented)
    for name, table in results.tables.items():
        assert not re.search(r"sub-|person-", (tmp_path / "tables" / f"{name}.csv").read_text())
        if "protocol" in table and (leaky := table["protocol"] == "leaky").any():
            assert table["optimistic"].equals(leaky)
        if name not in ("feature_counts", "learning_curve"):
            stems = {re.sub(r"_(low|high|b)$", "", column) for column in table}
            assert [s for s in stems if f"`{s}`" not in manual and f"`{s}_a`" not in manual] == []


def test_displays_show_the_headline_and_escape_names():
    results = Results(full_record(contrast="<script>"))
    assert f"{results.headline['auc'].item():.3f}" in repr(results) and "svm" not in repr(results)
    assert "&lt;script&gt;" in results._repr_html_() and "<script>" not in results._repr_html_()


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path, dtype):
    texts = ["=A1", "+a", "-b", "@c", " =d", "\t1", "a\r=1", "-1.5", "plain", None]
    frame = pd.DataFrame({"=name": pd.Series(texts, dtype=dtype), "number": -0.25})
    before = frame.copy()
    write_csv(frame, tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(newline="", encoding="utf-8") as file:
        written, numbers = zip(*csv.reader(file), strict=True)
    assert written == ("'=name", *(f"'{text}" for text in texts[:6]), *texts[6:9], "")
    assert set(numbers[1:]) == {"-0.25"}
    pd.testing.assert_frame_equal(frame, before)


@given(text=st.text("'=-+ a1", min_size=1, max_size=4))
def test_written_text_can_be_recovered(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    write_csv(pd.DataFrame({"name": [text], "n": 1}), path)
    assert pd.read_csv(path, converters={"name": as_written})["name"].item() == text
