# @package model
class_weight: balanced
grid:
  n_estimators: [100, 200]
  max_depth: [null, 10]
  max_features: [sqrt, log2]
  min_samples_leaf: [1, 2, 4]
  bootstrap: [true, false]
