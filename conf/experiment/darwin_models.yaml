# @package _global_
# DARWIN Tables 1, 2 and S1, Figures 1-3: eight classifiers over ten seeds.
sweep:
  - model: lr,svm,knn,gnb,rf,mlp,xgb,stacking
    seed: 42..51
