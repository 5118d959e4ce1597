# @package model
_target_: xgboost.XGBRegressor
# Boosting a noisy score soon overfits, so the rounds are tuned.
n_estimators: null
grid:
  max_depth: [2, 4]
  n_estimators: [25, 50, 100, 200]
