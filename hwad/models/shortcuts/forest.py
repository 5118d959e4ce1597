"""Random forests and extra trees, grown by scikit-learn's compiled tree builder without its Python layers.

The builder is private, so the minor versions are pinned and the tests compare with the stock classes bit for bit.
"""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import sklearn
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.tree._criterion import MSE, Entropy, Gini
from sklearn.tree._splitter import BestSplitter, RandomSplitter
from sklearn.tree._tree import DepthFirstTreeBuilder
from sklearn.utils.class_weight import compute_sample_weight

from hwad.data.dataset import Rows
from hwad.models.base import Fitter, ProbabilityModel
from hwad.models.shortcuts.proof import Shortcut
from hwad.models.trees import filled, nodes_of, tree_maker

MAX_INT = np.iinfo(np.int32).max
CRITERIA = {"gini": Gini, "entropy": Entropy, "log_loss": Entropy, "squared_error": MSE}
UNCOVERED = ("max_leaf_nodes", "max_samples", "monotonic_cst", "ccp_alpha", "min_weight_fraction_leaf", "oob_score")
NODE_FIELDS = ("left_child", "right_child", "feature", "threshold", "weighted_n_node_samples")
# A block of rows this size stays in the processor's cache while every tree reads it.
BLOCK_ROWS = 2048


class Trees:
    def __init__(self, trees: list[Any]) -> None:
        self.trees = trees

    def mean(self, X: np.ndarray) -> np.ndarray:
        X = np.ascontiguousarray(X, dtype=np.float32)
        if X.shape[1] != self.trees[0].n_features:
            raise ValueError(f"The forest needs {self.trees[0].n_features} columns, not {X.shape[1]}.")
        total = np.zeros((len(X), self.trees[0].max_n_classes))
        for start in range(0, len(X), BLOCK_ROWS):
            block, part = X[start : start + BLOCK_ROWS], total[start : start + BLOCK_ROWS]
            for tree in self.trees:
                part += tree.predict(block)
        return total / len(self.trees)

    def __getstate__(self) -> dict[str, Any]:
        """A few plain arrays, which load quickly and do not depend on scikit-learn's own layout."""
        states = [tree.__getstate__() for tree in self.trees]
        return {name: np.concatenate([state["nodes"][name] for state in states]) for name in NODE_FIELDS} | {
            "values": np.concatenate([state["values"] for state in states]),
            "sizes": np.array([state["node_count"] for state in states]),
            "depths": np.array([state["max_depth"] for state in states]),
            "columns": self.trees[0].n_features,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        nodes, values = nodes_of({name: state[name] for name in NODE_FIELDS}), state["values"]
        new_tree = tree_maker(state["columns"], np.array([values.shape[2]], dtype=np.intp))
        ends = np.cumsum(state["sizes"])[:-1]
        parts = zip(np.split(nodes, ends), np.split(values, ends), state["depths"], strict=True)
        self.trees = [filled(new_tree(), *part) for part in parts]


class Forest(Trees, ProbabilityModel):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.mean(X)


class RegressionForest(Trees):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.mean(X)[:, 0]


class _Draw:
    """Stands in for a tree's RandomState, of which the splitter asks one number; seeding one is slow."""

    value = 0

    def randint(self, low: int, high: int) -> int:
        return self.value


def _tree_seeds(seed: int, count: int) -> np.ndarray:
    return np.random.RandomState(seed).randint(MAX_INT, size=count)


@lru_cache(maxsize=16)
def _splitter_draws(seed: int, count: int) -> list[int]:
    generator, draws = np.random.RandomState(), []
    for tree_seed in _tree_seeds(seed, count):
        generator.seed(tree_seed)
        draws.append(generator.randint(0, MAX_INT))
    return draws


@lru_cache(maxsize=8)
def _bootstrap_counts(seed: int, count: int, size: int, weights: bytes | None) -> np.ndarray:
    """How often each tree draws each row. The same for every candidate, subset and fold of one size."""
    shares = None if weights is None else np.frombuffer(weights) / np.sum(np.frombuffer(weights))
    generator, counts = np.random.RandomState(), np.empty((count, size), dtype=np.uint16)
    for tree, tree_seed in enumerate(_tree_seeds(seed, count)):
        generator.seed(tree_seed)
        drawn = generator.randint(0, size, size) if shares is None else generator.choice(size, size, p=shares)
        counts[tree] = np.bincount(drawn, minlength=size)
    return counts


class _Family(NamedTuple):
    """The settings that shape each tree, apart from its depth limit."""

    extra: bool
    seed: int
    bootstrap: bool
    balanced: bool
    criterion: str
    features: int
    leaf: int
    split: int
    decrease: float


class ForestFitter(Fitter):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._family: _Family | None = None
        # The last family's trees, each with the depth limit under which it grew.
        self._grown: list[tuple[Any, int]] = []
        self._last = Trees([])

    @cached_property
    def _balanced_weights(self) -> np.ndarray:
        return compute_sample_weight("balanced", self.rows.y)

    def _family_of(self, forest: Any) -> _Family | None:
        if (
            any(getattr(forest, option) is not None and np.any(getattr(forest, option)) for option in UNCOVERED)
            or getattr(forest, "categorical_features", None) is not None
            or forest.class_weight not in (None, "balanced")
            or forest.criterion not in CRITERIA
            or not isinstance(forest.random_state, int | np.integer)
        ):
            return None
        size, columns = self.rows.X.shape

        def rows_of(value: float) -> int:
            return math.ceil(value * size) if isinstance(value, float) else int(value)

        features = {"sqrt": np.sqrt(columns), "log2": np.log2(columns), None: columns}.get(forest.max_features)
        if features is None:
            features = forest.max_features * (columns if isinstance(forest.max_features, float) else 1)
        leaf = rows_of(forest.min_samples_leaf)
        return _Family(
            isinstance(forest, ExtraTreesClassifier | ExtraTreesRegressor),
            int(forest.random_state),
            forest.bootstrap,
            forest.class_weight == "balanced",
            forest.criterion,
            max(1, int(features)),
            leaf,
            max(rows_of(forest.min_samples_split), 2 * leaf),
            forest.min_impurity_decrease,
        )

    def order(self, estimators: Sequence[Any]) -> list[int]:
        keys = [(self._family_of(each) or (), -(each.max_depth or MAX_INT), -each.n_estimators) for each in estimators]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def fit(self, estimator: Any) -> Any:
        family = self._family_of(estimator)
        if family is None:
            return super().fit(estimator)
        if family != self._family:
            self._family, self._grown = family, []
        count, limit, grown = estimator.n_estimators, estimator.max_depth or MAX_INT, self._grown
        # A tree that stayed strictly above both limits met neither, so it drew the same random numbers.
        needed = [
            index
            for index in range(count)
            if index >= len(grown)
            or (grown[index][1] != limit and grown[index][0].max_depth >= min(limit, grown[index][1]))
        ]
        if needed:
            grown.extend([(None, 0)] * (count - len(grown)))
            self._grow(family, limit, count, needed)
        if needed or len(self._last.trees) != count:
            self._last = (RegressionForest if self.rows.continuous else Forest)([tree for tree, _ in grown[:count]])
        return self._last

    def _grow(self, family: _Family, limit: int, count: int, needed: list[int]) -> None:
        X = np.asfortranarray(self.rows.X, dtype=np.float32)
        y = self.rows.y.astype(float).reshape(-1, 1)
        classes = np.array([1 if self.rows.continuous else self.rows.y.max() + 1], dtype=np.intp)
        weights = self._balanced_weights if family.balanced else None
        draws, draw = _splitter_draws(family.seed, count), _Draw()
        if family.bootstrap:
            counts = _bootstrap_counts(family.seed, count, len(y), None if weights is None else weights.tobytes())
        criterion = CRITERIA[family.criterion](1, len(y) if self.rows.continuous else classes)
        splitter = (RandomSplitter if family.extra else BestSplitter)(
            criterion, family.features, family.leaf, 0.0, draw, None
        )
        builder = DepthFirstTreeBuilder(splitter, family.split, family.leaf, 0.0, limit, family.decrease)
        new_tree = tree_maker(X.shape[1], classes)
        for index in needed:
            draw.value = draws[index]
            tree = new_tree()
            builder.build(tree, X, y, counts[index].astype(float) if family.bootstrap else weights, None)
            self._grown[index] = tree, limit


def _examples() -> list[list[Any]]:
    def grid(kind: type, **options: Any) -> list[Any]:
        return [kind(trees, max_depth=depth, random_state=0, **options) for trees, depth in ((3, None), (2, 5))]

    return [
        grid(RandomForestClassifier),
        grid(RandomForestClassifier, class_weight="balanced", criterion="entropy", min_samples_leaf=0.04),
        grid(ExtraTreesClassifier, class_weight="balanced", max_features=0.5, min_samples_split=5),
        grid(RandomForestRegressor, min_impurity_decrease=0.01),
        grid(ExtraTreesRegressor),
    ]


FORESTS = Shortcut("forests", "scikit-learn", sklearn.__version__, ForestFitter, _examples)
