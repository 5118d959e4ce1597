# @package model
_target_: sklearn.neighbors.KNeighborsRegressor
grid:
  n_neighbors: [5, 10]
