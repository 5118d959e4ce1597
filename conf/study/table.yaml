# @package _global_
# docs/results.md has the measurements behind these two.
defaults:
  - override /calibration: sigmoid
  - override /threshold: guarded

study:
  # Adapted to the number of columns.
  k: [auto]
