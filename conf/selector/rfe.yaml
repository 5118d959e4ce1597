# Drops the weakest predictors round by round (recursive elimination).
_target_: hwad.Rfe
k: ${study.k}
# The number, or the share of all the columns, that each round removes.
step: 0.05
