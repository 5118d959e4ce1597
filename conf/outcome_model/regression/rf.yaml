# @package model
_target_: sklearn.ensemble.RandomForestRegressor
# Breiman's settings for regression.
max_features: 0.33
min_samples_leaf: 5
