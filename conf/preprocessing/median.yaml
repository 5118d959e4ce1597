# Median imputation; every selected column is scaled.
_target_: hwad.settings.Preprocessing
imputer: median
scale: selected
drop_constant: false
