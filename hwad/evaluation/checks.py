"""Whether a model, a protocol and a table suit each other. It runs before anything is fitted."""

from collections.abc import Mapping
from typing import Any

from sklearn.compose import ColumnTransformer

from hwad.components import asks_for
from hwad.data.dataset import Dataset
from hwad.errors import HwadError
from hwad.evaluation.protocol import STEP_GROUPS, Protocol
from hwad.models.base import Model
from hwad.models.grids import check_points, checked_candidates, parts_of
from hwad.models.network import DenseNetwork, require_keras
from hwad.models.own_splits import cv_parameters
from hwad.steps.adapters import members_of
from hwad.steps.preprocessing import Preprocessing
from hwad.steps.selectors import Anova
from hwad.steps.step import Step


def check_annotations(components: list[Any]) -> None:
    """scikit-learn evaluates those of a constructor when it reads the parameters."""
    for component in (each for each in components if hasattr(each, "get_params") and not isinstance(each, type)):
        try:
            component.get_params()
        except NameError as error:
            raise HwadError(
                f"scikit-learn cannot read the parameters of {type(component).__name__}: {error}. If that type is "
                "imported only for a type checker, put its annotation in __init__ in quotes."
            ) from None


def checked_estimators(dataset: Dataset, model: Model, protocol: Protocol) -> list[Any]:
    """The model and the steps at each point of their grids, with pipelines taken apart."""
    if protocol.search is None and isinstance(model.grid, Mapping):
        check_points(model.grid, protocol.step_grid)
    estimators = checked_candidates(model.estimator, model.grid, f"Model '{model.name}'", "model", protocol.search)
    if any(isinstance(part, ColumnTransformer) for each in estimators for part in parts_of(each)):
        _check_columns_reach(model, dataset, protocol)
    for group, component in protocol.components.items():
        if group in STEP_GROUPS:
            estimators += checked_candidates(component, protocol.grid_of(group), f"The {group}", group, protocol.search)
    members = [member for each in estimators for member in members_of(each)]
    for member in members:
        _check_member(member, dataset)
    if hasattr(protocol.resampling, "categorical_features"):
        name = type(protocol.resampling).__name__
        raise HwadError(f"{name} needs the categories before they are encoded. Give it as `preprocessing`.")
    if isinstance(model.estimator, DenseNetwork):
        require_keras()
    elif model.tuner is not None:
        raise HwadError(f"Model '{model.name}' has a tuner, which only the network takes. Give it a grid.")
    if getattr(protocol.cv, "selects_on_all_rows", False):
        evidence = protocol.evidence
        if protocol.explainer or evidence.permutations or evidence.learning_curve or evidence.baseline:
            raise HwadError("cv=same_cohort holds no rows out, so it takes no explainer or evidence. Use cv=nested.")
        if protocol.search and protocol.step_grid:
            raise HwadError("cv=same_cohort chooses its steps once, so it cannot sample their grid. Use search=grid.")
    return members


def _check_columns_reach(model: Model, dataset: Dataset, protocol: Protocol) -> None:
    """A model that picks columns by itself must get the table's, or it would pick others in silence."""
    selects = protocol.selector not in (None, Anova(("all",))) or protocol.always or dataset.confounders
    reshapes = not isinstance(protocol.preprocessing, Preprocessing) or protocol.preprocessing.drop_constant
    if selects or reshapes or dataset.schema.categories or not dataset.X.count().all():
        raise HwadError(
            f"Model '{model.name}' picks columns, but by then they are encoded or selected. Give its ColumnTransformer "
            "as `preprocessing`, which sees the table as it is."
        )


def _check_member(member: Any, dataset: Dataset) -> None:
    methods = [getattr(member, name) for name in ("fit", "transform", "fit_resample") if hasattr(member, name)]
    asked = {name for method in methods for name in asks_for(method)}
    if isinstance(member, Step):
        member.check(dataset)
        asked = member.needs()
    if dataset.sites is None and "sites" in asked:
        raise HwadError(f"{type(member).__name__} asks for each row's site. Name that column with dataset.site.")
    if dataset.groups is not None:
        cv_parameters(member)
