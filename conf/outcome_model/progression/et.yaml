# @package model
defaults:
  - /outcome_model/no_grid@_here_
  - _self_

n_estimators: 200
grid:
  min_samples_leaf: [15, 60]
