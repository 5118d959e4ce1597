# @package _global_
# Made-up people followed over time, for progression or regression.
defaults:
  - override /study: table

dataset:
  _target_: hwad.load_ageing_synthetic
  participants: 800
  seed: 0
