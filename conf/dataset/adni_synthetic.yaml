# @package _global_
defaults:
  - adni
  - _self_

dataset:
  _target_: hwad.load_adni_synthetic
  participants: 2399
  seed: 0
