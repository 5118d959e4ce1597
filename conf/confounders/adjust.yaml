_target_: hwad.settings.Confounders
use: adjust
columns: ???
