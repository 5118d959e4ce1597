# @package model
_target_: sklearn.ensemble.ExtraTreesRegressor
min_samples_leaf: 3
