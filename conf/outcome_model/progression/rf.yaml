# @package model
defaults:
  - /outcome_model/no_grid@_here_
  - _self_

# Hazards are small shares, which only large leaves can show.
n_estimators: 200
grid:
  min_samples_leaf: [15, 60]
