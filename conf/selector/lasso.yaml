# Keeps the predictors to which a lasso regression gives weight.
_target_: hwad.Lasso
k: ${study.k}
# Below 1, an elastic net.
l1_ratio: 1.0
grid:
  C: [0.1, 1]
