_target_: hwad.Calibration
method: none
