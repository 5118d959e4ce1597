# @package _global_
# For outcome=progression or outcome=regression.
defaults:
  - override /study: table

dataset:
  _target_: hwad.load_ageing_synthetic
  participants: 800
  seed: 0
