_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 300
grid:
  max_depth: [null, 12]
