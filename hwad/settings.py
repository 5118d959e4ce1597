"""Checked options, and the types that they share. This module imports no numerical library."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.dataclasses import dataclass

from hwad.errors import HwadError, suggestion

# A wheel carries conf/ inside the package; a checkout has it beside the package.
_PACKAGE = Path(__file__).resolve().parent
CONFIG_FOLDER = _PACKAGE / "conf" if (_PACKAGE / "conf" / "config.yaml").exists() else _PACKAGE.parent / "conf"

CHECKED = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
# The table options that any dataset takes, whoever wrote its loader.
LOADER_OPTIONS = (
    *("id", "group", "group_pattern", "runs", "independent", "site", "date", "time", "accept"),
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
        if isinstance(own := problem.get("ctx", {}).get("error"), HwadError):
            raise own from None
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


@dataclass(frozen=True, config=CHECKED)
class Evidence:
    """The further evidence that reviewers ask for.

    Parameters
    ----------
    permutations : int
        How often the whole procedure is repeated on permuted labels.
    learning_curve : list of float
        The shares of the training rows on which it is repeated.
    subgroups : list of str, optional
        The columns by which scores are broken down. The default is the site, and any column named for sex or age.
    baseline : list of str
        Columns that are also evaluated alone, so that the verdict can say whether the model beats them.
    margin : float
        In a sweep over `selector.k`, the loss against the best that a smaller panel may have.

    Examples
    --------
    >>> hwad.Evidence(permutations=199, baseline="age").baseline
    ('age',)
    """

    permutations: Annotated[int, Field(ge=0, le=100_000, strict=True)] = 0
    learning_curve: Annotated[tuple[Share, ...], BeforeValidator(one_or_many)] = ()
    subgroups: Names | None = None
    baseline: Names = ()
    margin: Annotated[float, Field(ge=0)] = 0.02


@dataclass(frozen=True, config=CHECKED)
class Tuner:
    """keras-tuner's random search for the network.

    Parameters
    ----------
    trials, executions : int
        How many architectures are tried, and how often each is trained.
    layers, learning_rate : (lowest, highest)
    units, dropout : (lowest, highest, step)
    activation : list of str

    Examples
    --------
    >>> hwad.Tuner(trials=20).executions
    5
    """

    trials: Count = 100
    executions: Count = 5
    layers: tuple[Count, Count] = (1, 10)
    units: tuple[Count, Count, Count] = (32, 256, 32)
    activation: Names = ("relu", "tanh")
    dropout: tuple[float, float, float] = (0.0, 0.5, 0.1)
    learning_rate: tuple[float, float] = (1e-4, 1e-2)
