# @package model
grid:
  alpha: [0.1, 1]
