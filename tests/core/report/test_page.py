"""What the page says, what it must not say, and the files beside it."""

import csv
import html
import re
import subprocess
import sys
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import matplotlib
import pandas as pd
import pytest
from cortexlearn.report.files import DRAWN
from cortexlearn.report.reading import Study
from cortexlearn.report.sections.features import features
from cortexlearn.report.sections.maps import maps
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cortexlearn import load_results
from cortexlearn._utils.numbers import number
from cortexlearn.plotting.brain import Scale
from cortexlearn.plotting.canvas import fit
from cortexlearn.report import page, write_report
from cortexlearn.report.sections import overview
from cortexlearn.report.sections.cohort import demographics
from report_studies import COLUMN, CONTRAST, CONTROL, PATIENT, noise, write_ball

MARKERS = [f"marker ${n}$" for n in range(9)]


def source(results):
    return (results.folder / "report.html").read_text("utf-8")


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def first_screen(results):
    return words(source(results).split('<section id="summary">')[1].split("</section>")[0])


def table(results, ending):
    [path] = (results.folder / "tables").glob(f"report-*{ending}.csv")
    return pd.read_csv(path, dtype=str)


@pytest.fixture(scope="module")
def nothing(tmp_path_factory):
    groups = ["a", "b", "患者"]
    return noise(tmp_path_factory.mktemp("noise"), MARKERS, groups, contrasts={"all": groups})


def test_the_first_screen_answers_the_question(full):
    row, said = full.headline.iloc[0], first_screen(full)
    assert row["classifier"] == "auto"
    assert f"{row['balanced_accuracy']:.1%} balanced accuracy" in said
    assert f"{100 * row['balanced_accuracy_low']:.1f}–{row['balanced_accuracy_high']:.1%}" in said
    assert f"{PATIENT} (n = 19) against {CONTROL} (n = 21)" in said
    for expected in ("Beats chance", "chance 50.0%", "p = 0.050", "Covariates alone (age, sex)"):
        assert expected in said
    assert re.search("superior temporal|hippocamp|entorhinal|temporal pole", said)
    assert all(finding["message"] in said for finding in full.run["findings"])
    assert "leaky" not in said.lower()


def test_noise_is_not_presented_as_a_finding(nothing):
    said = first_screen(nothing)
    assert "Nothing beats chance" in said
    assert "chance 33.3%" in said
    assert "No permutation test was run" in said
    assert "marker" not in said
    assert "Top features (not a finding)" in words(source(nothing))
    assert "no known place in the brain" in words(source(nothing))


@pytest.mark.parametrize(
    ("permutations", "p", "low", "beats"),
    [
        (99, 0.20, 0.60, False),  # such as a site effect, which permuting within sites keeps
        (99, 0.01, 0.49, True),
        (9, 0.10, 0.60, True),  # nine permutations can never reach 0.05
        (0, float("nan"), 0.60, True),
        (0, float("nan"), 0.50, False),
    ],
)
def test_the_permutation_test_decides_where_it_can(full, permutations, p, low, beats):
    validation = full.run["study"]["validation"] | {"permutations": permutations}
    run = full.run | {"study": full.run["study"] | {"validation": validation}}
    [contrast] = Study(type(full)(replace(full.record, run=run), full.folder)).contrasts
    row = contrast.headline | {"p_value": p, "balanced_accuracy_low": low}
    answer = overview.answer(replace(contrast, headline=row))
    assert answer.beats_chance == bool(answer.leading) == beats


def test_every_part_of_the_designs_is_there(full):
    figures = " ".join(path.name for path in (full.folder / "figures").glob("*.svg"))
    expected = """pipelines feature-counts roc confusion calibration permutations learning-curve
        audit top-features importance importance-subcortical by-region by-hemisphere by-classifier
        best-classifier differences differences-subcortical means-thickness"""
    assert [name for name in expected.split() if f"{name}.svg" not in figures] == []
    expected = """demographics subject-flow scores comparisons predictive-values covariates-only
        breakdowns audit top-features by-classifier subcortical components hashes"""
    assert all(len(table(full, name)) for name in expected.split())


def test_the_audit_stands_beside_the_nested_score(full):
    shown = table(full, "audit").set_index("Classifier").loc["nb"]
    stored = full.summary.query("classifier == 'nb'").set_index("protocol")["balanced_accuracy"]
    assert shown["Nested"].startswith(f"{stored['nested']:.1%}")
    assert shown["Leaky (optimistic)"].startswith(f"{stored['leaky']:.1%}")
    assert shown["Leaky on shuffled labels"].startswith(f"{stored['leaky_shuffled']:.1%}")


def test_failed_fits_are_counted(full):
    failed = full.folds.query("classifier == 'flaky' and protocol == 'nested'")["failed_fits"].sum()
    assert failed > 0
    assert f"{failed} fits failed" in first_screen(full)
    assert table(full, "scores").set_index("Classifier").at["flaky", "Failed fits"] == str(failed)


def test_the_hemispheres_share_all_importance_between_them(full):
    totals = table(full, "by-hemisphere").set_index("Hemisphere")["Total"].astype(float)
    assert totals.sum() == pytest.approx(100, abs=0.2)
    assert totals["Left"] > totals["Right"] > 0


def test_without_importance_a_region_shows_the_mean_size_of_its_patterns(full):
    results = type(full)(full.record, full.folder)
    results.tables = full.tables
    results.importance = full.importance.assign(importance=float("nan"), pattern=-0.4)
    [contrast] = Study(results).contrasts
    blocks = (block for block in features(contrast) if block.name.startswith("importance"))
    for picture in (next(blocks), next(blocks)):  # the cortex, and the sections
        tips = " ".join(map(unquote, picture.figure.axes[0].collections[-1].get_urls()))
        assert set(re.findall(r": (\d\S+)", tips)) == {"0.400"}


def test_a_map_shows_the_stored_value_of_each_region(full):
    svg = (full.folder / "figures" / "means-thickness.svg").read_text("utf-8")
    means = full.features["rh_insula_thickness"].groupby(full.record.participants["group"]).mean()
    shown = set(re.findall("<title>Right insula: ([^<]*)", svg))
    assert shown == {f"{mean:.2f}" for mean in means}


def test_a_long_clinical_sheet_is_cut_to_the_columns_in_use(full):
    people = full.record.participants
    scores = {f"score {n}": people["age"] + n for n in range(20)}
    record = replace(full.record, participants=people.assign(**scores))
    [shown] = demographics(Study(type(full)(record, full.folder)).contrasts[0])
    assert {row["Variable"] for row in shown.rows} == {"", "age", "sex", "site", COLUMN}
    assert "20 more columns" in shown.caption


def test_the_methods_tell_what_ran(full):
    said = words(source(full).split('<section id="methods">')[1])
    for expected in ("stratified 3-fold", "inner stratified 2-fold", "19 permutations", "seed 0"):
        assert expected in said
    assert re.search(r"confounds \(.*\), then asymmetry.*, then zscore", said)
    assert f"numpy {full.run['versions']['numpy']}" in said
    assert full.run["hashes"]["data"] in said


def test_no_id_and_no_path_is_in_what_is_sent(full):
    assert re.search("sub-002.*/home/someone", repr(full.run))
    sent = [*full.folder.glob("figures/*.svg"), *full.folder.glob("tables/report-*")]
    for text in (source(full), *(path.read_text("utf-8") for path in sent)):
        assert not re.findall(r"sub-0\d\d|private-folder|/home/|/data/scans|people\.csv", text)


def test_names_stay_text(full):
    markup = source(full)
    for name in (CONTRAST, PATIENT, COLUMN):
        assert name not in markup
        assert name in html.unescape(markup)
    [confusion] = full.folder.glob("figures/*-confusion.svg")
    assert {PATIENT, CONTROL} <= set(ElementTree.parse(confusion).getroot().itertext())
    for path in full.folder.glob("tables/report-*"):
        cells = [
            cell for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for cell in row
        ]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_each_figure_is_a_file_in_both_formats(full):
    named = re.findall(r'class="file">(figures/[^<]*)', source(full))
    assert (
        len(list(full.folder.glob("figures/*"))) == 2 * len(named) == 2 * source(full).count("<svg")
    )
    for name in named:
        assert ElementTree.parse(full.folder / name).getroot().tag.endswith("svg")
        with Image.open((full.folder / name).with_suffix(".png")) as image:
            assert image.width >= 1000


def test_drawing_again_gives_the_same_page_and_removes_only_its_own_files(nothing, tmp_path):
    (tmp_path / "figures").mkdir()
    for name in ("earlier.svg", "mine.svg"):
        (tmp_path / "figures" / name).write_text("<svg/>")
    (tmp_path / DRAWN).write_text("figures/earlier.svg\n")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(matplotlib.rcParams.copy())
        written = write_report(load_results(nothing.folder), tmp_path)
        assert dict(matplotlib.rcParams.copy()) == before
    assert written.read_text("utf-8") == source(nothing)
    expected = {path.name for path in nothing.folder.glob("figures/*")} | {"mine.svg"}
    assert {path.name for path in tmp_path.glob("figures/*")} == expected


def test_a_failure_leaves_the_earlier_report_whole(nothing, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in nothing.folder.rglob("*")}

    before = contents()
    monkeypatch.setattr(page, "diagnostics", lambda contrast: (1 / 0 for _ in "x"))
    with pytest.raises(ZeroDivisionError):
        write_report(nothing, nothing.folder)
    assert contents() == before


def test_another_atlas_is_drawn_from_its_files_and_as_bars_without_them(tmp_path):
    annotation, mesh = map(str, write_ball(tmp_path))
    files = {
        "annotations": {"lh": annotation, "rh": annotation},
        "surfaces": {"lh": mesh, "rh": mesh},
    }
    columns = [f"{side}_{name}_area" for side in ("lh", "rh") for name in ("top", "G_and_S_front")]
    results = noise(tmp_path / "out", columns, report=files)
    assert re.search(r"<title>Right top: \d", source(results))
    assert "ball." not in source(results)

    without = Study(type(results)(replace(results.record, outlines={})))
    values = pd.DataFrame({"feature": columns, "layer": "", "value": [1, 4, 2, 3]})
    [bars] = maps(without, values, Scale("", "amount"), name="", title="", caption="")
    assert "no outlines for this atlas" in bars.caption
    assert [bar.get_width() for bar in bars.figure.axes[0].patches] == [4, 3, 2, 1]


def test_importing_the_report_loads_nothing_heavy():
    code = "import sys, cortexlearn.report; print({'matplotlib', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(st.text(), st.integers(5, 60))
def test_any_name_makes_a_label_that_fits_and_is_valid_xml(name, width):
    label = fit(name, width)
    assert len(label) <= width
    assert (ElementTree.fromstring(f"<a>{html.escape(label)}</a>").text or "") == label


@given(st.floats(-1e9, 1e9))
def test_a_printed_number_reads_back(value):
    printed = number(value).replace("−", "-").replace(",", "")
    assert float(printed) == pytest.approx(value, rel=0.005)
