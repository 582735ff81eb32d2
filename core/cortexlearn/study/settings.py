"""The study file: its keys and their rules."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    Tag,
    ValidationError,
)

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.cohort.settings import CohortSettings, DataSettings
from cortexlearn.dataset.surfaces.settings import FileName, SurfaceSettings
from cortexlearn.study.maps import MapSettings
from cortexlearn.study.norms import NormSettings

Metric: TypeAlias = Literal["balanced_accuracy", "accuracy", "auc"]
Search: TypeAlias = Literal["prefix", "forward", "floating", "exhaustive"]
Sections: TypeAlias = dict[str, dict[str, Any]]


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _fold_case(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _fractions(value: object) -> object:
    return {True: [0.2, 0.4, 0.6, 0.8, 1.0], False: []}[value] if isinstance(value, bool) else value


def _outer_form(value: object) -> str:
    if not isinstance(value, Mapping | BaseModel):
        return "<word>"
    return "<column>" if "leave_out" in dict(value) else "<folds>"


def _sizes_form(value: object) -> str:
    return "<word>" if isinstance(value, str) else "<list>"


def _feature_set_form(value: object) -> str:
    return "<stack>" if isinstance(value, Mapping | BaseModel) else "<list>"


def _as_target(value: object) -> object:
    return {"column": value} if isinstance(value, str) else value


AnyCase = BeforeValidator(_fold_case)
Names: TypeAlias = Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)]
Count: TypeAlias = Annotated[int, Field(ge=1)]


class _Table(BaseModel):
    # Numbers become text, so that a group coded 1 can be written without quotes.
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Folds(_Table):
    """`outer = { folds = 5, repeats = 10 }`"""

    folds: int = Field(default=5, ge=2)
    repeats: int = Field(default=10, ge=1, le=1000)


class LeaveOut(_Table):
    """`outer = { leave_out = "site" }`"""

    leave_out: str


class Validation(_Table):
    """`[validation]`"""

    outer: Annotated[
        Annotated[Literal["loo"], AnyCase, Tag("<word>")]
        | Annotated[Folds, Tag("<folds>")]
        | Annotated[LeaveOut, Tag("<column>")],
        Discriminator(_outer_form),
    ] = Folds()
    inner: int = Field(default=5, ge=2)
    sizes: Annotated[
        Annotated[Literal["all", "ladder"], AnyCase, Tag("<word>")]
        | Annotated[list[Count], BeforeValidator(_as_list), Field(min_length=1), Tag("<list>")],
        Discriminator(_sizes_form),
    ] = "ladder"
    metric: Annotated[Metric, AnyCase] = "balanced_accuracy"
    permutations: int = Field(default=0, ge=0, le=100_000)
    audit: bool = False
    learning_curve: Annotated[
        list[Annotated[float, Field(gt=0, le=1)]], BeforeValidator(_fractions)
    ] = []


class Hemispheres(_Table):
    """A file for each side."""

    lh: Path
    rh: Path


class Report(_Table):
    """`[report]`"""

    breakdowns: Annotated[list[str], BeforeValidator(_as_list)] = []
    describe: Annotated[list[str], BeforeValidator(_as_list)] = []
    annotations: Hemispheres | None = None
    surfaces: Hemispheres | None = None


class SearchSettings(_Table):
    """The keys of `[selectors.NAME]` that belong to the engine rather than to the selector."""

    pool: Count | None = None
    search: Annotated[Search, AnyCase] = "prefix"
    patience: Count = 3


class TargetSettings(_Table):
    """`age = { column = "age", groups = ["control"] }` under `[targets]`"""

    column: str
    groups: Annotated[list[str], BeforeValidator(_as_list)] = []


class Stack(_Table):
    """`both = { stack = ["imaging", "clinical"] }` under `[feature_sets]`"""

    stack: list[str] = Field(min_length=2, max_length=8)


class Study(CohortSettings):
    """A whole study file. A section of methods that is None was left out."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    contrasts: dict[str, Annotated[list[Names], Field(min_length=2)]] = {}
    targets: dict[str, Annotated[TargetSettings, BeforeValidator(_as_target)]] = {}
    feature_sets: dict[
        str,
        Annotated[
            Annotated[Names, Tag("<list>")] | Annotated[Stack, Tag("<stack>")],
            Discriminator(_feature_set_form),
        ],
    ] = {}
    preprocess: Sections | None = None
    recommended_steps: bool = True  # whether they join the study's own
    selectors: Sections | None = None
    classifiers: Sections | None = None
    regressors: Sections | None = None
    surfaces: dict[FileName, SurfaceSettings] = {}
    maps: dict[FileName, MapSettings] = {}
    norms: NormSettings | None = None
    validation: Validation = Validation()
    report: Report = Report()

    @property
    def compares_groups(self) -> bool:
        """Whether classes are predicted. They are by default, unless something else is asked."""
        named = self.contrasts or self.classifiers or (self.selectors and not self.targets)
        return bool(named or not (self.targets or self.maps or self.norms))

    @property
    def stacks(self) -> dict[str, list[str]]:
        """The members of each feature set that is a stack."""
        return {name: s.stack for name, s in self.feature_sets.items() if isinstance(s, Stack)}


def read_study(path: Path) -> dict[str, Any]:
    """A study file as it is written."""
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"the study file cannot be read ({error.strerror})",
            "Check the path, or write one with `cortex init`.",
            path,
        ) from None
    except UnicodeDecodeError:
        raise InputError("the study file is not UTF-8 text", "Save it as UTF-8.", path) from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"this is not valid TOML: {error}",
            'Text needs straight quotes ("a"), paths take forward slashes, and numbers a '
            "decimal point.",
            path,
        ) from None
    except RecursionError:
        raise InputError(*_TOO_DEEP, path) from None
    except ValueError:  # Python refuses to read thousands of digits
        raise InputError(*_TOO_LARGE, path) from None


_TOO_DEEP = ("lists or tables are nested too deeply", "Remove the extra brackets.")
_TOO_LARGE = ("a whole number is too large", "Keep it under 19 digits, or put an id in quotes.")


def _check_limits(value: object, keys: tuple[str, ...] = ()) -> None:
    """TOML's own limit on integers, and one on nesting that no real study comes near."""
    if len(keys) > 20:
        raise InputError(*_TOO_DEEP, place=keys[0])
    if isinstance(value, int) and abs(value) >= 2**63:
        raise InputError(*_TOO_LARGE, place=".".join(filter(None, keys)))
    if isinstance(value, Mapping):
        for key, inner in value.items():
            _check_limits(inner, (*keys, str(key)))
    elif isinstance(value, list | tuple):
        for inner in value:
            _check_limits(inner, (*keys, ""))


def parse_study(settings: Mapping[str, Any]) -> Study:
    """Check a study given as a mapping."""
    _check_limits(settings)
    try:
        return Study.model_validate(settings)
    except ValidationError as error:
        raise explain(error) from None


_KEYS_UNDER: dict[tuple[str, ...], list[type[BaseModel]]] = {
    (): [Study],
    ("data",): [DataSettings],
    ("validation",): [Validation],
    ("validation", "outer"): [Folds, LeaveOut],
    ("report",): [Report],
    ("norms",): [NormSettings],
}


def explain(error: ValidationError) -> InputError:
    """The most telling of pydantic's faults, as one message."""
    # A misspelt key also makes the right one missing; the misspelling is the cause.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [
        key for key in fault["loc"] if isinstance(key, str) and not key.startswith(("<", "[key]"))
    ]
    *parents, key = path or ["study"]
    place = f"[{'.'.join(parents)}]" if parents else None
    if fault["type"] == "extra_forbidden":
        return InputError(f"'{key}' is not a key here", _mend_key(parents, key), place=place)
    if fault["type"] == "missing":
        return InputError(f"'{key}' is missing", "Add it.", place=place)
    rule = fault["msg"].replace("Input should", "It should").removeprefix("Value error, ")
    if path == ["validation", "outer"]:
        rule = 'Write "loo", { folds = 5, repeats = 10 } or { leave_out = "site" }'
    elif fault["type"] in ("dict_type", "model_type"):
        rule = f"Write it as a section, [{'.'.join(path)}{'.NAME' * (key in _METHODS)}]"
    return InputError(f"'{key}' cannot be {fault['input']!r:.80}", f"{rule}.", place=place)


_METHODS = ("preprocess", "selectors", "classifiers", "regressors")


def _mend_key(parents: list[str], key: str) -> str:
    for home, models in _KEYS_UNDER.items():
        if any(key in model.model_fields for model in models) and home != tuple(parents):
            return f"Move it under [{'.'.join(home)}]." if home else "Move it to the first line."
    inside: dict[str, type[BaseModel]] = {
        "targets": TargetSettings,
        "feature_sets": Stack,
        "report": Hemispheres,
        "surfaces": SurfaceSettings,
        "maps": MapSettings,
    }
    models = _KEYS_UNDER.get(tuple(parents)) or [inside.get(parents[0], Study)]
    return suggest(key, [name for model in models for name in model.model_fields])
