"""Says beforehand when a large table meets a part whose time grows with the square of its rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from hwad.data.dataset import Dataset
from hwad.models.sampled import Sampled
from hwad.steps.preprocessing import Preprocessing
from hwad.wording import series

LARGE_ROWS = 10_000
# By name, since most of their modules are not otherwise loaded.
QUADRATIC = {
    *("SVC", "NuSVC", "SVR", "NuSVR", "KernelRidge", "KernelPCA", "KNNImputer"),
    *("KNeighborsClassifier", "KNeighborsRegressor", "GaussianProcessClassifier", "GaussianProcessRegressor"),
}


def _quadratic_parts(part: Any, has_gaps: bool) -> Iterator[str]:
    if isinstance(part, Preprocessing):
        yield from ["the nearest-neighbour imputer"] if part.imputer == "knn" and has_gaps else []
    elif isinstance(part, list | tuple):
        yield from (name for each in part for name in _quadratic_parts(each, has_gaps))
    elif hasattr(part, "get_params") and not isinstance(part, type | Sampled):
        yield from QUADRATIC & {type(part).__name__}
        yield from _quadratic_parts(list(part.get_params(deep=False).values()), has_gaps)


def slow_sentence(dataset: Dataset, estimators: Iterable[Any]) -> str | None:
    if len(dataset.y) < LARGE_ROWS:
        return None
    names = list(dict.fromkeys(_quadratic_parts(list(estimators), bool(dataset.X.isna().any(axis=None)))))
    if not names:
        return None
    remedies = {"preprocessing=median" if "imputer" in name.lower() else "model=lr or xgb" for name in names}
    return (
        f"The time of {series(names)} grows with the square of the rows, so on {len(dataset.y):,} rows this will be "
        f"slow. For a quicker run, choose {series(sorted(remedies))}."
    )
