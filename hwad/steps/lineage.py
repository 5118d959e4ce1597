"""Which input columns each output of a fitted scikit-learn transformer is made from."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, Normalizer, OneHotEncoder, PolynomialFeatures

from hwad.steps.step import picks

# What scikit-learn adds to a column's name for its missing cells, a spline, a bin or a class's mean.
DERIVED = re.compile(r"^missingindicator_|(_sp)?_[\d.]+$")


def _declared_names(transformer: Any, inputs: Sequence[str]) -> list[str] | None:
    with suppress(AttributeError, ValueError):
        return list(map(str, transformer.get_feature_names_out(np.array(inputs, dtype=object))))
    return (
        [name for name, kept in zip(inputs, transformer.get_support(), strict=True) if kept]
        if hasattr(transformer, "get_support")
        else None
    )


def output_names(transformer: Any, inputs: Sequence[str], output: Any) -> tuple[str, ...]:
    """Its own names for the columns of `output`, or else numbered ones."""
    labelled = isinstance(output, pd.DataFrame)
    names, width = (
        list(map(str, output.columns)) if labelled else _declared_names(transformer, inputs),
        np.shape(output)[-1],
    )
    if names is not None and len(set(names)) == width:
        return tuple(names)
    return tuple(f"{type(transformer).__name__.lower()}{number}" for number in range(width))


def lineage_of(
    transformer: Any, inputs: Sequence[str], outputs: Sequence[str] | None, width: int = 0
) -> sparse.csr_array:
    """Outputs x inputs. An output that bears an input's name comes from it, and an unknown one from every input."""
    width = width if outputs is None else len(outputs)
    if isinstance(transformer, ColumnTransformer):
        return _of_columns(transformer, inputs)
    if isinstance(transformer, Pipeline) and outputs is not None:
        lineage = picks(np.arange(len(inputs)), len(inputs))
        for _, member in transformer.steps:
            if (names := _declared_names(member, inputs)) is not None:
                lineage, inputs = lineage_of(member, inputs, names) @ lineage, names
        return lineage
    if isinstance(transformer, OneHotEncoder):
        return picks(np.repeat(np.arange(len(inputs)), transformer._n_features_outs), len(inputs))
    if isinstance(transformer, FunctionTransformer) and transformer.func is None:
        return picks(np.arange(width), width)
    if isinstance(transformer, PolynomialFeatures):
        return sparse.csr_array(transformer.powers_ > 0)
    positions = {name: position for position, name in enumerate(inputs)}
    if outputs is not None and type(transformer).__module__.startswith("sklearn."):
        outputs = [name if name in positions else DERIVED.sub("", name) for name in outputs]
    # A Normalizer keeps the names, though it divides by the whole row.
    if outputs is not None and set(outputs) <= positions.keys() and not isinstance(transformer, Normalizer):
        return picks([positions[name] for name in outputs], len(inputs))
    return sparse.csr_array(np.ones((width, len(inputs)), dtype=bool))


def _of_columns(transformer: Any, inputs: Sequence[str]) -> sparse.csr_array:
    blocks = []
    for name, member, _ in transformer.transformers_:
        taken, span = transformer._transformer_to_input_indices[name], transformer.output_indices_[name]
        if width := span.stop - span.start:
            own = [inputs[position] for position in taken]
            blocks.append(lineage_of(member, own, _declared_names(member, own), width) @ picks(taken, len(inputs)))
    return sparse.vstack(blocks, format="csr")
