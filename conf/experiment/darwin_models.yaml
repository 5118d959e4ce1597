# @package _global_
# The DARWIN paper's eight models (Tables 1, 2 and S1, Figures 1-3).
sweep:
  - model: lr,svm,knn,gnb,rf,mlp,xgb,stacking
    seed: 42..51
