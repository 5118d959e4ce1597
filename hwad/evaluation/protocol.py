"""The components of an evaluation, and what they say of themselves."""

from dataclasses import dataclass, field
from typing import Any

from sklearn.model_selection import check_cv

import hwad
from hwad.components import config_of, in_words, sentence_of
from hwad.errors import HwadError, listed
from hwad.evaluation.controls import Confounders
from hwad.evaluation.splitters import NestedCV
from hwad.models.grids import Grid
from hwad.settings import Evidence, Tuner, one_or_many
from hwad.steps.preprocessing import Preprocessing
from hwad.steps.selectors import Anova
from hwad.wording import in_prose, nested_keys, searched_in_prose

STEP_GROUPS = ("preprocessing", "harmonisation", "selector", "resampling")
TRANSFORMS = "a transformer or a sampler", ("transform", "fit_resample")
# For each config group: what its component must be, the methods of which it needs one, and its plain description.
GROUPS = {
    "preprocessing": (
        *TRANSFORMS,
        "Predictors were transformed by {}. Wherever it left that undone, missing numbers were imputed by their median"
        " and categories were one-hot encoded.",
    ),
    "harmonisation": (*TRANSFORMS, "The columns were harmonised between sites by {}."),
    "selector": (*TRANSFORMS, "The selector was {}."),
    "resampling": ("a sampler", ("fit_resample",), "The training rows alone were resampled by {}."),
    "cv": ("a splitter, such as hwad.CrossValidation()", ("split",), "{}"),
    "search": ("an object with run(space, attempt)", ("run",), "The points of the grid were chosen by {}."),
    "calibration": (
        "a classifier or regressor of scores",
        ("predict_proba", "predict"),
        "Probabilities were calibrated by {}, fitted on the inner folds' held-out scores.",
    ),
    "threshold": ("an object whose fit(risk, y) sets threshold_", ("fit",), "A second threshold was learned by {}."),
    "explainer": ("an object with fit(model, X) and explain(X)", ("explain",), "Held-out rows were explained by {}."),
}


@dataclass
class Protocol:
    """Everything about an evaluation but the data, the model and the seed. None switches a component off.

    Parameters
    ----------
    preprocessing, harmonisation, selector : transformer
    always : list of str
        Predictors that stay in every model, beside the selected ones.
    resampling : sampler
    calibration : classifier or regressor
        It is fitted to the model's scores.
    threshold : object
        Its `fit(risk, y)` sets `threshold_`.
    cv : splitter, int or list of (train, test)
    search : RandomSearch or OptunaSearch
        The default tries the whole grid.
    explainer : object
        It has `fit(model, X)` and `explain(X)`.
    confounders : Confounders
    evidence : Evidence
    scoring : str or scorer
        What the search maximises and the verdict compares.
    decision : "probability" or "prevalence"
        With three or more classes, the highest probability or the highest over its prevalence.
    inner_folds : int, optional
        The default is the splitter's own, or 3.
    step_grid : dict
        Values to tune, under keys such as `selector__alpha`.

    Examples
    --------
    >>> hwad.Protocol(cv=10).cv.outer_folds
    10
    """

    preprocessing: Any = field(default_factory=Preprocessing)
    selector: Any = field(default_factory=Anova)
    calibration: Any = field(default_factory=lambda: hwad.Calibration("sigmoid"))
    threshold: Any = field(default_factory=lambda: hwad.Threshold())
    cv: Any = field(default_factory=NestedCV)
    explainer: Any = None
    confounders: Confounders = field(default_factory=Confounders)
    evidence: Evidence = field(default_factory=Evidence)
    scoring: Any = "roc_auc"
    decision: str = "probability"
    harmonisation: Any = None
    resampling: Any = None
    search: Any = None
    always: Any = ()
    inner_folds: int = 0
    step_grid: Grid = field(default_factory=dict)

    def __post_init__(self) -> None:
        for group in GROUPS:
            if getattr(getattr(self, group), "switched_off", False):
                setattr(self, group, None)
        self.always = tuple(map(str, one_or_many(self.always) or ()))
        if self.preprocessing is None:
            self.preprocessing = Preprocessing(scale="none")
        if isinstance(self.cv, int | list):
            self.cv = NestedCV(self.cv) if isinstance(self.cv, int) else check_cv(self.cv)
        self.inner_folds = self.inner_folds or getattr(self.cv, "inner_folds", 3)
        for group, (kind, methods, _) in GROUPS.items():
            component = getattr(self, group)
            usable = not isinstance(component, str | type) and any(hasattr(component, name) for name in methods)
            if not usable and (component is not None or group == "cv"):
                raise HwadError(f"{group} must be {kind}, not {in_words(config_of(component))}.")
        for group in (group for group in STEP_GROUPS if self.grid_of(group) and getattr(self, group) is None):
            raise HwadError(f"The grid tunes the {group}, which is switched off. Choose one, or remove its keys.")
        for name, own in {"confounders": Confounders, "evidence": Evidence}.items():
            if not isinstance(getattr(self, name), own):
                raise HwadError(f"{name} must be a hwad.{own.__name__}.")
        if type(self.inner_folds) is not int or self.inner_folds < 2:
            raise HwadError(f"cv.inner_folds must be a whole number of 2 or more, not {self.inner_folds}.")
        if self.decision not in {"probability", "prevalence"}:
            raise HwadError(f"decision={self.decision} is not valid. Choose probability or prevalence.")

    @property
    def components(self) -> dict[str, Any]:
        """Those that are switched on, by config group."""
        return {group: getattr(self, group) for group in GROUPS if getattr(self, group) is not None}

    def grid_of(self, group: str) -> Grid:
        return {name: self.step_grid[f"{group}__{name}"] for name in nested_keys(self.step_grid, group)}

    def describe(
        self, model: dict[str, Any], grid: Grid, tuner: Tuner | None, continuous: bool = False
    ) -> dict[str, Any]:
        """A job's `description`, from which reports write the methods.

        `model` is the estimator's config, and `continuous` says that it predicts a score.
        """
        components = self.components
        methods = {
            group: sentence_of(each, GROUPS[group][2], self.grid_of(group), continuous)
            for group, each in components.items()
        }
        methods |= {"confounders": self.confounders.describe(), "model": in_prose(model, grid)}
        if self.always and methods.get("selector"):
            methods["selector"] += f" Every model also kept {listed(self.always, 20)}."
        if not (self.step_grid or grid):
            methods.pop("search", None)
        if tuner:
            methods["tuner"] = (
                f"keras-tuner's random search chose its architecture in {tuner.trials} trials of {tuner.executions}"
                " executions."
            )
        searched = [name for each in components.values() for name in getattr(each, "tuned", ())]
        searched += [searched_in_prose(key, config_of(values)) for key, values in {**self.step_grid, **grid}.items()]
        facts = {name: value for each in components.values() for name, value in getattr(each, "facts", {}).items()}
        return {
            "methods": methods,
            "searched": searched,
            "baseline": list(self.evidence.baseline),
            "margin": self.evidence.margin,
            "inner_folds": self.inner_folds,
            "facts": facts | {"decision": self.decision, "class_weight": model.get("class_weight")},
            "evaluation": getattr(self.cv, "evaluation", None),
            "untested": getattr(self.cv, "untested", None),
            "pooled": False,
            "exploratory": getattr(self.cv, "selects_on_all_rows", False),
        }
