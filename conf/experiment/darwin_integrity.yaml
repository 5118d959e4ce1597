# @package _global_
# The DARWIN paper's results on the published and the repaired table.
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
