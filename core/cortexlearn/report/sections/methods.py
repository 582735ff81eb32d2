"""The methods, written from the settings that ran. No path or subject's id is taken from them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from cortexlearn._utils.numbers import METRICS, series
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.labels import measure_name
from cortexlearn.record.cells import AUTO
from cortexlearn.report.blocks import Block, Note, Table
from cortexlearn.report.reading import ALPHA, Study
from cortexlearn.report.sections.overview import groups

MOST_VALUES, MOST_HASHES = 12, 12
_PATH = re.compile(r"[/\\]")


def methods(study: Study) -> Iterator[Block]:
    """Paragraphs for a paper, then what is needed to run the study again."""
    for paragraph in (_data, _models, _validation, _software):
        yield Note(" ".join(paragraph(study)))
    run = study.run
    components = [
        {key.capitalize(): _value(study, part[key]) for key in ("kind", "name", "distribution")}
        | {"Version": str(part["version"])}
        for part in run["components"]
    ]
    yield Table("components", "Components", "", components, 4)
    sources = sorted(run["hashes"]["sources"].values())
    hashes = {"Data as used": run["hashes"]["data"]}
    if len(sources) <= MOST_HASHES:
        hashes |= {f"Source {number}": digest for number, digest in enumerate(sources, 1)}
    caption = "run.json has the name and hash of every source. Names may hold ids, so none is here."
    rows = [{"Of": name, "SHA-256": digest} for name, digest in hashes.items()]
    yield Table("hashes", "Data hashes", caption, rows, 2)


def _value(study: Study, value: Any) -> str:
    """A setting as text. A plugin's options may name files or subjects, so those are withheld."""
    if isinstance(value, Mapping):
        pairs = (f"{_value(study, key)}: {_value(study, item)}" for key, item in value.items())
        return f"({', '.join(pairs)})"
    if isinstance(value, list | tuple):
        texts = [_value(study, item) for item in value]
        if len(texts) > MOST_VALUES:
            texts = [*texts[:3], "…", texts[-1]]
        return f"[{', '.join(texts)}]"
    if isinstance(value, str):
        private = _PATH.search(value) or value in study.results.features.index
        return "(withheld)" if private else value
    return f"{value:.6g}" if isinstance(value, float) else str(value).lower()


def _components(study: Study, section: str, kind: str) -> list[str]:
    """Each method of a section, with what it is and its options in brackets."""
    summaries = {
        name: part.get("summary")
        for part in study.run["components"]
        for name in (part["name"], f"{part['distribution']}:{part['name']}")
        if part["kind"] == kind
    }
    described = []
    for name, options in study.run["study"][section].items():
        idle = ("search", "patience") if options.get("search") == "prefix" else ()
        details = [summaries.get(options.get("use", name))] + [
            f"{key} = {_value(study, value)}"
            for key, value in options.items()
            if value not in (None, []) and key not in idle
        ]
        inside = "; ".join(filter(None, details))
        described.append(f"{name} ({inside})" if inside else name)
    return described


def _data(study: Study) -> Iterator[str]:
    run = study.run
    yield f"We analysed {counted(study.results.predictions['subject'].nunique(), 'scan')}."
    flow = study.table("subject_flow")
    if left_out := flow.loc[flow["stage"] == "excluded", "n"].sum():
        yield f"We left out {left_out:,.0f} more, for the reasons in the subject flow."
    yield f"We compared {'; '.join(groups(contrast) for contrast in study.contrasts)}."
    pooled = {
        f"{name} pooled {series(labels)}"
        for about in run["contrasts"].values()
        for name, labels in zip(about["classes"], about["groups"], strict=True)
        if len(labels) > 1
    }
    if pooled:
        yield f"The class {'; '.join(sorted(pooled))}."
    sets = []
    for name, features in run["feature_sets"].items():
        known = [about for about in map(study.feature, features) if about.measure]
        measures = series(sorted({measure_name(about) for about in known}))
        sets.append(f"{name} ({counted(len(features), 'feature')}{measures and ': '}{measures})")
    yield _stated("feature set", sets)


def _stated(noun: str, items: list[str]) -> str:
    return f"The {noun}{'s were' if len(items) > 1 else ' was'} {series(items)}."


def _models(study: Study) -> Iterator[str]:
    if study.run["recommended"]:
        yield "No method was named, so the recommended pipelines ran."
    if steps := _components(study, "preprocess", "preprocessor"):
        yield f"Features were preprocessed by {', then '.join(steps)}."
    for kind in ("selector", "classifier"):
        yield _stated(kind, _components(study, f"{kind}s", kind))
    sizes = study.validation["sizes"]
    tried = {"all": "every count", "ladder": "a geometric ladder of counts"}.get(str(sizes))
    searches = {options.get("search") for options in study.run["study"]["selectors"].values()}
    ways = {
        f"over {tried or _value(study, sizes)}" if s == "prefix" else "by a subset search"
        for s in searches
    }
    yield (
        "A classifier's values in square brackets were tuned, as was the number of features where"
        f" they were ranked ({series(sorted(ways), 'or')}), in"
        f" an inner stratified {study.validation['inner']}-fold cross-validation that maximised"
        f" {METRICS[study.validation['metric']]}."
    )
    if any(len(contrast.pipelines) > 1 for contrast in study.contrasts):
        yield (
            "The choice among pipelines was also made inside each outer fold, and the score of"
            " that whole procedure (auto) is the headline."
        )


def _outer(outer: Any) -> str:
    if outer == "loo":
        return "leave-one-out cross-validation"
    if "leave_out" in outer:
        return f"cross-validation that left out each value of {outer['leave_out']} in turn"
    repeats = f", repeated {outer['repeats']} times" if outer["repeats"] > 1 else ""
    return f"stratified {outer['folds']}-fold cross-validation{repeats}"


def _validation(study: Study) -> Iterator[str]:
    settings, columns = study.validation, study.run["columns"]
    yield f"Performance was estimated by nested {_outer(settings['outer'])}."
    if columns["person"]:
        yield f"Scans that share a value of {columns['person']} were never split between folds."
    yield (
        "Preprocessing, selection, tuning and calibration saw training scans only. Intervals are"
        " 95% intervals over subjects."
    )
    if count := settings["permutations"]:
        within = f" within levels of {columns['blocks']}" if columns["blocks"] else ""
        yield f"The procedure was rerun on {counted(count, 'permutation')} of the labels{within}."
    tested = all(contrast.tested for contrast in study.contrasts)
    rule = f"its permutation p is at most {ALPHA}" if tested else "its interval lies above chance"
    uncorrected = ", with no correction for the number of contrasts" * (len(study.contrasts) > 1)
    yield f"A contrast is said to beat chance if {rule}{uncorrected}."
    if settings["audit"]:
        yield (
            "For comparison with the literature only, a leaky protocol that selects features on"
            " all subjects was scored on the true and on shuffled labels."
        )
    folds = study.results.folds
    if failed := folds.loc[folds["classifier"] != AUTO, "failed_fits"].sum():
        yield f"Over all protocols, {counted(failed, 'fit')} failed or did not converge."


def _software(study: Study) -> Iterator[str]:
    versions = series(f"{name} {version}" for name, version in study.run["versions"].items())
    yield f"The analysis used {versions}, with seed {study.run['study']['seed']}."
    yield f"The SHA-256 hash of the data as used begins {study.run['hashes']['data'][:16]}."
