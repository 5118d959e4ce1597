# The small, untuned forest with which selector=gfs_sr compares tasks.
_target_: sklearn.ensemble.RandomForestClassifier
n_estimators: 100
max_depth: 5
grid: {}
