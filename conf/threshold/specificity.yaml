_target_: hwad.settings.Threshold
min: 0.8
