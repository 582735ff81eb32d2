"""The descriptors that a plugin's hooks return."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

from cortexlearn._utils.citations import Citation

Callee: TypeAlias = Callable[..., Any] | str
"""A callable, or `"module:attribute"` to put off its import until it is used."""


def resolve(target: Callee) -> Callable[..., Any]:
    """The callable behind a target."""
    found: Callable[..., Any] = resolve_name(target) if isinstance(target, str) else target
    return found


@dataclass(frozen=True)
class Component:
    """What every component has. The target's keyword parameters are the component's options.

    `thread_safe` promises that the target uses no global state, such as `np.random.seed`, and
    starts no threads. Studies made only of such components run on threads or in forks, and so skip
    the start of new interpreters.
    `cost` is the rough time in seconds of one call or fit on 100 rows and 100 columns, for the
    estimate of `cortex check`. `example` holds the options that the conformance checks run it
    with, and is needed where an option has no default.
    `targets` names the kinds of target that it serves: `"classes"`, `"continuous"` or both.
    `description` is a whole sentence or two for a paper's methods, in the past tense, and
    `citations` are the works to cite after it. Without it the report uses `summary`.
    """

    kind: ClassVar[str]
    name: str
    target: Callee
    _: KW_ONLY
    summary: str = ""
    description: str = ""
    citations: Sequence[Citation] = field(default=(), hash=False)
    thread_safe: bool = False
    cost: float = 2e-3
    example: Mapping[str, Any] = field(default_factory=dict, hash=False)
    targets: Collection[str] = field(default=("classes",), hash=False)

    def __post_init__(self) -> None:
        name: object = self.name
        if not isinstance(name, str) or not name.strip() or ":" in name or name == "auto":
            raise ValueError(f"a {self.kind}'s name is text without ':', not 'auto'; got {name!r}")
        if not (callable(self.target) or (isinstance(self.target, str) and ":" in self.target)):
            raise TypeError(
                f"the target of {self.kind} '{name}' must be a callable or 'module:attribute'; "
                f"got {self.target!r}"
            )
        if not self.targets or not set(self.targets) <= {"classes", "continuous"}:
            raise ValueError(
                f"the targets of {self.kind} '{name}' must be a list of 'classes', 'continuous' "
                f"or both; got {self.targets!r}"
            )
        if not (isinstance(self.summary, str) and isinstance(self.description, str)):
            raise TypeError(f"the summary and description of {self.kind} '{name}' must be text")
        cited: object = self.citations
        if not (isinstance(cited, Sequence) and all(isinstance(c, Citation) for c in cited)):
            raise TypeError(f"the citations of {self.kind} '{name}' must be a list of Citation")


@dataclass(frozen=True)
class Loader(Component):
    """Reads a file or folder: `target(path)` gives a `FeatureTable`, or a DataFrame with a text
    column `subject`.

    `recognises(path)` says from the content whether the path is in this format. Of the loaders
    that say yes, the one with the highest `priority` reads it. `sample(folder)` writes a small file
    in the format, for the conformance checks, and gives its path.
    """

    kind: ClassVar[str] = "loader"
    _: KW_ONLY
    recognises: Callee
    priority: int = 0
    sample: Callee | None = None


@dataclass(frozen=True)
class Preprocessor(Component):
    """A step before selection: `target(**options)` gives an object with `fit(X, y)` and
    `transform(X)`, such as any scikit-learn transformer. `fit` sees training rows only.

    Core also passes these, to a method that names them:

    - `features`, to `fit`: a `Feature` for each column of X;
    - `groups`, to `fit`: each row's label as text;
    - `covariates`, to both: arrays by name, of floats (NaN if missing) or text ("" if missing).

    The object may have these attributes:

    - `required_covariates`: columns of the participants or the feature table that it needs.
      They stop being features;
    - `optional_covariates`: columns that it uses where the cohort has them;
    - `categorical`: those of them whose numbers are codes;
    - `required_groups`: labels that the cohort must have;
    - `site_column`: a covariate within whose values labels are permuted;
    - `features_out_`, after `fit`: a `Feature` for each column of the output, if these change.
    """

    kind: ClassVar[str] = "preprocessor"


@dataclass(frozen=True)
class Selector(Component):
    """Ranks features: `target(X, y, **options)` gives one score a column, higher is better.

    X holds training rows only and y is 0..c-1. A score of `-inf` rules a column out. With
    `ranks=False` the scores carry no order, and all columns that are not ruled out go on together.
    """

    kind: ClassVar[str] = "selector"
    _: KW_ONLY
    ranks: bool = True


@dataclass(frozen=True)
class Estimator(Component):
    """What classifiers and regressors share. `target(**params)` gives a scikit-learn estimator.

    - `grid`: the values tuned for each option that the study leaves out.
    - `sweep(Sweep)`: many fits in one call, as a `Swept`, or None to decline.
    - `capacity(params, rows, classes)`: the most features that these parameters can be fitted on,
      None for any number. 0 says that the combination does not exist, and takes it off the grid.
    - `ignores(params)`: the options that have no effect beside the others, so are not tuned.
    """

    _: KW_ONLY
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict, hash=False)
    sweep: Callee | None = None
    capacity: Callee | None = None
    ignores: Callee | None = None
    takes_sample_weight: bool = False
    export: Callee | None = None
    apply: Callee | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.export is None) != (self.apply is None):
            raise TypeError(f"the {self.kind} '{self.name}' needs both `export` and `apply`")
        for option, values in self.grid.items():
            if isinstance(values, str) or not isinstance(values, Collection):
                raise TypeError(
                    f"the grid of {self.kind} '{self.name}' needs a list for '{option}'; "
                    f"got {values!r}"
                )


@dataclass(frozen=True)
class Classifier(Estimator):
    """`target(**params)` gives a scikit-learn classifier."""

    kind: ClassVar[str] = "classifier"


@dataclass(frozen=True)
class Regressor(Estimator):
    """`target(**params)` gives a scikit-learn regressor."""

    kind: ClassVar[str] = "regressor"
    _: KW_ONLY
    targets: Collection[str] = field(default=("continuous",), hash=False)
