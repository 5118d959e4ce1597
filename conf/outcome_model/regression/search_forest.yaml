# @package model
_target_: sklearn.ensemble.RandomForestRegressor
