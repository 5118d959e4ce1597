# @package model
one_vs_rest: true
class_weight: balanced
grid:
  C: [0.1, 1, 10]
  gamma: [scale, auto]
