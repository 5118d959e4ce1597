# @package model
grid:
  n_neighbors: [15, 45]
  weights: [uniform]
