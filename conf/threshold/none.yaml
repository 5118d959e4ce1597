_target_: hwad.settings.Threshold
min: null
ties: highest
ceiling: null
