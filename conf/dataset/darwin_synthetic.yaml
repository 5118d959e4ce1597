# @package _global_
defaults:
  - override /study: darwin

dataset:
  _target_: hwad.data.darwin_synthetic.load_darwin_synthetic
  participants: 174
  seed: 0
