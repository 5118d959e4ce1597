# @package _global_
defaults:
  - override /study: darwin

dataset:
  _target_: hwad.load_darwin
  path: null
  url: https://archive.ics.uci.edu/static/public/732/darwin.zip
