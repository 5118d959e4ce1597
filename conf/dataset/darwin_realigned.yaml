# @package _global_
defaults:
  - darwin
  - _self_

dataset:
  _target_: hwad.data.darwin.load_darwin_realigned
