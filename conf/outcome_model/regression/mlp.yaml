# @package model
_target_: sklearn.neural_network.MLPRegressor
scale_target: true
grid:
  alpha: [1, 10]
