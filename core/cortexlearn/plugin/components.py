"""The descriptors that a plugin's hooks return."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from pkgutil import resolve_name
from typing import Any, ClassVar, TypeAlias

from cortexlearn._utils.citations import Citation

Callee: TypeAlias = Callable[..., Any] | str
"""A callable, or `"module:attribute"` to put off its import until it is used."""


# Paragraphs that several descriptors' docstrings share, filled in where they say `%(name)s`.
_SHARED_DOCS = {
    "component": """name : str
        What a study file calls it.
    target : callable or str
        The function or class, or ``"module:attribute"`` to put off its import. Its keyword
        parameters are the component's options.
    summary : str, optional
        One line for the list of components.
    description : str, optional
        A sentence or two for a paper's methods, in the past tense. ``$option`` stands for that
        option's value. Without it the report uses `summary`.
    citations : sequence of Citation, optional
        The works to cite after `description`.
    thread_safe : bool, default=False
        A promise that the target uses no global state, such as ``np.random.seed``, and starts no
        threads. Studies made only of such components start sooner.
    cost : float, default=0.002
        Rough seconds for one call or fit on 100 rows and 100 columns, for ``cortex check``.
    example : mapping, optional
        The options that the conformance checks use. It is needed where an option has no default.
    targets : collection of {"classes", "continuous"}
        The kinds of target that it serves. By default a regressor serves continuous targets, and
        any other component serves classes.""",
    "estimator": """grid : mapping of str to sequence, optional
        The values to tune, for each option that the study leaves out. Ties go to the first.
    sweep : callable or str, optional
        ``sweep(request)`` answers a `Sweep` of many fits with a `Swept`, or declines with None.
    capacity : callable or str, optional
        ``capacity(params, rows, classes)`` gives the most features that these parameters can be
        fitted on: None for any number, and 0 if the combination does not exist.
    ignores : callable or str, optional
        ``ignores(params)`` gives the options that have no effect beside the others.
    takes_sample_weight : bool, default=False
        Whether ``fit`` takes ``sample_weight``, and `sweep` and `export` honour the request's.
    export : callable or str, optional
        ``export(request)`` makes the one fit of a `Sweep`, on all its columns, and gives the fitted
        parameters as numbers, text, arrays and containers of those. They must hold no training
        row. It gives None if the fit cannot do without rows.
    apply : callable or str, optional
        ``apply(parameters, X)`` scores rows from what `export` gave, as one fit of a `Swept`.""",
}


def resolve(target: Callee) -> Callable[..., Any]:
    """The callable behind a target."""
    found: Callable[..., Any] = resolve_name(target) if isinstance(target, str) else target
    return found


@dataclass(frozen=True)
class Component:
    """The fields that every descriptor has."""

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

    def __init_subclass__(cls) -> None:
        for key, text in _SHARED_DOCS.items():
            cls.__doc__ = cls.__doc__ and cls.__doc__.replace(f"%({key})s", text)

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
    """A reader of one format of file or folder.

    ``target(path)`` gives a `FeatureTable`, or a DataFrame with a text column ``subject``.

    Parameters
    ----------
    %(component)s
    recognises : callable or str
        ``recognises(path)`` says from the content whether the path is in this format.
    priority : int, default=0
        Of the loaders that recognise a path, the one with the highest priority reads it.
    sample : callable or str, optional
        ``sample(folder)`` writes a small file for the conformance checks, and gives its path.

    Examples
    --------
    >>> import pandas as pd
    >>> Loader("lab", pd.read_csv, recognises=lambda path: path.suffix == ".lab").kind
    'loader'
    """

    kind: ClassVar[str] = "loader"
    _: KW_ONLY
    recognises: Callee
    priority: int = 0
    sample: Callee | None = None


@dataclass(frozen=True)
class Preprocessor(Component):
    """A step that is fitted on each training split, before selection.

    ``target(**options)`` gives an object with ``fit(X, y)`` and ``transform(X)``, such as any
    scikit-learn transformer.

    Parameters
    ----------
    %(component)s

    Notes
    -----
    cortex also passes these, to a method that names them:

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
    """A ranking of features.

    ``target(X, y, **options)`` gives one score for each column, higher being better. ``-inf`` rules
    a column out. X holds training rows only, and y their classes as 0..c-1, or else floats.

    Parameters
    ----------
    %(component)s
    ranks : bool, default=True
        If false, the scores carry no order, and all columns that are not ruled out go on together.

    Examples
    --------
    >>> Selector("variance", lambda X, y: X.var(axis=0), targets=["classes", "continuous"]).name
    'variance'
    """

    kind: ClassVar[str] = "selector"
    _: KW_ONLY
    ranks: bool = True


@dataclass(frozen=True)
class Estimator(Component):
    """The fields that classifiers and regressors share."""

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
    """A model of classes: ``target(**params)`` gives a new scikit-learn classifier.

    Parameters
    ----------
    %(component)s
    %(estimator)s

    See Also
    --------
    Regressor : The same for a continuous target.

    Examples
    --------
    >>> from sklearn.linear_model import RidgeClassifier
    >>> Classifier("ridge", RidgeClassifier, grid={"alpha": [10.0, 1.0]}).targets
    ('classes',)
    """

    kind: ClassVar[str] = "classifier"


@dataclass(frozen=True)
class Regressor(Estimator):
    """A model of a continuous target: ``target(**params)`` gives a new scikit-learn regressor.

    Parameters
    ----------
    %(component)s
    %(estimator)s

    See Also
    --------
    Classifier : The same for classes.

    Examples
    --------
    >>> from sklearn.linear_model import HuberRegressor
    >>> Regressor("huber", HuberRegressor, grid={"alpha": [10.0, 1.0]}).targets
    ('continuous',)
    """

    kind: ClassVar[str] = "regressor"
    _: KW_ONLY
    targets: Collection[str] = field(default=("continuous",), hash=False)
