# Keeps the predictors most related to the outcome, one by one (F test).
_target_: hwad.Anova
k: ${study.k}
