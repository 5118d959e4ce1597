_target_: hwad.settings.Calibration
method: isotonic
ensemble: true
