"""The methods' sentences for the steps, selectors and estimators, which each component supplies."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from string import Template
from typing import Any

from cortexlearn._utils.citations import Citation
from cortexlearn._utils.numbers import series
from cortexlearn.record.run import ComponentInfo
from cortexlearn.results import Results

MOST_VALUES = 12
_TUNED = ("classifier", "regressor")  # in which a list is a grid
SECTIONS = {
    "preprocessor": "preprocess",
    "selector": "selectors",
    "classifier": "classifiers",
    "regressor": "regressors",
}


def sections(results: Results, kind: str) -> Iterator[tuple[str, ComponentInfo, dict[str, Any]]]:
    """Each method of a kind that the study ran: its name there, its component and its options."""
    run = results.record.run
    known = {
        name: part
        for part in run.components
        for name in (part.name, f"{part.distribution}:{part.name}")
        if part.kind == kind
    }
    for name, options in (getattr(run.study, SECTIONS[kind]) or {}).items():
        if part := known.get(options.get("use", name)):
            idle = ("use", "search", "patience") if options.get("search") == "prefix" else ("use",)
            yield name, part, {k: v for k, v in options.items() if k not in idle and v is not None}


def spelt(results: Results, value: Any, last: str = "and") -> str:
    """A setting as text. A plugin's options may name files or subjects, so those are withheld."""
    if isinstance(value, Mapping):
        return series(f"{spelt(results, k)}: {spelt(results, item)}" for k, item in value.items())
    if isinstance(value, list | tuple):
        texts = [spelt(results, item) for item in value]
        many = len(texts) > MOST_VALUES
        return (
            f"{len(texts)} values from {texts[0]} to {texts[-1]}" if many else series(texts, last)
        )
    if isinstance(value, str):
        private = "/" in value or "\\" in value or value in results.features.index
        return "(withheld)" if private else value
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()


def described(results: Results, kind: str) -> Iterator[str | Citation]:
    """Each method's own sentences and citations, and what was tuned in it or sets it apart."""
    methods, tuned = list(sections(results, kind)), kind in _TUNED
    if len(methods) > 1 and kind != "preprocessor":
        yield f"We compared {len(methods)} {kind}s."
    for name, part, options in methods:
        twins = [other for _, same, other in methods if same is part]
        if options is twins[0]:
            values: dict[str, list[str]] = {}
            for key, value in (pair for twin in twins for pair in twin.items()):
                if value is not False and value not in ([], ""):
                    values.setdefault(key, []).append(
                        spelt(results, value, "or" if tuned else "and")
                    )
            yield _sentences(part, {k: series(dict.fromkeys(v), "or") for k, v in values.items()})
            yield from part.citations
        grid = {key for key, value in options.items() if tuned and isinstance(value, list)}
        apart = {k for k, value in options.items() if any(t.get(k) != value for t in twins)}
        settings = [
            f"{key} was {'tuned over ' * (key in grid)}{spelt(results, value)}"
            for key, value in options.items()
            if value != [] and (key in grid | apart or not part.description)
        ]
        if settings:
            yield f"In “{name}”, {'; '.join(settings)}."


def _sentences(part: ComponentInfo, values: Mapping[str, str]) -> str:
    """The description with its `$options` filled in, less the sentences whose option is unset."""
    sentences = map(Template, re.split(r"(?<=\.) (?=[A-Z])", part.description))
    known = (s for s in sentences if values.keys() >= set(s.get_identifiers()))
    summary = f" ({part.summary})" if part.summary else ""
    plain = f"We used the {part.kind} {part.name}{summary}."
    return " ".join(sentence.safe_substitute(values) for sentence in known) or plain
