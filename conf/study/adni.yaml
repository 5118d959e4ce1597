# @package _global_
defaults:
  - override /preprocessing: knn
  - override /calibration: sigmoid
  - override /threshold: guarded
  - override /cv: holdout

study:
  k: [20, 50, all]
scoring: balanced_accuracy
decision: prevalence
