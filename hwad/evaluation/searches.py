"""Searches that try some points of the grid, in which a parameter may also have a range or a distribution."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any, ClassVar

from pydantic.dataclasses import dataclass
from sklearn.model_selection import ParameterSampler

from hwad.errors import HwadError
from hwad.models.grids import Grid, distribution_of
from hwad.settings import CHECKED, Count

# Tries one point with every k, and returns its best mean inner score. Higher is better.
Attempt = Callable[[dict[str, Any]], float]


@dataclass(config=CHECKED)
class RandomSearch:
    """Tries points that are drawn as RandomizedSearchCV draws them.

    Parameters
    ----------
    trials : int
    random_state : int, optional
        The default is the job's seed.

    Examples
    --------
    >>> grid = {"C": {"low": 0.01, "high": 10, "log": True}}
    >>> data = hwad.load_table(cohort, "diagnosis")
    >>> len(hwad.evaluate(LogisticRegression(), data, grid=grid, search=hwad.RandomSearch(3)).folds)
    5
    """

    trials: Count = 20
    random_state: int | None = None

    def run(self, space: Grid, attempt: Attempt) -> None:
        distributions = {key: distribution_of(values) for key, values in space.items()}
        for point in ParameterSampler(distributions, self.trials, random_state=self.random_state):
            attempt(point)

    def describe(self) -> str:
        return f"Up to {self.trials} points were drawn at random from the grid."


@dataclass(config=CHECKED)
class OptunaSearch:
    """Lets Optuna's TPE sampler choose each point from the scores of the earlier ones. It needs the optuna extra.

    Parameters
    ----------
    trials, random_state : as in `RandomSearch`

    Examples
    --------
    >>> hwad.OptunaSearch(30).trials
    30
    """

    trials: Count = 20
    random_state: int | None = None
    libraries: ClassVar = ("optuna",)

    def __post_init__(self) -> None:
        if not find_spec("optuna"):
            raise HwadError('search=optuna needs the optuna extra. In hwad\'s folder, run: pip install ".[optuna]"')

    def run(self, space: Grid, attempt: Attempt) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=self.random_state))
        for _ in range(self.trials):
            trial = study.ask()
            study.tell(trial, attempt({key: _suggested(trial, key, space[key]) for key in sorted(space)}))

    def describe(self) -> str:
        return f"Optuna's TPE sampler chose {self.trials} points of the grid."


def _suggested(trial: Any, key: str, values: Any) -> Any:
    if isinstance(values, Mapping):
        whole = all(isinstance(values[end], int) for end in ("low", "high")) and not values.get("log")
        return (trial.suggest_int if whole else trial.suggest_float)(
            key, values["low"], values["high"], log=bool(values.get("log"))
        )
    if hasattr(values, "ppf"):
        value = values.ppf(trial.suggest_float(key, 1e-6, 1 - 1e-6)).item()
        return int(value) if hasattr(values, "pmf") else value
    # By position, since Optuna stores only plain values.
    return values[trial.suggest_categorical(key, range(len(values)))]
