# @package _global_
defaults:
  - override /study: darwin

dataset:
  _target_: hwad.load_darwin_synthetic
  participants: 174
  seed: 0
