_target_: hwad.Confounders
use: only
columns: ???
