# Keeps the predictors most related to the outcome, also non-linearly.
_target_: hwad.MutualInfo
k: ${study.k}
neighbours: 3
