# Extra trees: a random forest whose cuts are drawn at random.
_target_: sklearn.ensemble.ExtraTreesClassifier
n_estimators: 300
grid:
  max_depth: [null, 12]
