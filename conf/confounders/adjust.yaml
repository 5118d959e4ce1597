_target_: hwad.Confounders
use: adjust
columns: ???
