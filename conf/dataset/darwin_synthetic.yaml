# @package _global_
# Made-up people with DARWIN's columns, for trying hwad out.
defaults:
  - override /study: darwin

dataset:
  _target_: hwad.load_darwin_synthetic
  participants: 174
  seed: 0
