# Makes no adjustment.
_target_: hwad.Confounders
use: none
columns: []
