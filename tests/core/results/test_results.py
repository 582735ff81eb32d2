import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cortexlearn.io.spreadsheet import write_csv
from cortexlearn.record.cells import KEYS
from cortexlearn.results import Results
from made_records import SVM, make_record

LEAKY = (*SVM[:3], "leaky")
GRID = [LEAKY, SVM, ("all", "ttest", "lda", "nested"), ("auto", "auto", "auto", "nested")]


def full_record(**options):
    record = make_record(cells=GRID, **options)
    nested = record.frames["predictions"].query("protocol == 'nested'")
    keys = nested[KEYS].drop_duplicates()
    shuffles = pd.DataFrame({"permutation": [1, 2, 3], "balanced_accuracy": [0.4, 0.5, 1.0]})
    return record.extended(
        {
            "permutations": keys.merge(shuffles, how="cross"),
            "learning": keys.assign(fraction=0.5),
            "baseline": nested.query("classifier == 'svm'"),
        }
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


def test_tables_are_documented_marked_and_free_of_ids(tmp_path):
    results = Results(full_record(scans=2))
    results.write_statistics(tmp_path)
    manual = (Path(__file__).parents[3] / "docs" / "statistics.md").read_text(encoding="utf-8")
    documented = re.findall(
        r"^\| `(\w+)` \|", manual.split("### `tables/`")[1].split("\n## ")[0], re.M
    )
    assert {path.stem for path in (tmp_path / "tables").iterdir()} <= set(documented)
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
