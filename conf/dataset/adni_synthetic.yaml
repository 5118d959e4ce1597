# @package _global_
# Made-up people with ADNI's columns, for trying hwad out.
defaults:
  - adni
  - _self_

dataset:
  _target_: hwad.load_adni_synthetic
  participants: 2399
  seed: 0
