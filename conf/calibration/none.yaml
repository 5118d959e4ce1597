# Leaves the model's own probabilities as they are.
_target_: hwad.Calibration
method: none
