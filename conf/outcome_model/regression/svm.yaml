# @package model
_target_: sklearn.svm.SVR
scale_target: true
grid:
  C: [0.1, 1, 5]
