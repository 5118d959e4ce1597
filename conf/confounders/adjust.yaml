# Removes the effect of confounders.columns from the predictors.
_target_: hwad.Confounders
use: adjust
columns: ???
