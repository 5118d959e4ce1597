# Makes all risks more or less confident by one factor.
_target_: hwad.Calibration
method: temperature
ensemble: true
