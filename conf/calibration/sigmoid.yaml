_target_: hwad.Calibration
method: sigmoid
ensemble: true
