# Predicts from confounders.columns alone, for comparison.
_target_: hwad.Confounders
use: only
columns: ???
