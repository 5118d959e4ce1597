"""The typed options of an evaluation.

Each class is the target of a config group and an argument of `hwad.evaluate`. This module imports no
numerical library, so that the command line can check a config at once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from hwad.errors import HwadError, suggestion

# A wheel carries conf/ inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).resolve().parent
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf" / "config.yaml").exists() else _PACKAGE.parent / "conf"

CHECKED = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
# The table options that any dataset takes, whoever wrote its loader.
LOADER_OPTIONS = (
    *("id", "group", "group_pattern", "runs", "independent", "site", "accept"),
    *("drop", "keep", "categorical", "classes", "positive", "where", "missing_values"),
)


def one_or_many(value: Any) -> Any:
    return value if value is None or isinstance(value, list | tuple | range) else [value]


@contextmanager
def explained(group: str, options: Any = None) -> Iterator[None]:
    """Turns pydantic's report on `options`, a class or a list of names, into one line."""
    try:
        yield
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        key = f"{group}.{name}".lstrip(".")
        if problem["type"] == "unexpected_keyword_argument":
            known = getattr(options, "__dataclass_fields__", options or ())
            raise HwadError(
                f"Unknown key '{key}'. {suggestion(name, [each for each in known if each != name])}"
            ) from None
        raise HwadError(f"{key}={problem['input']!r} is not valid. {problem['msg']}.") from None


Count = Annotated[int, Field(ge=1, strict=True)]
Folds = Annotated[int, Field(ge=2, strict=True)]
Share = Annotated[float, Field(gt=0, lt=1)]
Names = Annotated[tuple[str, ...], BeforeValidator(one_or_many)]
Sizes = Annotated[tuple[Count | Literal["all", "auto"], ...], BeforeValidator(one_or_many), Field(min_length=1)]
Scoring = Literal["roc_auc", "balanced_accuracy", "accuracy"]
Decision = Literal["probability", "prevalence"]


@dataclass(frozen=True, config=CHECKED)
class Preprocessing:
    imputer: Literal["median", "knn"] = "median"
    neighbours: Count = 5
    # "selected" scales every column after selection; "numeric" leaves one-hot columns at 0 and 1.
    scale: Literal["selected", "numeric", "none"] = "selected"
    drop_constant: bool = False


@dataclass(frozen=True, config=CHECKED)
class Anova:
    """Keep the k columns with the highest F statistic; k is tuned with the model."""

    k: Sizes = ("auto",)


@dataclass(frozen=True, config=CHECKED)
class Tasks:
    """Keep the named feature groups, then apply ANOVA."""

    tasks: Annotated[Names, Field(min_length=1)]
    k: Sizes = ("all",)


@dataclass(frozen=True, config=CHECKED)
class GfsSr:
    """Search for `budget` feature groups with a small forest, then apply ANOVA."""

    budget: Count = 7
    trees: Count = 100
    depth: Count = 5
    k: Sizes = ("all",)


Selector = Anova | Tasks | GfsSr


@dataclass(frozen=True, config=CHECKED)
class Calibration:
    method: Literal["isotonic", "sigmoid", "temperature", "none"] = "isotonic"
    # False fits one calibrator to all out-of-fold scores and puts it on a model of all training rows.
    ensemble: bool = True


@dataclass(frozen=True, config=CHECKED)
class Threshold:
    """The highest sensitivity at a specificity of at least `min`; None learns no threshold."""

    min: Annotated[float, Field(ge=0, le=1)] | None = 0.8
    # Which of the thresholds with that sensitivity is taken: the one nearest to 0.5, or the highest.
    ties: Literal["central", "highest"] = "central"
    # Anyone with at least this risk is called positive, whatever that does to the specificity.
    ceiling: Share | None = 0.9


@dataclass(frozen=True, config=CHECKED)
class CrossValidation:
    scheme: Literal["nested", "holdout", "leave_site_out", "same_cohort"] = "nested"
    outer_folds: Folds = 5
    inner_folds: Folds = 3
    test_size: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    # With a hold-out: also cross-validate within the training part.
    nested: bool = True


@dataclass(frozen=True, config=CHECKED)
class Explainer:
    method: Literal["shap", "none"] = "shap"
    max_rows: Count = 500
    background: Count = 10
    samples: Count | Literal["auto"] = "auto"


@dataclass(frozen=True, config=CHECKED)
class Confounders:
    use: Literal["none", "adjust", "only"] = "none"
    columns: Names = ()


@dataclass(frozen=True, config=CHECKED)
class Evidence:
    permutations: Annotated[int, Field(ge=0, le=100_000, strict=True)] = 0
    learning_curve: Annotated[tuple[Share, ...], BeforeValidator(one_or_many)] = ()
    # None means the site and any column named for sex or age.
    subgroups: Names | None = None


@dataclass(frozen=True, config=CHECKED)
class Tuner:
    """keras-tuner's random search for the network: its budget and its space."""

    trials: Count = 100
    executions: Count = 5
    layers: tuple[Count, Count] = (1, 10)
    units: tuple[Count, Count, Count] = (32, 256, 32)
    activation: Names = ("relu", "tanh")
    dropout: tuple[float, float, float] = (0.0, 0.5, 0.1)
    learning_rate: tuple[float, float] = (1e-4, 1e-2)


@dataclass(frozen=True, config=CHECKED)
class Protocol:
    """Everything about an evaluation but the data, the model and the seed."""

    preprocessing: Preprocessing = Field(default_factory=Preprocessing)
    selector: Selector = Field(default_factory=Anova)
    calibration: Calibration = Field(default_factory=lambda: Calibration("sigmoid"))
    threshold: Threshold = Field(default_factory=Threshold)
    cv: CrossValidation = Field(default_factory=CrossValidation)
    explainer: Explainer = Field(default_factory=lambda: Explainer("none"))
    confounders: Confounders = Field(default_factory=Confounders)
    evidence: Evidence = Field(default_factory=Evidence)
    scoring: Scoring = "roc_auc"
    decision: Decision = "probability"


def protocol_of(config: dict[str, Any]) -> Protocol:
    """From a stored config, in which each group names one of this module's classes."""
    kinds = (
        Preprocessing,
        Anova,
        Tasks,
        GfsSr,
        Calibration,
        Threshold,
        CrossValidation,
        Explainer,
        Confounders,
        Evidence,
    )
    classes = {each.__name__: each for each in kinds}
    parts = {}
    for key in Protocol.__dataclass_fields__:
        parts[key] = config[key]
        if isinstance(config[key], dict):
            values = dict(config[key])
            kind = classes.get(values.pop("_target_", "").rpartition(".")[2])
            parts[key] = kind(**values) if kind else values
    return Protocol(**parts)
