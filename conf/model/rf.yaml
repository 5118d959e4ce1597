# Random forest: the average of many decision trees.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 300
grid:
  max_depth: [null, 12]
