# @package model
_target_: sklearn.ensemble.ExtraTreesRegressor
max_features: 0.33
min_samples_leaf: 3
