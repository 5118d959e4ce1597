# Adds artificial training rows to the smaller classes (SMOTE).
_target_: imblearn.over_sampling.SMOTE
k_neighbors: 5
