"""Runs the rules of a component's kind, and tells how each came out."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from threadpoolctl import threadpool_limits

from cortexlearn._utils.errors import ComponentError, InputError
from cortexlearn.plugin.catalogue import Entry, entry_of
from cortexlearn.plugin.components import Classifier, Component, Loader, Selector
from cortexlearn.testing.fitting_rules import CLASSIFIER_RULES, PREPROCESSOR_RULES, SELECTOR_RULES
from cortexlearn.testing.loader_rules import LOADER_RULES, LoaderTrial
from cortexlearn.testing.rules import Broken, NotChecked, Rule
from cortexlearn.testing.sweep_rule import SWEEP_RULE
from cortexlearn.testing.trials import ClassifierTrial, PreprocessorTrial, SelectorTrial

_SET_UP = (
    "The target must import, the grid must name its options, and an option with no default "
    "needs a value in the descriptor's `example`."
)


@dataclass(frozen=True)
class Outcome:
    """How one rule came out. `detail` says what was seen, and `mend` what to do on a failure."""

    rule: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    mend: str = ""

    def __str__(self) -> str:
        detail = f": {self.detail.rstrip('.')}." if self.detail else ""
        return f"{self.rule} {self.status}{detail} {self.mend}".rstrip()


def run_checks(component: str | Component, /, **options: Any) -> list[Outcome]:
    """Try every rule on a descriptor or an installed name. `options` add to its `example`."""
    return check_entry(entry_of(component), options)


def assert_conforms(component: str | Component, /, **options: Any) -> None:
    """Raise an `AssertionError` that names each rule the component breaks, and its mend."""
    __tracebackhide__ = True  # for pytest
    entry = entry_of(component)
    if failed := [str(o) for o in check_entry(entry, options) if o.status == "failed"]:
        raise AssertionError("\n  ".join([f"The {entry.kind} '{entry.name}':", *failed]))


def check_entry(entry: Entry[Any], options: Mapping[str, Any]) -> list[Outcome]:
    """The outcomes for one entry of a catalogue."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(), redirect_stdout(sys.stderr):
        warnings.simplefilter("ignore")
        try:
            trial, rules = _set_up(entry, {**entry.component.example, **options}, Path(folder))
        except (Exception, SystemExit) as error:
            return [Outcome("set-up", "failed", _explain(error), _SET_UP)]
        with threadpool_limits(1):  # as in a study
            return [Outcome("set-up", "passed"), *_apply(rules, trial)]


def _set_up(entry: Entry[Any], options: Mapping[str, Any], folder: Path) -> tuple[Any, list[Rule]]:
    match entry.component:
        case Loader():
            return LoaderTrial(entry, folder), LOADER_RULES
        case Selector():
            return SelectorTrial(entry, options), SELECTOR_RULES
        case Classifier(sweep=sweep):
            return ClassifierTrial(entry, options), CLASSIFIER_RULES + [SWEEP_RULE] * bool(sweep)
    return PreprocessorTrial(entry, options), PREPROCESSOR_RULES


def _apply(rules: list[Rule], trial: object) -> Iterator[Outcome]:
    for rule in rules:
        try:
            rule.check(trial)
        except NotChecked as reason:
            yield Outcome(rule.name, "skipped", str(reason))
        except (Exception, SystemExit) as error:
            yield Outcome(rule.name, "failed", _explain(error), rule.mend)
            if rule.basic:
                return
        else:
            yield Outcome(rule.name, "passed")


def _explain(error: BaseException) -> str:
    if isinstance(error, Broken | ComponentError | InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"
