_target_: hwad.settings.Confounders
use: only
columns: ???
