"""Writes a page for each new scan. The template and the brain outlines are made once for all."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import jinja2
import numpy as np
import pandas as pd

from cortexlearn._utils.numbers import number, series
from cortexlearn._utils.phrases import counted
from cortexlearn.analyses.norms.covariates import Covariates
from cortexlearn.analyses.norms.saved import SavedNorms
from cortexlearn.dataset.checks.balance import surface_holes
from cortexlearn.execution.fingerprints import versions
from cortexlearn.io.output import Output
from cortexlearn.persistence.models.model import Model
from cortexlearn.persistence.models.new_subjects import NewSubjects
from cortexlearn.persistence.models.plausibility import Plausibility
from cortexlearn.persistence.models.status import Status
from cortexlearn.plotting.export import freesurfer_terms
from cortexlearn.plotting.lookup import Row, records
from cortexlearn.report.person import Pages
from cortexlearn.report.person.answers import stated_answer
from cortexlearn.report.person.deviations import Deviations

MOST_ANSWERS = 4  # that fit on the sheet
_PLAIN_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)\b)\w[\w.-]{0,99}", re.I | re.A)


def write_pages(
    pages: Pages, subjects: pd.DataFrame, folder: Path, reads: Collection[Path]
) -> list[Path]:
    """Pages of other people that are in the folder already stay there."""
    ids = pages.new.table.frame.index.tolist()
    names, output = file_names(ids), Output(folder, "pages", reads)
    with output.publishing(outdates=lambda name: False) as draft:
        for name, html in zip(names, _render(pages, subjects), strict=True):
            (draft / name).write_text(html, "utf-8")
    return [folder / name for name in names]


def file_names(ids: Sequence[str]) -> list[str]:
    """`ID.html`, or for an id that some file system would refuse or confuse, a name with a hash."""
    twins = pd.Index([own.casefold() for own in ids]).duplicated(keep=False)
    return [
        f"{own}.html"
        if _PLAIN_NAME.fullmatch(own) and not twin
        else f"{re.sub('[^A-Za-z0-9]+', '_', own)[:60]}_{_short_hash(own)}.html"
        for own, twin in zip(ids, twins, strict=True)
    ]


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:10]


def _render(pages: Pages, subjects: pd.DataFrame) -> Iterator[str]:
    template = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("page.html")
    dataset = pages.new.dataset(pages.models[0].cohort)
    people, ids = Covariates.read(dataset, None), dataset.participants.index
    holes = surface_holes(dataset, np.arange(len(ids)))
    models = [model for model in pages.models if isinstance(model, Model)]
    norms = next((model for model in pages.models if isinstance(model, SavedNorms)), None)
    deviations = norms and Deviations(norms.norms, norms.assess(pages.new))
    checks = [own.plausibility for m in pages.models for own in m.inputs if own.plausibility]
    rows_of = subjects.groupby("subject").indices
    for scan, subject in enumerate(ids):
        rows = records(subjects.iloc[rows_of[subject]])
        answers = [stated_answer(m, row) for m, row in zip(models, rows, strict=False)]
        said = [row[key] for row in rows for key in row if key.endswith(("status", "caution"))]
        statuses = {Status(text) for text in said if pd.notna(text)}
        yield template.render(
            subject=subject,
            facts=_facts(people, scan),
            quality=[
                *_measures(statuses, rows, checks),
                _holes(np.nan if holes is None else holes[scan], norms.holes if norms else None),
                *_provenance(pages.new, rows),
            ],
            answers=answers[:MOST_ANSWERS],
            more_answers=len(answers[MOST_ANSWERS:]),
            prevalence=pages.prevalence,
            norms=deviations and deviations.of(scan),
            version=versions()["cortexlearn"],
            terms=freesurfer_terms(),
        )


def _facts(people: Covariates, scan: int) -> list[str]:
    age, sex, site = people.age[scan], people.sex[scan], people.site[scan]
    return [
        "Age not given" if np.isnan(age) else f"Age {round(age, 1):g}",
        f"sex {sex}" if sex else "sex not given",
        *[f"site {site}"] * bool(site),
    ]


def _measures(
    statuses: Collection[Status], rows: Sequence[Row], checks: Sequence[Plausibility]
) -> Iterator[tuple[str, bool]]:
    """Sentences on the scan, each with whether it is a caution."""
    if spoilt := sorted(status.partition(": ")[2] for status in statuses if status.is_spoilt):
        yield f"The measures are spoilt: {series(spoilt)}.", True
    elif Status.FAR in statuses:
        yield "The measures are far from any in the study: inspect the reconstruction.", True
    elif checks:
        swaps = ["swapped hemispheres"] * any(check.handedness for check in checks)
        yield f"No sign of {series(['wrong units', *swaps, 'an empty hemisphere'], 'or')}.", False
    if missing := max(row.get("missing_features", 0) for row in rows):
        yield f"The model lacks {counted(missing, 'value')}.", False


def _holes(count: float, reference: tuple[int, int] | None) -> tuple[str, bool]:
    if np.isnan(count):
        return "Image quality is unknown, as there is no count of surface holes.", False
    text = f"Surface holes, a sign of motion or noise: {number(count)}"
    if reference is None:
        return f"{text}.", False
    median, usual = reference
    text += f" (typically {median:,} in the reference group, and up to {usual:,} in 19 of 20)."
    return text + " A poor scan can itself give extreme values." * bool(
        count > usual
    ), count > usual


def _provenance(new: NewSubjects, rows: Sequence[Row]) -> Iterator[tuple[str, bool]]:
    doubts = {row[key] for row in rows for key in row if key.endswith("caution")}
    if reasons := sorted(filter(pd.notna, doubts)):
        yield f"This page may well be wrong, as a check was overruled ({series(reasons)}).", True
    elif new.corrections and any(row["status"] == Status.OK for row in rows):
        yield "A new scanner is allowed for by its own healthy people.", False
    if any(row.get("in_training") for row in rows):
        yield "The model was trained on this person, so its answer is no test.", True
    if any(row.get("used_as_control") for row in rows):
        yield "This person was one of the local controls, and so was taken to be healthy.", True
