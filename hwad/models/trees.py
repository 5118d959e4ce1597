"""scikit-learn's compiled trees, whose constructor and nodes differ between its versions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from sklearn.tree._tree import NODE_DTYPE, Tree

from hwad.models.links import LEAF, Damage, check_links

# From scikit-learn 1.10, a tree can split on categories.
KNOWS_CATEGORIES = "split_kind" in NODE_DTYPE.names
NO_SPLIT, NUMERIC_SPLIT, NO_CATEGORIES = -1, 0, -1


def tree_maker(
    columns: int, classes: np.ndarray, outputs: int = 1, categories: np.ndarray | None = None
) -> Callable[[], Tree]:
    """Makes empty trees. `classes` has a count for each output, and `categories` one for each column."""
    if not KNOWS_CATEGORIES:
        return partial(Tree, columns, classes, outputs)
    if categories is None:
        categories = np.full(columns, NO_CATEGORIES, dtype=np.intp)
    return partial(Tree, columns, classes, outputs, categories)


def nodes_of(fields: Mapping[str, np.ndarray]) -> np.ndarray:
    """In the installed version's layout. A field that is not given is zero."""
    if not KNOWS_CATEGORIES and np.any(fields.get("split_kind", NUMERIC_SPLIT) > NUMERIC_SPLIT):
        raise ValueError("a tree splits on categories")
    nodes = np.zeros(len(fields["left_child"]), dtype=NODE_DTYPE)
    for name in fields.keys() & set(NODE_DTYPE.names):
        nodes[name] = fields[name]
    if KNOWS_CATEGORIES and "split_kind" not in fields:
        nodes["split_kind"] = np.where(nodes["left_child"] == LEAF, NO_SPLIT, NUMERIC_SPLIT)
    return nodes


def filled(tree: Tree, nodes: np.ndarray, values: np.ndarray, depth: int) -> Tree:
    check_links(nodes["left_child"], nodes["right_child"], nodes["feature"], tree.n_features)
    tree.__setstate__({"max_depth": depth, "node_count": len(nodes), "nodes": nodes, "values": values})
    return tree


def restored_tree(arguments: tuple[Any, ...], state: dict[str, Any]) -> Tree:
    """From the constructor's arguments and the state that any supported version saved."""
    nodes = nodes_of({name: state["nodes"][name] for name in state["nodes"].dtype.names})
    if state["node_count"] != len(nodes):
        raise Damage("a tree has another number of nodes than it says")
    return filled(tree_maker(*arguments)(), nodes, state["values"], state["max_depth"])
