# @package model
defaults:
  - /outcome_model/no_grid@_here_
  - _self_

_target_: sklearn.linear_model.Ridge
grid:
  alpha: [0.1, 10, 100, 1000]
