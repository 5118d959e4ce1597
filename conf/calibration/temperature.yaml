_target_: hwad.Calibration
method: temperature
ensemble: true
