"""The objects inside a trained model, and the checks on those that compiled code trusts."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.neighbors import KDTree
from sklearn.svm._base import BaseLibSVM
from sklearn.tree._tree import Tree

from hwad.models.links import LEAF, Damage, check_links

LIGHT_FIELDS = ("left_child", "right_child", "split_feature")


def parts_of(value: Any) -> Iterator[Any]:
    """The value's objects at every depth."""
    waiting, seen = [value], set()
    while waiting:
        part = waiting.pop()
        if id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, dict):
            waiting.extend(part.values())
        elif isinstance(part, list | tuple | set):
            waiting.extend(part)
        elif isinstance(part, np.ndarray):
            waiting.extend(part.ravel() if part.dtype == object else [])
        elif type(part).__module__.partition(".")[0] not in {"builtins", "numpy", "pandas", "keras"}:
            yield part
            waiting.extend(getattr(part, "__dict__", {}).values())


def check_parts(trained: Any) -> None:
    """Raises Damage for a part that would crash the process. hwad's own forests check themselves as they load."""
    for part in parts_of(trained):
        if isinstance(getattr(part, "tree_", None), Tree):
            _check_tree(part.tree_, part.n_features_in_)
        elif isinstance(getattr(part, "estimators_", None), np.ndarray):
            # Gradient boosting hands its rows to the trees past their own check of the columns.
            for member in part.estimators_.ravel():
                _check_tree(member.tree_, part.n_features_in_)
        elif isinstance(part, BaseLibSVM) and hasattr(part, "support_"):
            _check_svm(part)
        elif isinstance(part, KDTree):
            _check_neighbour_tree(part)
        elif (type(part).__module__, type(part).__name__) == ("lightgbm.basic", "Booster"):
            _check_light_booster(part)
        elif type(part).__name__ == "Booster":
            _check_booster(part)


def _check_tree(tree: Any, columns: int) -> None:
    if not 0 < tree.node_count <= tree.capacity:
        raise Damage("a tree has fewer nodes than it says")
    check_links(tree.children_left, tree.children_right, tree.feature, columns)


def _check_svm(svm: Any) -> None:
    vectors, classes = len(svm.support_), len(svm._n_support)
    pairs = classes * (classes - 1) // 2
    shapes = svm.support_vectors_.shape, svm._dual_coef_.shape, svm._intercept_.shape
    # A regressor counts its vectors once for each of two nominal classes.
    counted = svm._n_support.sum() if hasattr(svm, "classes_") else svm._n_support[0]
    if shapes != ((vectors, svm.n_features_in_), (classes - 1, vectors), (pairs,)) or counted != vectors:
        raise Damage("the parts of an SVM disagree")


def _check_neighbour_tree(tree: Any) -> None:
    data, rows, nodes, bounds = tree.get_arrays()
    parents = np.flatnonzero(nodes["is_leaf"] == 0)
    if not (
        np.array_equal(np.sort(rows), np.arange(len(data)))
        and bounds.shape == (2, len(nodes), data.shape[1])
        and (2 * parents + 2 < len(nodes)).all()
        and ((nodes["idx_start"] >= 0) & (nodes["idx_end"] <= len(data))).all()
    ):
        raise Damage("a neighbour tree links to a node or row that does not exist")


def _check_light_booster(booster: Any) -> None:
    """Its text lists each tree's inner nodes, and numbers the leaves from -1 downwards."""
    lines = [re.findall(rf"^{key}=(.*)$", booster.model_to_string(), re.MULTILINE) for key in LIGHT_FIELDS]
    for texts in zip(*lines, strict=True):
        left, right, features = (np.array(text.split(), dtype=int) for text in texts)
        leaves = np.full(len(left) + 1, LEAF)
        children = (np.append(np.where(each < 0, len(left) + ~each, each), leaves) for each in (left, right))
        check_links(next(children), next(children), np.append(features, leaves), booster.num_feature())


def _check_booster(booster: Any) -> None:
    learner = json.loads(booster.save_raw("json"))["learner"]
    model = learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]
    outputs = max(1, int(learner["learner_model_param"]["num_class"]))
    if not all(0 <= output < outputs for output in model.get("tree_info", [])):
        raise Damage("a tree belongs to a class that does not exist")
    for tree in model.get("trees", []):
        left, right, features = (np.array(tree[key]) for key in ("left_children", "right_children", "split_indices"))
        check_links(left, right, features, booster.num_features())
