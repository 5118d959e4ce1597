"""The figures that the DARWIN paper reports, and the results to which they apply."""

from typing import TYPE_CHECKING, Any, ClassVar

from hwad.studies.study import Study, as_in_the_paper

if TYPE_CHECKING:
    from hwad.report.result import Result

# Tables 1 and 2: ROC-AUC, accuracy, Brier score, ECE.
MODELS = {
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
_BEST = (
    "rf 0.744, lr 0.826, lr 0.741, rf 0.770, stacking 0.787, lr 0.795, stacking 0.832, lr 0.795, rf 0.844, rf 0.800, "
    "xgb 0.770, svm 0.742, mlp 0.775, xgb 0.832, lr 0.810, svm 0.798, rf 0.864, mlp 0.785, rf 0.853, rf 0.824, "
    "xgb 0.811, rf 0.830, rf 0.871, xgb 0.785, lr 0.828"
)
TASKS = {str(task): best for task, best in enumerate(_BEST.split(", "), start=1)}
# Table 4, by evaluation and task budget; None is the full battery.
SELECTION = {
    ("nested", 7): 0.916,
    ("nested", None): 0.956,
    ("same_cohort", 5): 0.9769,
    ("same_cohort", 7): 0.9804,
    ("same_cohort", 10): 0.9802,
    ("same_cohort", None): 0.9617,
}
JACCARD = 0.195
# Table 5: ROC-AUC and accuracy on the seven tasks, then on all 25.
SEVEN_TASKS = [2, 5, 9, 10, 19, 21, 24]
TRANSFER = {
    "lr": ((0.922, 0.862), (0.923, 0.839)),
    "rf": ((0.955, 0.897), (0.948, 0.862)),
    "svm": ((0.911, 0.868), (0.904, 0.845)),
    "xgb": ((0.946, 0.856), (0.916, 0.856)),
}
TYPE_IMPORTANCE = {"total_time": 0.216, "air_time": 0.196, "paper_time": 0.181}


class Darwin(Study):
    names: ClassVar = {
        "darwin": "DARWIN",
        "darwin_realigned": "DARWIN realigned",
        "darwin_synthetic": "Simulated DARWIN",
        "class": "Alzheimer's disease",
        "P": "Patient",
        "H": "Healthy control",
    }
    remedies: ClassVar = dict.fromkeys(["copied-blocks", "shifted-groups"], "Or compare with dataset=darwin_realigned.")

    def published(self, result: Result) -> dict[str, float]:
        if not result.is_main or not as_in_the_paper(result):
            return {}
        config, choices = result.config, result.configuration.choices
        model, selector = choices["model"], choices["selector"]
        if model == "search_forest" and choices["calibration"] == "none" and selector in {"gfs_sr", "none"}:
            score = SELECTION.get((result.evaluation, config["selector"].get("budget")))
            return {"roc_auc": score} if score else {}
        if result.evaluation != "nested" or choices["cv"] != "nested":
            return {}
        seven = config["selector"].get("tasks") == SEVEN_TASKS
        if model in TRANSFER and (seven or (result.exploratory and selector == "anova")):
            return dict(zip(("roc_auc", "accuracy"), TRANSFER[model][not seven], strict=True))
        if model in MODELS and selector == "anova":
            return dict(zip(("roc_auc", "accuracy", "brier", "ece"), MODELS[model], strict=True))
        return {}

    def published_details(self, result: Result) -> dict[str, Any]:
        details: dict[str, Any] = {"best_by_group": TASKS} if result.is_main and as_in_the_paper(result) else {}
        return details | ({"jaccard": JACCARD, "type_importance": TYPE_IMPORTANCE} if self.published(result) else {})
