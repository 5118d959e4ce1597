# @package model
defaults:
  - /outcome_model/no_members@_here_
  - _self_

_target_: sklearn.ensemble.VotingRegressor
estimators:
  et: {_target_: sklearn.ensemble.ExtraTreesRegressor, n_estimators: 300, max_features: 0.33, min_samples_leaf: 3}
  svm: {_target_: hwad.models.sampled.Sampled, most_rows: 3000, estimator: {_target_: sklearn.svm.SVR}}
  lr: {_target_: sklearn.linear_model.Ridge, alpha: 20}
  xgb: {_target_: xgboost.XGBRegressor, n_estimators: 80, max_depth: 2, learning_rate: 0.1, subsample: 0.8}
weights: [1, 1, 1, 1]
scale_target: true
