# Replaces the predictors with their leading principal components.
_target_: hwad.Pca
k: [2, 5, 10, 20]
