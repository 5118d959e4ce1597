# Fills in a missing value from the most similar people.
# Numbers are scaled, and one-hot columns are not.
_target_: hwad.Preprocessing
imputer: knn
neighbours: 5
scale: numeric
drop_constant: true
