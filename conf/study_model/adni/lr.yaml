# @package model
class_weight: balanced
grid:
  C: [0.01, 0.1, 1, 10]
