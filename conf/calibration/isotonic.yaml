_target_: hwad.Calibration
method: isotonic
ensemble: true
