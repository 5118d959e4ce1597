"""The figures that the two papers report. They are quoted beside ours and enter no computation."""

from hwad.report.result import Result

# DARWIN study, Tables 1 and 2: ROC-AUC, accuracy, Brier score, ECE.
DARWIN_MODELS = {
    "rf": (0.938, 0.856, 0.103, 0.123),
    "stacking": (0.930, 0.870, 0.104, 0.122),
    "xgb": (0.923, 0.841, 0.115, 0.129),
    "gnb": (0.918, 0.865, 0.108, 0.111),
    "svm": (0.913, 0.846, 0.116, 0.135),
    "mlp": (0.910, 0.852, 0.116, 0.130),
    "lr": (0.902, 0.827, 0.129, 0.142),
    "knn": (0.890, 0.828, 0.131, 0.139),
}
# Table 3: each task's best model and its ROC-AUC.
DARWIN_TASKS = dict(
    zip(
        map(str, range(1, 26)),
        [
            "rf 0.744",
            "lr 0.826",
            "lr 0.741",
            "rf 0.770",
            "stacking 0.787",
            "lr 0.795",
            "stacking 0.832",
            "lr 0.795",
            "rf 0.844",
            "rf 0.800",
            "xgb 0.770",
            "svm 0.742",
            "mlp 0.775",
            "xgb 0.832",
            "lr 0.810",
            "svm 0.798",
            "rf 0.864",
            "mlp 0.785",
            "rf 0.853",
            "rf 0.824",
            "xgb 0.811",
            "rf 0.830",
            "rf 0.871",
            "xgb 0.785",
            "lr 0.828",
        ],
        strict=True,
    )
)
# Table 4, by evaluation and task budget; None is the full battery.
DARWIN_SELECTION = {
    ("nested", 7): 0.916,
    ("nested", None): 0.956,
    ("same_cohort", 5): 0.9769,
    ("same_cohort", 7): 0.9804,
    ("same_cohort", 10): 0.9802,
    ("same_cohort", None): 0.9617,
}
DARWIN_JACCARD = 0.195
# Table 5: ROC-AUC and accuracy on the seven tasks, then on all 25.
DARWIN_SEVEN_TASKS = [2, 5, 9, 10, 19, 21, 24]
DARWIN_TRANSFER = {
    "lr": ((0.922, 0.862), (0.923, 0.839)),
    "rf": ((0.955, 0.897), (0.948, 0.862)),
    "svm": ((0.911, 0.868), (0.904, 0.845)),
    "xgb": ((0.946, 0.856), (0.916, 0.856)),
}
DARWIN_TYPE_IMPORTANCE = {"total_time": 0.216, "air_time": 0.196, "paper_time": 0.181}
# ADNI study, Table 3: accuracy and weighted F1 with cognition, then without.
ADNI = {
    "lr": ((0.724, 0.698), (0.674, 0.638)),
    "rf": ((0.844, 0.844), (0.761, 0.758)),
    "svm": ((0.797, 0.795), (0.734, 0.732)),
    "fnn": ((0.755, 0.756), (0.691, 0.688)),
}
# Overrides that choose among the papers' configurations, or that change no prediction.
NEUTRAL = {"seed", "workers", "experiment", "dataset", "model", "selector", "cv", "explainer", "threshold", "evidence"}
NEUTRAL |= {"dataset.path", "dataset.cognition", "selector.tasks", "selector.budget"}


def on_darwin(result: Result) -> bool:
    return result.configuration.data["study"] == "darwin" and result.is_main and _unchanged(result)


def _unchanged(result: Result) -> bool:
    typed = result.configuration.typed_keys
    return all(key in NEUTRAL or key.startswith(("explainer.", "evidence.", "threshold.")) for key in typed)


def published(result: Result) -> dict[str, float]:
    """The paper's metrics, if the result is one of its configurations."""
    config, choices = result.config, result.configuration.choices
    model, selector = choices["model"], choices["selector"]
    if choices["dataset"] == "adni" and model in ADNI and result.evaluation == "holdout" and selector == "anova":
        if _unchanged(result) and config["dataset"]["csf"] == "categories":
            return dict(zip(("accuracy", "weighted_f1"), ADNI[model][not config["dataset"]["cognition"]], strict=True))
        return {}
    if not on_darwin(result):
        return {}
    if model == "search_forest" and choices["calibration"] == "none" and selector in {"gfs_sr", "none"}:
        score = DARWIN_SELECTION.get((result.evaluation, config["selector"].get("budget")))
        return {"roc_auc": score} if score else {}
    if result.evaluation != "nested":
        return {}
    seven = config["selector"].get("tasks") == DARWIN_SEVEN_TASKS
    if model in DARWIN_TRANSFER and (seven or (result.exploratory and selector == "anova")):
        return dict(zip(("roc_auc", "accuracy"), DARWIN_TRANSFER[model][not seven], strict=True))
    if model in DARWIN_MODELS and selector == "anova":
        return dict(zip(("roc_auc", "accuracy", "brier", "ece"), DARWIN_MODELS[model], strict=True))
    return {}
