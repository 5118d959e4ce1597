# @package _global_
defaults:
  - darwin
  - _self_

dataset:
  _target_: hwad.load_darwin_realigned
