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
from cortexlearn.plugin.catalogue import Entry, entry_of, find_each, load_catalogue
from cortexlearn.plugin.components import Component, Estimator, Loader, Selector
from cortexlearn.plugin.options import options_of
from cortexlearn.testing.estimator_rules import EXPORT_RULE, WEIGHTS_RULE
from cortexlearn.testing.fitting_rules import ESTIMATOR_RULES, PREPROCESSOR_RULES, SELECTOR_RULES
from cortexlearn.testing.loader_rules import LOADER_RULES, LoaderTrial
from cortexlearn.testing.rules import Broken, NotChecked, Rule
from cortexlearn.testing.sweep_rule import SWEEP_RULE
from cortexlearn.testing.trials import EstimatorTrial, PreprocessorTrial, SelectorTrial, Trial

_CLASSES = {"classes": 2, "continuous": 0}
_SET_UP = (
    "The target must import, the grid must name its options, and an option with no default "
    "needs a value in the descriptor's `example`."
)


@dataclass(frozen=True)
class Outcome:
    """How one conformance rule came out.

    Parameters
    ----------
    rule : str
        The rule's name, such as ``"repeatable"``.
    status : {"passed", "failed", "skipped"}
        A rule is skipped where it cannot be tried on this component.
    detail : str
        What was seen, unless the rule passed.
    mend : str
        What to do about a failure.
    """

    rule: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    mend: str = ""

    def __str__(self) -> str:
        detail = f": {self.detail.rstrip('.')}." if self.detail else ""
        return f"{self.rule} {self.status}{detail} {self.mend}".rstrip()


def run_checks(component: str | Component, /, **options: Any) -> list[Outcome]:
    """Try every conformance rule on a component, on each kind of target that it serves.

    Parameters
    ----------
    component : str or descriptor
        A descriptor, or the name of an installed component. Where kinds share a name, as the
        classifier and the regressor ``"rf"`` do, each one that takes `options` is tried.
    **options : dict
        The component's options, which add to its ``example``.

    Returns
    -------
    list of Outcome
        One for each rule that was tried.

    See Also
    --------
    assert_conforms : Raise if a rule fails.

    Examples
    --------
    >>> from cortexlearn.testing import run_checks
    >>> {outcome.status for outcome in run_checks("ttest", equal_var=False)}
    {'passed'}
    """
    return [each for entry in _entries(component, options) for each in check_entry(entry, options)]


def assert_conforms(component: str | Component, /, **options: Any) -> None:
    """Raise unless a component passes every conformance rule.

    Parameters
    ----------
    component : str or descriptor
        A descriptor, or the name of an installed component, as for `run_checks`.
    **options : dict
        The component's options, which add to its ``example``.

    Raises
    ------
    AssertionError
        Naming each rule that the component breaks, and how to mend it.

    See Also
    --------
    run_checks : Give the outcome of each rule.

    Examples
    --------
    >>> from cortexlearn import Selector
    >>> from cortexlearn.testing import assert_conforms
    >>> assert_conforms(Selector("gap", lambda X, y: abs((y - y.mean()) @ X)))
    """
    __tracebackhide__ = True  # for pytest
    for entry in _entries(component, options):
        if failed := [str(o) for o in check_entry(entry, options) if o.status == "failed"]:
            raise AssertionError("\n  ".join([f"The {entry.kind} '{entry.name}':", *failed]))


def _entries(component: str | Component, options: Mapping[str, Any]) -> list[Entry[Any]]:
    named = find_each(load_catalogue(), component) if isinstance(component, str) else []
    if len(named) < 2:
        return [entry_of(component)]
    return [each for each in named if options.keys() <= options_of(each.component).keys()] or named


def check_entry(entry: Entry[Any], options: Mapping[str, Any]) -> list[Outcome]:
    """The outcomes for one entry of a catalogue."""
    with TemporaryDirectory() as folder, warnings.catch_warnings(), redirect_stdout(sys.stderr):
        warnings.simplefilter("ignore")
        try:
            trials, rules = _set_up(entry, {**entry.component.example, **options}, Path(folder))
        except (Exception, SystemExit) as error:
            return [Outcome("set-up", "failed", _explain(error), _SET_UP)]
        with threadpool_limits(1):  # as in a study
            return [Outcome("set-up", "passed"), *_apply(rules, trials)]


def _set_up(
    entry: Entry[Any], options: Mapping[str, Any], folder: Path
) -> tuple[dict[str, Any], list[Rule]]:
    """A trial for each kind of target that the component serves, and the rules of its kind."""
    trial: type[Trial]
    match component := entry.component:
        case Loader():
            return {"": LoaderTrial(entry, folder)}, LOADER_RULES
        case Selector():
            trial, rules = SelectorTrial, SELECTOR_RULES
        case Estimator(sweep=sweep, takes_sample_weight=weighs, export=export):
            optional = (SWEEP_RULE, sweep), (WEIGHTS_RULE, weighs), (EXPORT_RULE, export)
            trial, rules = EstimatorTrial, ESTIMATOR_RULES + [rule for rule, has in optional if has]
        case _:
            trial, rules = PreprocessorTrial, PREPROCESSOR_RULES
    return {kind: trial(entry, options, _CLASSES[kind]) for kind in component.targets}, rules


def _apply(rules: list[Rule], trials: Mapping[str, Any]) -> Iterator[Outcome]:
    for rule in rules:
        if not (kinds := [kind for kind in trials if kind == "classes" or not rule.only_classes]):
            continue
        try:
            for kind in kinds:
                rule.check(trials[kind])
        except NotChecked as reason:
            yield Outcome(rule.name, "skipped", str(reason))
        except (Exception, SystemExit) as error:
            where = f"with the target '{kind}', " if len(trials) > 1 else ""
            yield Outcome(rule.name, "failed", where + _explain(error), rule.mend)
            if rule.basic:
                return
        else:
            yield Outcome(rule.name, "passed")


def _explain(error: BaseException) -> str:
    if isinstance(error, Broken | ComponentError | InputError):
        return str(error)
    return f"{type(error).__name__}: {error}"
