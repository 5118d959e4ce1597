# Fills in a missing value with the column's median.
# Every selected column is scaled.
_target_: hwad.Preprocessing
imputer: median
scale: selected
drop_constant: false
