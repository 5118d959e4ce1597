# Median imputation; every selected column is scaled.
_target_: hwad.Preprocessing
imputer: median
scale: selected
drop_constant: false
