# @package model
defaults:
  - /outcome_model/no_members@_here_
  - _self_

_target_: sklearn.ensemble.StackingRegressor
estimators:
  lr: {_target_: sklearn.linear_model.Ridge, alpha: 10}
  svm: {_target_: sklearn.svm.SVR}
  knn: {_target_: sklearn.neighbors.KNeighborsRegressor}
  rf: {_target_: sklearn.ensemble.RandomForestRegressor, n_estimators: 100, max_features: 0.33, min_samples_leaf: 5}
  xgb: {_target_: xgboost.XGBRegressor, n_estimators: 50, max_depth: 2, learning_rate: 0.1}
final_estimator: {_target_: sklearn.linear_model.Ridge}
scale_target: true
