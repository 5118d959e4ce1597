_target_: hwad.Confounders
use: none
columns: []
