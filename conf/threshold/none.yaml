_target_: hwad.settings.Threshold
min: null
