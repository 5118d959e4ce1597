# @package _global_
# The DARWIN handwriting study of 174 people, downloaded on first use.
defaults:
  - override /study: darwin

dataset:
  _target_: hwad.load_darwin
  path: null
  url: https://archive.ics.uci.edu/static/public/732/darwin.zip
