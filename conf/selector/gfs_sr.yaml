# Searches for the best selector.budget tasks, or groups of predictors.
_target_: hwad.GfsSr
budget: 7
trees: 100
depth: 5
k: ${study.k}
