"""The page's title, and the line beneath it."""

from __future__ import annotations

from cortexlearn._utils.numbers import series
from cortexlearn._utils.phrases import counted, listing
from cortexlearn.anatomy.labels import capitalised
from cortexlearn.plotting.lookup import questions, records, table_of
from cortexlearn.results import Results
from cortexlearn.statistics.verdicts import Verdict


def heading(results: Results) -> tuple[str, str]:
    """What was studied, and how many of the study's predictions succeeded."""
    run, asked = results.record.run, questions(results)
    named = [name for contrast in run.contrasts.values() for name in contrast.classes[:-1]]
    classes = list(dict.fromkeys(named + [c.classes[-1] for c in run.contrasts.values()]))
    aims = [f"telling apart {series(classes) if len(classes) <= 5 else listing(classes, 4)}"]
    aims = aims * bool(classes) + [f"predicting {series(run.targets)}"] * bool(run.targets)
    size = next(
        s["n"] for s in records(table_of(results, "subject_flow")) if s["stage"] == "cohort"
    )
    title = f"{capitalised(', and '.join(aims) or 'brain measures')}: a study of"
    title += f" {counted(size, 'scan')}"
    if not asked:
        return title, "Nothing is predicted in this study."
    above = sum(question.headline.verdict is Verdict.ABOVE_CHANCE for question in asked)
    if len(asked) == 1:
        outcome = f"The prediction is {'' if above else 'not shown to be '}above chance."
    else:
        share = {0: "None of the", len(asked): "Each of the"}.get(above, f"{above} of the")
        verb = "are" if 1 < above < len(asked) else "is"
        outcome = f"{share} {len(asked)} predictions {verb} shown to be above chance."
    return title, (
        f"{outcome} Scores are nested, so each comes from people whom the model had not seen."
        " Dotted words are explained when you point at them."
    )
