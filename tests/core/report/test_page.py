"""What the page says, what it must not say, and the files beside it."""

import csv
import html
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from cortexlearn import Results, load_results, run_study
from cortexlearn._utils.numbers import number
from cortexlearn.plotting.canvas import fit
from cortexlearn.report import write_report
from cortexlearn.report.glossary import explained
from cortexlearn.report.sections import contrasts
from report_studies import (
    COLUMN,
    CONTRAST,
    CONTROL,
    PATIENT,
    QUICK,
    noise,
    page_text,
    words,
    write_ball,
)

MARKERS = [f"marker ${n}$" for n in range(9)]
TERMS = "obtained\nunder license from The General Hospital Corporation"


def source(results):
    return page_text(results.folder / "report.html")


def section(results, name):
    return words(source(results).split(f'<section id="{name}">')[1].split("</section>")[0])


def table(results, ending):
    [path] = (results.folder / "tables").glob(f"report-*{ending}.csv")
    return pd.read_csv(path, dtype=str)


@pytest.fixture(scope="module")
def nothing(tmp_path_factory):
    groups = ["a", "b", "患者"]
    return noise(tmp_path_factory.mktemp("noise"), MARKERS, groups, contrasts={"all": groups})


def test_the_summary_asks_the_question_and_answers_it_beside_a_brain(full):
    row, said = full.headline.iloc[0], section(full, "summary")
    assert f"Can the {PATIENT} group be told from the {CONTROL} group? Above chance Yes:" in said
    assert f"recognised {row['sensitivity']:.0%} of the {PATIENT} group" in said
    assert f"{row['adjusted_auc']:.3f} AUC (95% interval {row['adjusted_auc_low']:.3f}–" in said
    assert f"19 in {PATIENT} and 21 in {CONTROL}" in said
    assert "Against 19 permutations, p = 0.050" in said
    assert re.search("Leading features: [^.]*(temporal|[Hh]ippocamp|ntorhinal)", said)
    assert "Left, lateral" in said
    assert all(f.message in said for f in full.record.run.findings if f.level == "warning")
    assert "leaky" not in said.lower()


def test_the_chapters_follow_a_paper(full):
    order = re.findall('<section id="([a-z]*)">', source(full))
    assert order == ["summary", "cohort", "results", "drivers", "checks", "methods", "glossary"]


def test_every_figure_and_table_has_a_sentence_and_no_number_is_lacking(full, clinical, nothing):
    for results in (full, clinical, nothing):
        page = source(results)
        captions = re.findall(
            '</b>(.*?)</figcaption>|</summary>\\s*<p class="caption">(.*?)</p>', page
        )
        assert len(captions) == page.count("<figure") + page.count("<table")
        for caption in (words("".join(pair)) for pair in captions):
            assert re.fullmatch(r"[A-Z\d].{15,}\.", caption)
            assert not re.search(r"\bnan\b|None| –[ .,]", caption)


def test_noise_is_not_presented_as_a_finding(nothing):
    said = section(nothing, "summary")
    assert "not shown to be above chance" in said
    assert "marker" not in said
    assert table(nothing, "top-features")["Note"].str.startswith("Not a finding").all()
    for name in ("top-features", "roc-curve", "confusion-matrix"):
        assert "Not a finding" in (nothing.folder / f"figures/all-{name}.svg").read_text("utf-8")


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_confounded_score_names_its_cause_and_no_feature(tmp_path):
    rng, ill = np.random.default_rng(0), np.arange(240) % 2 == 0
    north = np.where(np.arange(240) % 10 < 2, ~ill, ill)
    frame = pd.DataFrame(
        {"marker": 3 * north + rng.normal(size=240), "other": rng.normal(size=240)}
    )
    frame = frame.assign(
        subject=[f"s{n}" for n in frame.index],
        group=np.where(ill, "patient", "control"),
        site=np.where(north, "north", "south"),
    )
    study = {"data": {"label": "group"}, "classifiers": {"nb": {}}, "validation": QUICK}
    study["feature_sets"] = {"blood": ["marker", "other"]}
    said = section(run_study(study, tmp_path, features=frame, jobs=1), "summary")
    assert "Confounded Only through site" in said
    assert "Leading features" not in said


def test_every_part_of_the_designs_is_there(full):
    figures = " ".join(path.name for path in (full.folder / "figures").glob("*.svg"))
    expected = """subject-flow pipelines number-of-features roc-curve confusion-matrix calibration
        decision-curve permutation-test learning-curve audit top-features where-the-signal-is
        importance by-region-and-measure by-hemisphere-and-measure importance-by-classifier
        clearest-differences differences means-thickness means-subcortical"""
    assert [name for name in expected.split() if f"{name}.svg" not in figures] == []
    expected = """table-1 scores comparisons predictive-values covariates-only breakdowns audit
        top-features by-classifier subcortical components hashes tripod"""
    assert all(len(table(full, name)) for name in expected.split())


def test_the_best_pipeline_is_marked_and_failed_fits_are_counted(full):
    nested = full.summary.query("protocol == 'nested' and classifier != 'auto'")
    best = nested.loc[nested["balanced_accuracy"].idxmax(), "classifier"]
    scores = table(full, "scores")
    assert scores["Pipeline"].tolist()[:2] == ["Headline", f"{best} (best)"]
    failed = full.folds.query("classifier == 'flaky' and protocol == 'nested'")["failed_fits"].sum()
    assert failed > 0
    assert f"{failed} fits failed" in section(full, "summary")
    assert scores[scores["Pipeline"].str.startswith("flaky")]["Failed fits"].item() == str(failed)


def test_the_audit_stands_beside_the_nested_score(full):
    shown = table(full, "audit").set_index("Pipeline").loc["nb"]
    stored = full.summary.query("classifier == 'nb'").set_index("protocol")["balanced_accuracy"]
    assert shown["Nested"].startswith(f"{stored['nested']:.1%}")
    assert shown["Leaky (optimistic)"].startswith(f"{stored['leaky']:.1%}")
    assert shown["Leaky on shuffled labels"].startswith(f"{stored['leaky_shuffled']:.1%}")


def test_the_hemispheres_share_all_importance_between_them(full):
    totals = table(full, "by-hemisphere-and-measure").set_index("Side")["Total"].astype(float)
    assert totals.sum() == pytest.approx(100, abs=0.2)
    assert totals["Left"] > 3 * totals["Right"]


def test_the_clearest_differences_rank_cortex_and_deep_structures_together(full):
    both = pd.concat(full.tables[f"{kind}_differences"] for kind in ("group", "subcortical"))
    shown = table(full, "differences").head(5)
    assert shown["t"].tolist() == [f"−{-t:.2f}" for t in both.nsmallest(5, "p_value")["t"]]
    assert ["Left hippocampus, volume", "mm³"] in shown[["Feature", "Unit"]].to_numpy().tolist()


def test_a_map_shows_the_stored_value_of_each_region(full):
    svg = (full.folder / "figures" / "means-thickness.svg").read_text("utf-8")
    means = full.features["rh_insula_thickness"].groupby(full.record.participants["group"]).mean()
    shown = set(re.findall("<title>Right insula, thickness: ([^<]*)", svg))
    assert set(map(html.unescape, shown)) == {f"{v:.2f} mm ({group})" for group, v in means.items()}


def test_table_one_has_every_group_and_the_flow_adds_up(full):
    shown, people = table(full, "table-1").set_index("Variable"), full.record.participants
    assert {f"{PATIENT} (n = 19)", f"'{CONTROL} (n = 21)"} < set(shown)
    assert shown.at["age", "All (n = 40)"].startswith(f"{people['age'].mean():.1f} ± ")
    assert "Of 42 subjects that were found, 40 were analysed" in section(full, "cohort")


def test_a_target_a_stack_and_sides_are_explained(clinical):
    said, row = section(clinical, "summary"), clinical.regression.query("headline").iloc[0]
    assert "Can memory be predicted? Above chance" in said
    assert f"off by {row['mae']:#.3g} on average" in said
    assert "Does imaging add anything to the stack “both”? Yes" in said
    assert "Does clinic add anything to the stack “both”? Yes" not in said
    assert "assumes that the side of the disease is known" in said
    assert "Ipsilateral, lateral" in said
    assert not re.search(r"(Left|Right)(,| insula| hippocampus)", source(clinical))
    assert "That of the patient group differs" in section(clinical, "results")
    assert set(table(clinical, "residuals")["Level"]) >= {"sex: F", "site: north"}


def test_a_target_with_no_label_and_no_anatomy_gets_every_optional_part(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(40, 9)), columns=MARKERS)
    frame = frame.assign(subject=[f"s{n}" for n in frame.index], age=40 + 9 * frame[MARKERS[0]])
    study = {
        "targets": {"age": "age"},
        "selectors": {"ttest": {}},
        "regressors": {"ridge": {"alpha": 1.0}},
        "validation": QUICK | {"permutations": 2, "audit": True, "learning_curve": [0.5, 1.0]},
    }
    results = run_study(study, tmp_path, features=frame, jobs=1)
    curve = results.tables["regression_feature_counts"].query("protocol == 'nested'")
    best = curve.loc[curve["mae"].idxmin(), "n_features"]
    assert f"Mean absolute error is best with {best} features" in section(results, "results")
    for title in ("Permutation test", "Learning curve", "What a leaky protocol would claim"):
        assert title in section(results, "checks")


def test_the_methods_tell_what_ran_and_cite_it(full):
    said = section(full, "methods")
    for expected in ("had 3 stratified folds", "inner loop of 2", "19 permutations", "the seed 0"):
        assert expected in said
    assert re.search("effects of age and sex were regressed.*asymmetry.*mean of 0", said)
    assert "We took the nearest mean, noted in (withheld) (Example Lab, 2020). In “flaky”" in said
    assert f"numpy {full.record.run.versions['numpy']}" in said
    assert not re.search("stack|mirror|ipsilateral|support vector|regression scores", said)

    markdown, bibtex = ((full.folder / f"methods.{end}").read_text() for end in ("md", "bib"))
    prose, listed = markdown.split("## References")
    cited = set(re.findall(r"[(;] ?([A-Z]\w+)[\w .]*, (\d{4})", prose))
    assert {f"{name.lower()}{year}" for name, year in cited} == set(
        re.findall(r"@article{(\w+)", bibtex)
    )
    assert len(cited) == listed.count("https://doi.org/") > 8
    assert r"Means \& 100% \<more\>" in listed
    assert r"title = {{Means \& 100\% <more>}}" in bibtex


def test_no_id_and_no_path_is_in_what_is_sent(full):
    assert re.search("sub-002.*/home/someone", repr(full.run))
    patterns = ("figures/*.svg", "tables/*", "methods.*")
    sent = [path for pattern in patterns for path in full.folder.glob(pattern)]
    for text in (source(full), *(path.read_text("utf-8") for path in sent)):
        assert not re.findall(r"sub-0\d\d|private-folder|/home/|/data/scans|people\.csv", text)


def test_names_stay_text(full):
    markup = source(full)
    for name in (CONTRAST, PATIENT, COLUMN):
        assert name not in markup
        assert name in html.unescape(markup)
    [confusion] = full.folder.glob("figures/*-confusion-matrix.svg")
    assert {PATIENT, CONTROL} <= set(ElementTree.parse(confusion).getroot().itertext())
    for path in full.folder.glob("tables/report-*"):
        cells = [c for row in csv.reader(path.read_text("utf-8-sig").splitlines()) for c in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_each_figure_is_a_file_in_both_formats_and_a_brain_carries_its_terms(full):
    page = (full.folder / "report.html").read_text("utf-8")
    named = re.findall('<figure data-file="([^"]*)"( data-credited)?', page)
    assert len(list(full.folder.glob("figures/*"))) == 2 * len(named) == 2 * page.count("<svg")
    assert page.count(TERMS) == 1
    for name, credited in named:
        text = "".join(ElementTree.parse(full.folder / f"figures/{name}.svg").getroot().itertext())
        with Image.open(full.folder / f"figures/{name}.png") as image:
            assert image.width == 1050
            brain = "Left, lateral" in text or "y = 10 mm" in text
            assert (
                brain
                == bool(credited)
                == (TERMS in text)
                == (TERMS in str(image.text.values()).replace("\\n", "\n"))
            )


def test_the_page_is_the_same_on_workers_and_under_a_users_style(nothing, tmp_path):
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        before = dict(matplotlib.rcParams.copy())
        written = write_report(load_results(nothing.folder), tmp_path, jobs=2)
        assert dict(matplotlib.rcParams.copy()) == before
    assert page_text(written) == source(nothing)
    drawn = [
        {path.name for path in place.glob("figures/*")} for place in (tmp_path, nothing.folder)
    ]
    assert drawn[0] == drawn[1]


def test_a_failure_leaves_the_earlier_report_whole(nothing, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in nothing.folder.rglob("*")}

    before = contents()
    monkeypatch.setattr(contrasts, "_checks", lambda question: (1 / 0 for _ in "x"))
    with pytest.raises(ZeroDivisionError):
        write_report(nothing, nothing.folder)
    assert contents() == before


def test_a_labs_atlas_is_drawn_from_its_files_and_listed_without_them(tmp_path):
    annotation, mesh = map(str, write_ball(tmp_path))
    files = {
        "annotations": {"lh": annotation, "rh": annotation},
        "surfaces": {"lh": mesh, "rh": mesh},
    }
    columns = [f"{side}_{name}_area" for side in ("lh", "rh") for name in ("top", "towards_right")]
    results = noise(tmp_path / "out", columns, report=files)
    assert re.search(r"<title>Right top, area: \d", source(results))
    assert "ball." not in source(results)

    without = page_text(write_report(Results(replace(results.record, outlines={})), tmp_path / "b"))
    assert "Right top, area" in without
    assert "<title>Right top" not in without


def test_importing_the_report_and_the_plotting_loads_nothing_heavy():
    modules = "cortexlearn.report, cortexlearn.plotting"
    code = f"import sys, {modules}; print({{'matplotlib', 'numpy'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@given(st.lists(st.text() | st.sampled_from(["nested", "Folds", "<b>", "AUC", "leaky"])))
def test_explaining_words_leaves_the_text_as_it_was(parts):
    text = " ".join(parts)
    markup = re.sub('<a class="term" href="#term-[a-z-]+">|</a>', "", str(explained(text)))
    assert "<" not in markup
    assert html.unescape(markup) == text


@given(st.text(), st.integers(5, 60))
def test_any_name_makes_a_label_that_fits_and_is_valid_xml(name, width):
    label = fit(name, width)
    assert len(label) <= width
    assert (ElementTree.fromstring(f"<a>{html.escape(label)}</a>").text or "") == label


@given(st.floats(-1e9, 1e9))
def test_a_printed_number_reads_back(value):
    printed = number(value).replace("−", "-").replace(",", "")
    assert float(printed) == pytest.approx(value, rel=0.005)
