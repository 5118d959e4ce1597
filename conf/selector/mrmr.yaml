# Keeps predictors that are informative and do not repeat each other.
_target_: hwad.Mrmr
k: ${study.k}
