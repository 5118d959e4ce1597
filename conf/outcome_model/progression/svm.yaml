# @package model
# Without them, a margin would ignore the few events.
class_weight: balanced
grid:
  C: [0.1, 1]
