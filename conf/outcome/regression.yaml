# @package _global_
defaults:
  - override /calibration: none
  - override /threshold: none

outcome:
  _target_: hwad.Regression
scoring: rmse
