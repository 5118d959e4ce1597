# Corrects the risks with an S-shaped curve (Platt scaling).
_target_: hwad.Calibration
method: sigmoid
ensemble: true
