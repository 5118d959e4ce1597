# @package _global_
# The eight classifiers and nested task selection, on DARWIN as published and realigned.
sweep:
  - dataset: darwin,darwin_realigned
    model: lr,svm,knn,gnb,rf,mlp,xgb,stacking
    seed: 42..51
  - dataset: darwin,darwin_realigned
    model: search_forest
    selector: gfs_sr,none
    selector.k: "[all]"
    calibration: none
    threshold: none
