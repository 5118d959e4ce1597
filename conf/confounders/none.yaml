_target_: hwad.settings.Confounders
use: none
columns: []
