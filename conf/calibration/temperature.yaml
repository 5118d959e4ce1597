_target_: hwad.settings.Calibration
method: temperature
ensemble: true
