"""Makes the scikit-learn objects that one of its versions saved work under another."""

import json
from functools import cache
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from hwad.components import parameters_of
from hwad.models.trees import restored_tree

RESTORED_TREE = f"{restored_tree.__module__}.{restored_tree.__name__}"


def with_portable_trees(schema: bytes) -> bytes:
    """skops would hand a saved tree straight to the installed class. This sends it through `restored_tree`."""
    if b'"TreeNode"' not in schema:
        return schema
    return json.dumps(json.loads(schema, object_hook=_redirected)).encode()


def _redirected(node: dict[str, Any]) -> dict[str, Any]:
    if node.get("__loader__") != "TreeNode":
        return node
    arguments = [node["__reduce__"]["args"], node["content"]]
    return {
        "__id__": node["__id__"],
        "__loader__": "ConstructorFromReduceNode",
        "__module__": restored_tree.__module__,
        "__class__": restored_tree.__name__,
        "content": {"__loader__": "TupleNode", "__module__": "builtins", "__class__": "tuple", "content": arguments},
    }


def fill_in(part: Any) -> None:
    """Gives an estimator the parameters and attributes that the installed version has and the saving one lacked."""
    kind: type = type(part)
    if isinstance(part, BaseEstimator) and kind.__module__.startswith("sklearn."):
        for name, default in _defaults(kind).items():
            vars(part).setdefault(name, default)
    if isinstance(part, BaseDecisionTree) and hasattr(part, "tree_"):
        vars(part).setdefault("is_categorical_", None)


@cache
def _defaults(kind: type) -> dict[str, Any]:
    parameters = parameters_of(kind).values()
    return {each.name: each.default for each in parameters if each.default is not each.empty}
