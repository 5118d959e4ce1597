# The forest with which GFS-SR scores subsets, as a final model.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
max_depth: 5
grid: {}
