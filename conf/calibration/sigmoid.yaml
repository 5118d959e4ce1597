_target_: hwad.settings.Calibration
method: sigmoid
ensemble: true
