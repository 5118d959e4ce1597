_target_: hwad.settings.Calibration
method: none
