_target_: hwad.Threshold
min: null
ties: highest
ceiling: null
