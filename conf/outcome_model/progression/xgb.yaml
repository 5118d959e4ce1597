# @package model
n_estimators: null
min_child_weight: 3
grid:
  max_depth: [2]
  n_estimators: [40, 80, 160]
