"""What people ask for that hwad serves under another name, or not at all, and the route to each.

An entry's key lists its names, in which case and punctuation do not count. In a route, VALUE stands for the value that
was typed, and whatever stands in backticks can be typed: the tests run it.
"""

from hwad.results.versions import installed


def _own(group: str, name: str, content: str, package: str = "", beside: str = "") -> str:
    """The route through one YAML file of the user's own."""
    start = f"Install {package}, save" if package else "Save"
    overrides = f"--config-dir mine {group}={name} {beside}".strip()
    return f"{start} {{{content}}} as mine/{group}/{name}.yaml, and add `{overrides}`."


OWN_TABLE = "`dataset=table dataset.path=FILE dataset.target=COLUMN`"
TABLE_FILE = "To read that table, write `dataset=table dataset.path=VALUE dataset.target=COLUMN`."
REPEATS = "To repeat the cross-validation, sweep over seeds: `-m seed=42..51`."
PEOPLE = "Every design keeps a person's rows in one fold. Name the person's column with `dataset.group=COLUMN`."
NO_GPU = "hwad has no GPU setting; it works on the processor's cores. Limit them with `workers=N`."
IMBALANCE = "Write `resampling=smote`, or weight the classes with `model=lr +model.class_weight=balanced`."
PROGRESSION = "Write `outcome=progression dataset.time=COLUMN outcome.event=1 outcome.horizon=N`."
REPORT = "Every run writes report.html into its folder. To make a new one from its results, run `compare SWEEP`."
EXPLAIN = "Add `explainer=shap` to a run. For one person's plot, then run `waterfall JOB ID --out person.png`."
# It left the experimental module in scikit-learn 1.10.
IMPUTER_MODULE = (
    "sklearn.experimental.enable_iterative_imputer"
    if str(installed("scikit-learn")).startswith("1.9.")
    else "sklearn.impute"
)
TUNING = "Tuning is part of a run. Change the values with `model=lr model.grid.C=[1,10]`, or add `search=random`."
SPARSE_LR = "model=lr +model.solver=saga +model.l1_ratio"

MODELS = {
    "random_forest random_forests forest": "The random forest is `model=rf`.",
    "logistic logistic_regression logreg logit glm": "Logistic regression is `model=lr`.",
    "ridge linear linear_regression ols": "Write `model=lr`: logistic regression, or for a score ridge regression.",
    "lasso l1": f"For classes, write `{SPARSE_LR}=1`. To select predictors for any model, write `selector=lasso`.",
    "elastic_net enet glmnet": f"For classes, write `{SPARSE_LR}=0.5`. A score needs a file of your own. "
    + _own("model", "enet", "_target_: sklearn.linear_model.ElasticNet", beside="outcome=regression"),
    "xgboost gbm gb gbt gbdt boosting gradient_boosting": "Gradient boosting is `model=xgb`.",
    "extra_trees": "Extra trees are `model=et`.",
    "svc svr support_vector_machine": "The support vector machine is `model=svm`.",
    "linear_svm linear_svc": "Write `model=svm model.kernel=linear`.",
    "nb naive_bayes gaussian_nb bayes": "Naive Bayes is `model=gnb`.",
    "kneighbors nearest_neighbors nearest_neighbours": "Nearest neighbours are `model=knn`.",
    "nn ann dnn neural_network neural_net deep_learning keras tensorflow": (
        "Write `model=mlp` for a small network, or `model=fnn` for a Keras network whose layout is searched for."
    ),
    "cnn rnn gnn lstm resnet transformer": (
        "hwad has no networks for images, sequences or graphs. For a table of features, write `model=mlp`."
    ),
    "ensemble voting automl best": "Write `model=auto` for a fixed blend, or `model=stacking` for a learned one.",
    "all": "List the models to compare, as in `-m model=lr,svm,rf,xgb`.",
    "dummy baseline": "Every result is already compared with a guess that uses no predictors.",
    "coxph cox_regression coxnet survival": "Write `outcome=progression model=cox`.",
    "fine_gray": "hwad has no Fine-Gray model. `outcome=progression model=cox outcome.competing=[2]` allows for "
    "competing events by cause-specific hazards.",
    "rsf random_survival_forest survival_forest": "`outcome=progression model=rf` is a forest of hazards. The "
    "original method allows no competing events, and needs a file of your own. "
    + _own("model", "rsf", "_target_: sksurv.ensemble.RandomSurvivalForest", "scikit-survival", "outcome=progression"),
    "lmm lme mixed mixed_effects gee": f"hwad fits no mixed models. {PEOPLE}",
    "lightgbm lgbm lgb": _own("model", "lightgbm", "_target_: lightgbm.LGBMClassifier, verbose: -1", "lightgbm"),
    "catboost": _own(
        "model", "catboost", "_target_: catboost.CatBoostClassifier, verbose: 0, allow_writing_files: false", "catboost"
    ),
    "tree dt cart decision_tree": _own("model", "tree", "_target_: sklearn.tree.DecisionTreeClassifier"),
    "adaboost ada": _own("model", "adaboost", "_target_: sklearn.ensemble.AdaBoostClassifier"),
    "lda": _own("model", "lda", "_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis"),
    "gp gaussian_process": _own("model", "gp", "_target_: sklearn.gaussian_process.GaussianProcessClassifier"),
}

OPTIONS = {
    "model": MODELS,
    "dataset": {
        "oasis oasis2 oasis3 nacc aibl paquid ukb uk_biobank": f"hwad has no loader for it. Read it as {OWN_TABLE}.",
        "csv excel xlsx file custom own": f"For your own table, write {OWN_TABLE}.",
        "adnimerge adnimerge2 adni1 adni2 adni3 adni4": "Write `dataset=adni dataset.path=FILE`.",
        "synthetic demo example toy": "Write `dataset=darwin_synthetic`, `dataset=adni_synthetic` or "
        "`dataset=ageing_synthetic outcome=progression`.",
    },
    "outcome": {
        "survival time_to_event conversion prognosis competing_risks cox": PROGRESSION,
        "binary multiclass diagnosis dx": "`outcome=classification` takes two or more classes. Name the label with "
        "`dataset.target=COLUMN`.",
        "continuous score mmse": "Write `outcome=regression dataset.target=COLUMN`.",
        "ordinal": "hwad has no ordinal models. Write `outcome=classification` or `outcome=regression`.",
        "clustering unsupervised multilabel": "hwad does not do that. It predicts one class, event or score.",
    },
    "cv": {
        "kfold stratified stratified_kfold nested_cv": "`cv=nested` has stratified folds; `cv.outer_folds=10` sets "
        "their number.",
        "loo loocv leave_one_out": _own("cv", "loo", "_target_: sklearn.model_selection.LeaveOneOut"),
        "loso logo leave_one_subject_out leave_one_group_out": "For sites, write `cv=leave_site_out "
        "dataset.site=COLUMN`. People need a file of your own. "
        + _own("cv", "people", "_target_: sklearn.model_selection.LeaveOneGroupOut", beside="dataset.group=COLUMN"),
        "group grouped group_kfold stratified_group_kfold subject": PEOPLE,
        "bootstrap boot": f"hwad does not validate by bootstrap; its intervals already resample people. {REPEATS}",
        "repeated repeated_kfold repeated_stratified_kfold": REPEATS,
        "shuffle shuffle_split monte_carlo": "Write `-m cv=holdout cv.nested=false seed=42..51`.",
        "split train_test train_test_split": "Write `cv=holdout cv.test_size=0.2`.",
        "site sites centre center leave_one_site_out": "Write `cv=leave_site_out dataset.site=COLUMN`.",
        "time time_series time_series_split": "Write `cv=temporal dataset.date=COLUMN`.",
        "none false": "hwad always tests on held-out people. The quickest design is `cv=holdout cv.nested=false`.",
    },
    "selector": {
        "boruta": "hwad has no Boruta, but it can select by a forest's importances. "
        + _own(
            "selector",
            "forest",
            "_target_: sklearn.feature_selection.SelectFromModel, "
            "estimator: {_target_: sklearn.ensemble.RandomForestClassifier}",
        ),
        "kbest select_k_best f_classif f_test ttest univariate": "Write `selector=anova selector.k=N`.",
        "mi mutual_information information_gain": "Write `selector=mutual_info`.",
        "l1 elastic_net enet": "Write `selector=lasso`, and for an elastic net `selector=lasso selector.l1_ratio=0.5`.",
        "rfecv backward": "Write `selector=rfe`; the number of predictors is tuned.",
        "stepwise forward sfs sequential": _own(
            "selector",
            "forward",
            "_target_: sklearn.feature_selection.SequentialFeatureSelector, n_features_to_select: 3, "
            "estimator: {_target_: sklearn.naive_bayes.GaussianNB}",
        ),
        "all": "To keep every predictor, write `selector=none`.",
    },
    "preprocessing": {
        "mice iterative multiple_imputation": "hwad does not pool multiple imputations. It can make a single one by "
        "chained equations. " + _own("preprocessing", "mice", f"_target_: {IMPUTER_MODULE}.IterativeImputer"),
        "mean": "Write `preprocessing=median`. The mean needs a file of your own. "
        + _own("preprocessing", "mean", "_target_: sklearn.impute.SimpleImputer"),
        "standard standardise standardize zscore scale": "The predictors are already standardised within each fold.",
        "robust": _own("preprocessing", "robust", "_target_: sklearn.preprocessing.RobustScaler"),
        "minmax": _own("preprocessing", "minmax", "_target_: sklearn.preprocessing.MinMaxScaler"),
        "pca": "Write `selector=pca`.",
    },
    "resampling": {
        "true balanced class_weight weights oversample oversampling": IMBALANCE,
        "undersample undersampling under": _own(
            "resampling", "under", "_target_: imblearn.under_sampling.RandomUnderSampler"
        ),
    },
    "harmonisation": {"true neurocombat neuroharmonize": "Write `harmonisation=combat dataset.site=COLUMN`."},
    "search": {
        "bayes bayesian tpe hyperopt": "Write `search=optuna`.",
        "randomized randomised random_search": "Write `search=random`.",
        "none false": "An empty grid turns the model's tuning off: `model.grid={}`.",
    },
    "calibration": {
        "platt platt_scaling logistic true": "Platt scaling is `calibration=sigmoid`.",
        "beta spline": "hwad does not have it. The nearest are `calibration=sigmoid` and `calibration=isotonic`.",
        "conformal": "A saved model gives conformal sets: `fit --coverage 0.9 --out model.hwad`.",
    },
    "threshold": {
        "youden optimal roc": "Youden's index is not built in; it needs a class of your own in threshold/. "
        "`threshold=specificity threshold.min=0.8` takes the most sensitive cut-off at that specificity.",
        "sensitivity": "The rule-out cut-off keeps a sensitivity: `threshold=two_cutoffs threshold.sensitivity=0.9`.",
    },
    "explainer": {
        "lime eli5 pdp ale permutation permutation_importance": "It is not built in. `explainer=shap` explains each "
        "person's prediction and ranks the predictors.",
        "true importance feature_importance tree_shap kernel_shap shapley": "Write `explainer=shap`.",
    },
    "confounders": {"true age sex education": "Write `confounders=adjust confounders.columns=[age,sex]`."},
    "scoring": {
        "auc auroc roc auc_roc": "Write `scoring=roc_auc`.",
        "auprc aupr pr_auc ap": "Write `scoring=average_precision`.",
        "f1_score": "Write `scoring=f1`, or for three or more classes `scoring=f1_macro`.",
        "kappa cohen_kappa": "Cohen's kappa is not built in. The nearest is `scoring=mcc`.",
        "acc": "Write `scoring=accuracy`.",
        "mse": "Write `outcome=regression scoring=rmse`.",
    },
}

# For a group that is given a number.
NUMBERS = {
    "cv": "Set the number of folds with `cv.outer_folds=N`, or hold out a share with `cv=holdout cv.test_size=0.2`.",
    "selector": "For that many predictors, write `selector.k=N`.",
    "threshold": "Results at a risk of 0.5 are always given. Any other cut-off is learned, as with "
    "`threshold=specificity threshold.min=0.9`.",
}

# Other names of the groups. The value is then looked up among that group's options and wishes.
GROUP_NAMES = {
    "models classifier clf estimator algorithm model.name model.type": "model",
    "data datasets cohort dataset.name": "dataset",
    "problem problem_type": "outcome",
    "validation cross_validation splitter": "cv",
    "selection feature_selection": "selector",
    "imputer imputation impute scaler scaling": "preprocessing",
    "sampler sampling oversampling balance": "resampling",
    "harmonization harmonize harmonise combat": "harmonisation",
    "tuning tuner hpo": "search",
    "calibrate calibrator": "calibration",
    "cutoff": "threshold",
    "explain explanation shap xai": "explainer",
    "metric metrics score scorer": "scoring",
}

KEYS = {
    "n_jobs jobs cores cpus threads num_workers n_workers parallel model.n_jobs": (
        "hwad uses every core by default. Limit them with `workers=N`."
    ),
    "random_state random_seed model.random_state cv.random_state cv.seed": "Write `seed=VALUE`.",
    "seeds repeats n_repeats cv.repeats cv.n_repeats": REPEATS,
    "folds n_folds n_splits kfold cv.folds cv.n_folds cv.n_splits cv.k": "Write `cv=nested cv.outer_folds=VALUE`.",
    "test_size cv.test_size": "Write `cv=holdout cv.test_size=VALUE`.",
    "stratify shuffle cv.stratify cv.stratified cv.shuffle": "`cv=nested` always shuffles, and stratifies classes.",
    "group groups subject cv.group cv.groups dataset.groups dataset.subject dataset.patient_id": PEOPLE,
    "target label y dataset.label dataset.labels dataset.y dataset.outcome dataset.label_column": (
        "The column to predict is dataset.target, as in `dataset=table dataset.path=FILE dataset.target=VALUE`."
    ),
    "file csv input data.path dataset.file dataset.csv": TABLE_FILE,
    "features predictors dataset.features dataset.predictors dataset.columns": (
        "Every usable column is a predictor. Leave some out with `dataset.drop=[age,sex]`."
    ),
    "exclude dataset.exclude dataset.ignore": "Write `dataset.drop=VALUE`.",
    "covariates adjust": "Adjust for them with `confounders=adjust confounders.columns=VALUE`, or keep them in every "
    "model with `selector.always=VALUE`.",
    "n_features top_k selector.n_features": "Write `selector.k=VALUE`.",
    "smote class_weight class_weights": IMBALANCE,
    "n_trials n_iter search.n_trials search.n_iter": "Write `search=random search.trials=VALUE`.",
    "epochs model.epochs": "Write `model=fnn model.max_epochs=VALUE`.",
    "model.penalty": f"Logistic regression has a ridge penalty. For the lasso, write `{SPARSE_LR}=1`.",
    "task tasks": "The kind of prediction is chosen as in `outcome=regression`, and DARWIN's tasks as in "
    "`dataset=darwin_synthetic selector=tasks selector.tasks=[1,2]`.",
    "horizon event": PROGRESSION,
    "out output output_dir outdir results_dir": "Write `hydra.run.dir=VALUE`.",
    "bootstrap n_bootstrap ci": "Every main score already gets a 95% interval, which has no settings.",
    "gpu gpus use_gpu cuda device": NO_GPU,
    "verbose debug log_level": "Each job writes its log to hwad.log in its folder.",
    "save save_model": "To save a model, run `fit --out model.hwad`.",
}

COMMANDS = {
    "train save deploy": "To train a model and save it, run `fit model=lr --out model.hwad`.",
    "run evaluate eval cv cross_validate": "Evaluating needs no command. Give only the settings, as in `model=lr`.",
    "sweep multirun benchmark": "Add -m and list the values, as in `-m model=lr,rf seed=42..44`.",
    "report plot plots results summary summarise summarize": REPORT,
    "shap explain importance": EXPLAIN,
    "tune optimise optimize search": TUNING,
    "test score external": "To score a saved model on labelled people, run `validate MODEL FILE`.",
    "infer inference apply": "To apply a saved model, run `predict MODEL FILE --out predictions.csv`.",
    "check describe inspect eda": "Run `audit dataset=table dataset.path=FILE dataset.target=COLUMN`.",
    "download fetch": "DARWIN is downloaded on first use. ADNI needs your own access, and then `dataset=adni "
    "dataset.path=FILE`.",
    "continue restart": "Run `resume SWEEP`.",
    "help list models options datasets": "`--help` describes every option and command.",
    "version": "Run `--version`.",
    "config": "To see the settings of a run, add `--cfg job`.",
    "serve gui ui app dashboard": "hwad has no server or app. Every run writes report.html, which opens in a browser.",
}
