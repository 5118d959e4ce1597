# @package _global_
# DARWIN with its mixed-up rows repaired; results are estimates.
defaults:
  - darwin
  - _self_

dataset:
  _target_: hwad.load_darwin_realigned
