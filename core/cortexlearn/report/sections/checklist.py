"""The TRIPOD+AI checklist: where the page answers each item, and what is left to the author."""

from __future__ import annotations

from collections.abc import Iterator

from cortexlearn.plotting.lookup import questions
from cortexlearn.report.blocks import Chapter, Item, Part, Table
from cortexlearn.report.references import TRIPOD
from cortexlearn.results import Results

NOWHERE = "Only the author can answer"


def contents(results: Results) -> Iterator[Item]:
    """The checklist, if the study predicts anything."""
    if not questions(results):
        return
    rows = [
        {"Item": f"{number}. {topic}", "On this page": where or NOWHERE, "For the author": left}
        for number, (topic, where, left) in enumerate(_items(results), 1)
    ]
    own = sum(row["On this page"] == NOWHERE for row in rows)
    caption = (
        f"The page answers {len(rows) - own} of the {len(rows)} items in whole or in part, and"
        f" {own} are the author's alone. The topics are those of TRIPOD+AI ({TRIPOD.short},"
        f" doi:{TRIPOD.doi}), which gives their full wording."
    )
    table = Table("tripod", "The items", caption, rows, 3, folded=True)
    yield Part(Chapter.METHODS, "TRIPOD+AI checklist", [table])


def _items(results: Results) -> list[tuple[str, str, str]]:
    classes, tables = bool(results.record.run.contrasts), results.tables
    subgroups = "breakdowns" in tables or "regression_residuals" in tables
    within = "Scores or errors within subgroups" * subgroups
    return [
        ("Title", "", "Name the population, the outcome and the kind of study"),
        ("Abstract", "Summary", "The aim and the setting"),
        ("Background", "", "The clinical context, and who would use the model"),
        ("Objectives", "The summary's questions", "Whether a model is developed or evaluated"),
        ("Data", "Methods: Measures", "Sources, dates, scanners and FreeSurfer's version"),
        ("Participants", "Methods: Participants", "Setting, eligibility and treatments"),
        ("Data preparation", "Methods: Preprocessing; Checks", "Quality control before this run"),
        ("Outcome", "Methods: Participants", "How and when it was assessed, and any blinding"),
        ("Predictors", "Methods: Measures", "Why they were chosen, and when they were measured"),
        ("Sample size", "", "How the size was arrived at"),
        ("Missing data", "Cohort: Subject flow, Missing values", "Why values are missing"),
        ("Analytical methods", "Methods: Models, Validation, Statistics", ""),
        ("Class imbalance", "Components: class_weight" if classes else "Does not apply", ""),
        ("Fairness", within, "Which groups matter, and what was done for them"),
        ("Model output", "Checks: Calibration" if classes else "Results", "Any clinical threshold"),
        ("Training and evaluation", "Methods: Validation", "How any external cohort differs"),
        ("Ethical approval", "", "The committee, and consent"),
        (
            "Open science",
            "Methods: Software",
            "Funding, conflicts, protocol, registration, sharing",
        ),
        ("Patient and public involvement", "", "Any involvement, or that there was none"),
        ("Participants (results)", "Cohort: Table 1, Subject flow", ""),
        ("Model development", "Summary; Cohort: Subject flow", ""),
        ("Model specification", "The results folder's models/", "How others can obtain it"),
        ("Model performance", "Results; Checks", ""),
        ("Model updating", "", "Any updating. This run made none"),
        ("Interpretation", "", "What the results mean beside other studies"),
        ("Limitations", "The summary's warnings, if any", "Bias, and how far the results carry"),
        ("Usability", "", "Handling of poor scans, expertise needed, and next steps"),
    ]
